/** Runs steps in the order given: at once, unless an earlier one has returned a promise that is still pending. */
export class StepQueue {
  private last: Promise<unknown> | null = null;

  run<T>(step: () => T | Promise<T>): T | Promise<T> {
    const result = this.last ? this.last.then(step) : step();
    if (!(result instanceof Promise)) return result;
    const settled = result.catch(() => undefined);
    this.last = settled;
    return result.finally(() => {
      if (this.last === settled) this.last = null;
    });
  }
}
