import type { LimitCause } from '../protocol/agent-info';
import type { AccountLimit, Context, Spending } from '../protocol/usage';

/** What a CLI tells of its spending and its limits. None of it decides a status. */
export type Reading =
  /** All that one response has cost so far, so it can come again and grow. With `late`, it is for the last response. */
  | { type: 'spent'; id: string; spent: Partial<Spending>; late?: true }
  | ({ type: 'context' } & Partial<Context>)
  | { type: 'account-limits'; limits: Pick<AccountLimit, 'window' | 'usedPercent' | 'resetsAt'>[] }
  /** Why the turn has failed. The cause is null for anything but a limit. */
  | { type: 'failure'; cause: LimitCause | null; resetsAt: string | null }
  /** The CLI will carry the failed turn on by itself. */
  | { type: 'resumes-itself' }
  /** It waits to ask the model again. Null once it does. */
  | { type: 'retrying'; text: string | null }
  /** Another file that has its spending, such as a subagent's record. */
  | { type: 'record'; path: string }
  | { type: 'cost-reported'; isReported: boolean }
  | { type: 'provider'; name: string };

/** How to find readings in the files that a CLI keeps. */
export interface RecordMetering {
  /** Only a line with one of these is parsed. */
  readonly markers: readonly string[];
  /** The line has its time in `timestamp`. */
  readingsOf(line: unknown): Reading[];
  /** The files that belong to a conversation's record, and that no hook names. */
  recordsBeside?(transcript: string): Promise<string[]>;
}

export function causeOfStatus(status: number | undefined): LimitCause | null {
  if (status === 429) return 'rate limit';
  return status === 529 || status === 503 ? 'overload' : null;
}

export function timeOfSeconds(epochSeconds: number | undefined): string | null {
  const time = new Date((epochSeconds ?? NaN) * 1000);
  return Number.isNaN(time.getTime()) ? null : time.toISOString();
}
