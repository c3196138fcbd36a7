import type { Scope } from './scope';

/** One pending timeout at most, which ends with its scope. */
export class Timer {
  private handle: NodeJS.Timeout | undefined;

  constructor(private readonly scope: Scope) {
    scope.defer(() => this.cancel());
  }

  get pending(): boolean {
    return this.handle !== undefined;
  }

  /** Replaces the pending timeout. */
  set(ms: number, run: () => void): void {
    this.cancel();
    if (this.scope.closed) return;
    this.handle = setTimeout(() => {
      this.handle = undefined;
      run();
    }, ms);
  }

  /** Leaves a pending timeout alone, so that a burst of calls runs once. */
  setIfIdle(ms: number, run: () => void): void {
    if (!this.pending) this.set(ms, run);
  }

  cancel(): void {
    clearTimeout(this.handle);
    this.handle = undefined;
  }
}
