import type { Scope } from '../../lifetime/scope';
import { Timer } from '../../lifetime/timer';

// Longer than it takes to open a pane. After that the user must be able to cancel, or to go elsewhere.
const MAX_HOLD_MS = 1000;

/** Keeps events back while the place that they will go to is being made, such as the shell of a split. */
export class TypeAhead<Event> {
  private readonly timer: Timer;
  private held: Event[] | null = null;
  private work: Promise<unknown> | null = null;

  constructor(
    scope: Scope,
    private readonly handle: (event: Event) => void,
  ) {
    this.timer = new Timer(scope);
  }

  push(event: Event): void {
    if (this.held) this.held.push(event);
    else this.handle(event);
  }

  /** Ends the hold, and drops what was held. */
  discard(): void {
    this.held = null;
    this.work = null;
    this.timer.cancel();
  }

  holdFor(work: Promise<unknown>): void {
    const release = (): void => {
      if (this.work !== work) return;
      const events = this.held ?? [];
      this.discard();
      for (const event of events) this.push(event);
    };
    this.held ??= [];
    this.work = work;
    this.timer.set(MAX_HOLD_MS, release);
    work.then(release, release);
  }
}
