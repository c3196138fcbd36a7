import type { Release } from './scope';

/** Lets others make something wait. Each of them bounds its own time. */
export class Barrier {
  private readonly holders = new Set<() => Promise<unknown> | null>();

  /** `holder` gives what to wait for at that moment, or null. */
  join(holder: () => Promise<unknown> | null): Release {
    this.holders.add(holder);
    return () => this.holders.delete(holder);
  }

  async passed(): Promise<void> {
    await Promise.allSettled([...this.holders].flatMap((holder) => holder() ?? []));
  }
}
