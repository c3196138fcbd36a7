import type { Scope } from '../../lifetime/scope';
import { Timer } from '../../lifetime/timer';

// About 60 frames a second.
const FRAME_MS = 16;
// Output that changes the whole screen at each frame cannot be read anyway. It gets fewer frames, down to 20 a second,
// which leaves the time to the parser and the line to the echo.
const BYTES_A_MS = 200;
const SLOWEST_FRAME_MS = 50;
// Short enough that a request shows within one frame whatever was drawn just before.
const CHROME_MS = 6;
// A program may answer one key in a few writes.
const ECHO_FRAMES = 3;

export interface Drawn {
  bytes: number;
  /** The terminal can take no more for now. */
  blocked: boolean;
}

/** Draws on change, never on a tick: the first change at once, later ones together, and a key's echo with no wait. */
export class Pacer {
  private readonly nextFrame: Timer;
  private immediate: NodeJS.Immediate | undefined;
  /** When the next frame is to be drawn. Infinity while there is nothing new. */
  private dueAt = Infinity;
  private blocked = false;
  private lastDrawAt = -Infinity;
  private frameMs = FRAME_MS;
  private echoFrames = 0;

  constructor(
    private readonly scope: Scope,
    private readonly draw: (what: 'all' | 'focused pane') => Drawn,
  ) {
    this.nextFrame = new Timer(scope);
    scope.defer(() => clearImmediate(this.immediate));
  }

  request(cause: 'output' | 'chrome'): void {
    const dueAt = this.lastDrawAt + (cause === 'output' ? this.frameMs : CHROME_MS);
    if (dueAt >= this.dueAt) return;
    this.dueAt = dueAt;
    this.schedule();
  }

  /** A key has gone to the focused pane. */
  expectEcho(): void {
    this.echoFrames = ECHO_FRAMES;
  }

  /** The focused pane has changed. If that is an echo it is drawn now, and by itself. */
  requestAsEcho(): void {
    if (this.echoFrames === 0 || this.blocked) return this.request('output');
    this.echoFrames--;
    this.blocked = this.draw('focused pane').blocked;
  }

  /** The terminal has caught up, and gets the newest frame. */
  resume(): void {
    this.blocked = false;
    if (this.dueAt < Infinity) this.schedule();
  }

  readonly drawNow = (): void => {
    this.nextFrame.cancel();
    clearImmediate(this.immediate);
    this.immediate = undefined;
    if (this.blocked) return;
    this.dueAt = Infinity;
    const { bytes, blocked } = this.draw('all');
    this.blocked = blocked;
    this.frameMs = Math.max(FRAME_MS, Math.min(bytes / BYTES_A_MS, SLOWEST_FRAME_MS));
    this.lastDrawAt = performance.now();
  };

  private schedule(): void {
    if (this.blocked || this.immediate || this.scope.closed) return;
    const waitMs = this.dueAt - performance.now();
    if (waitMs > 0) this.nextFrame.set(Math.ceil(waitMs), this.drawNow);
    else this.immediate = setImmediate(this.drawNow);
  }
}
