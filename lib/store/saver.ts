import { causeOf } from '../errors/system-errors';
import type { Scope } from '../lifetime/scope';
import { Signal } from '../lifetime/signal';
import { Timer } from '../lifetime/timer';

const RETRY_MS = 2000;

/** Runs one write at a time, always of the newest data, and tries again until the disk takes it. */
export class Saver {
  /** Why the last write failed. */
  failure: string | null = null;
  readonly failureChanged = new Signal();
  private readonly timer: Timer;
  private running: Promise<void> = Promise.resolve();
  private waiting = false;

  constructor(
    private readonly write: () => Promise<void>,
    private readonly scope: Scope,
  ) {
    this.timer = new Timer(scope);
  }

  /** Saves within that time. */
  schedule(ms: number): void {
    this.timer.setIfIdle(ms, () => void this.flush());
  }

  /** Resolves once what is true now is on disk, or has failed to get there. Never rejects. */
  flush(): Promise<void> {
    this.timer.cancel();
    if (this.waiting) return this.running;
    this.waiting = true;
    return (this.running = this.running.then(() => this.attempt()));
  }

  private async attempt(): Promise<void> {
    this.waiting = false;
    if (this.scope.closed) return;
    let failure: string | null = null;
    try {
      await this.write();
    } catch (error) {
      failure = causeOf(error);
      this.schedule(RETRY_MS);
    }
    if (failure === this.failure) return;
    this.failure = failure;
    this.failureChanged.emit();
  }
}
