import type { Scope } from '../../lifetime/scope';
import { Timer } from '../../lifetime/timer';

// About 60 frames a second.
const FRAME_MS = 16;
// A program may answer one key in a few writes.
const ECHO_FRAMES = 3;

/** Draws on change, never on a tick: the first change at once, later ones together, and a key's echo with no wait. */
export class Pacer {
  private readonly nextFrame: Timer;
  private immediate: NodeJS.Immediate | null = null;
  private wanted = false;
  private blocked = false;
  private lastDrawAt = -Infinity;
  private echoFrames = 0;

  /** `draw` returns false if the terminal can take no more for now. */
  constructor(
    private readonly scope: Scope,
    private readonly draw: () => boolean,
  ) {
    this.nextFrame = new Timer(scope);
    scope.defer(() => clearImmediate(this.immediate ?? undefined));
  }

  request(): void {
    this.wanted = true;
    if (this.blocked || this.immediate || this.scope.closed) return;
    if (this.nextFrame.pending) return;
    const waitMs = this.lastDrawAt + FRAME_MS - performance.now();
    if (waitMs > 0) this.nextFrame.set(waitMs, this.drawIfWanted);
    else this.immediate = setImmediate(this.drawIfWanted);
  }

  /** A key has gone to the focused pane. */
  expectEcho(): void {
    this.echoFrames = ECHO_FRAMES;
  }

  /** The focused pane has changed. */
  requestAsEcho(): void {
    if (this.echoFrames === 0 || this.blocked) return this.request();
    this.echoFrames--;
    this.drawNow();
  }

  /** The terminal has caught up, and gets the newest frame. */
  resume(): void {
    this.blocked = false;
    if (this.wanted) this.request();
  }

  drawNow(): void {
    this.wanted = false;
    this.blocked = !this.draw();
    this.lastDrawAt = performance.now();
  }

  private readonly drawIfWanted = (): void => {
    clearImmediate(this.immediate ?? undefined);
    this.immediate = null;
    if (this.wanted && !this.blocked) this.drawNow();
  };
}
