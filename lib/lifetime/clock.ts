/** One moment on both clocks. Neither is enough for a deadline: one can be set back, and the other stops in sleep. */
export interface Moment {
  /** Milliseconds since the epoch. */
  wallMs: number;
  /** Milliseconds since this process began. */
  monotonicMs: number;
}

export function currentMoment(): Moment {
  return { wallMs: Date.now(), monotonicMs: performance.now() };
}

export function timestampOf({ wallMs }: Moment): string {
  return new Date(wallMs).toISOString();
}
