import type { Run } from './run';

/** Samples by the name of their row. */
export type Samples = Record<string, number[]>;

export interface Row {
  label: string;
  unit: string;
  /** Of all the samples of all runs. The median if not given. */
  percentile?: number;
  /** The most that nsq may take, as a multiple of `tmux`, `zellij`, the `faster` of those, or another of its rows. */
  targets?: { of: string; times: number }[];
  /** The most that nsq may take, in the row's unit. */
  limit?: number;
  /** The row whose samples it reads, if not its own. */
  from?: string;
}

export interface Work {
  name: string;
  rows: Record<string, Row>;
  /** The peers have nothing like it. */
  nsqOnly?: boolean;
  /** It is slow, and varies little. */
  once?: boolean;
  /** Throws unless the final screen is right. `shared` is a folder that all runs may keep input in. */
  measure(run: Run, shared: string): Promise<Samples>;
}

export function percentile(samples: number[], percent: number): number {
  return samples.toSorted((a, b) => a - b)[Math.max(0, Math.ceil((samples.length * percent) / 100) - 1)];
}
