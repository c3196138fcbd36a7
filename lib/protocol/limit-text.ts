// Rate limits and budgets in words, for a shell and the workspace alike.
import { clockTime } from '../text/durations';
import type { AgentInfo } from './agent-info';
import type { AccountLimit } from './usage';

/** What happens next to a turn that a limit has ended. */
export function limitText({ limit, retryAt }: Pick<AgentInfo, 'limit' | 'retryAt'>): string | null {
  if (!limit) return null;
  const { cause, resetsAt, carriedOnBy } = limit;
  if (retryAt) return `${cause}: retry at ${clockTime(retryAt)}`;
  if (carriedOnBy === 'cli') return `${cause}: resumes by itself${resetsAt ? ` at ${clockTime(resetsAt)}` : ''}`;
  return `${cause}: no retry${resetsAt ? `, resets at ${clockTime(resetsAt)}` : ''}`;
}

export function overBudgetText({ overBudget }: Pick<AgentInfo, 'overBudget'>): string | null {
  return overBudget ? `${overBudget === 'daily' ? "the session's daily" : 'its'} budget is spent` : null;
}

export function queueText({ queued, queueHeld, queueWaits }: AgentInfo): string | null {
  if (queued === 0) return null;
  return `${queued} queued${queueHeld ? ', held' : queueWaits ? ", waiting for the account's limit" : ''}`;
}

/** With the account's mark only where the CLI has several. */
export function accountLimitName({ cli, account, window }: AccountLimit, all: readonly AccountLimit[]): string {
  const hasOthers = all.some((other) => other.cli === cli && other.account !== account);
  return `${cli}${hasOthers ? ` (${account})` : ''}, ${window}`;
}
