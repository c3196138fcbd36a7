import { setTimeout as delay } from 'node:timers/promises';
import type { Config } from '../../config/types';
import { until } from '../../lifetime/until';
import type { Agent } from '../agent/agent';
import type { AccountLimits } from './account-limits';
import type { Meter, TimedReading } from './meter';

// A CLI's record lags behind the report of a failure by up to 300 ms, and by more on a loaded machine.
const LOOK_EVERY_MS = 100;
const LOOKS = 15;
// The two clocks may differ, and a request that is a moment early uses up a retry.
const AFTER_RESET_MS = 2000;
const LONGEST_PAUSE_MS = 3_600_000;

/** When to carry a turn on: at the reset if one is ahead, or else after a pause that doubles. Null for never. */
export function retryTime(
  config: Config['retry'],
  retries: number,
  resetsAt: string | null,
  nowMs: number,
): string | null {
  if (!config.enabled || retries >= config.attempts) return null;
  const resetMs = Date.parse(resetsAt ?? '');
  const pauseMs = Math.min(config.pause * 2 ** retries, Math.max(config.pause, LONGEST_PAUSE_MS));
  // A reset that was a few seconds off each time would use up every retry in a minute.
  const earliestMs = resetMs > nowMs && retries === 0 ? nowMs : nowMs + pauseMs;
  return new Date(Math.max(earliestMs, resetMs + AFTER_RESET_MS || 0)).toISOString();
}

/** Resolves once it is known whether a turn that has just failed ended on a limit. */
export async function verdictIsIn(agent: Agent): Promise<void> {
  await until(agent.updated, () => !agent.record.retry.awaitsVerdict || agent.scope.closed || undefined);
}

/** Finds out for each failed turn whether it ended on a limit, and whether the CLI resumes it by itself. */
export function judgeFailures(agent: Agent, meter: Meter, limits: AccountLimits, config: Config): void {
  const latest = new Map<string, TimedReading>();
  const inThisTurn = (type: string): TimedReading['reading'] | null => {
    const told = latest.get(type);
    return told && agent.turn && told.atMs >= Date.parse(agent.turn.began) ? told.reading : null;
  };

  /** False while the CLI has said nothing of the failure. */
  function conclude(): boolean {
    const failure = inThisTurn('failure');
    if (failure?.type !== 'failure' || !agent.turn) return false;
    const { cause } = failure;
    if (cause === null) agent.apply({ type: 'no-limit-reached' });
    else {
      const resetsAt = failure.resetsAt ?? (cause === 'rate limit' ? limits.resetFor(agent) : null);
      const dueAt = retryTime(config.retry, agent.record.retry.retries, resetsAt, Date.now());
      agent.apply({ type: 'limit-reached', number: agent.turn.number, cause, resetsAt, dueAt });
      if (inThisTurn('resumes-itself')) agent.apply({ type: 'cli-will-resume' });
    }
    return true;
  }

  async function judge(): Promise<void> {
    const isOpen = (): boolean => agent.record.retry.awaitsVerdict && !agent.scope.closed;
    for (let look = 0; look < LOOKS; look++) {
      await meter.read();
      if (!isOpen() || conclude()) return;
      await delay(LOOK_EVERY_MS);
    }
    if (isOpen()) agent.apply({ type: 'no-limit-reached' });
  }

  agent.scope.defer(
    meter.heard.listen((told) => {
      latest.set(told.reading.type, told);
      if (told.reading.type === 'resumes-itself') agent.apply({ type: 'cli-will-resume' });
    }),
  );
  agent.scope.defer(
    agent.events.listen(({ type }) => {
      if ((type === 'turn-ended' || type === 'taken-over') && agent.record.retry.awaitsVerdict) void judge();
    }),
  );
}
