import type { Scope } from './scope';
import { Timer } from './timer';

/** Runs a job at once, and after that at most one in each interval: the latest. */
export class Throttle {
  private readonly interval: Timer;
  private waiting: (() => void) | null = null;

  constructor(
    scope: Scope,
    private readonly intervalMs: number,
  ) {
    this.interval = new Timer(scope);
  }

  run(job: () => void): void {
    if (this.interval.pending) {
      this.waiting = job;
      return;
    }
    this.waiting = null;
    this.interval.set(this.intervalMs, () => this.waiting && this.run(this.waiting));
    job();
  }
}
