import * as z from 'zod/mini';
import { EXIT, Refusal } from '../../errors/refusal';
import { Scope } from '../../lifetime/scope';
import { Signal } from '../../lifetime/signal';
import { until, within } from '../../lifetime/until';
import { overBudgetText } from '../../protocol/limit-text';
import type { Status } from '../../status/types';
import type { Agent } from '../agent/agent';
import { hasUnansweredPrompt, queueWillMove } from '../agent/parts/queue';
import { isPending } from '../agent/parts/retry';
import { defineCall, findAll, nothingGuarded, optionalFlag, words } from './call';

const waitArgs = z.strictObject({
  agents: words,
  any: optionalFlag,
  statuses: z.optional(words),
  throughLimits: optionalFlag,
  timeoutMs: z.optional(z.number()),
});

interface Waited {
  name: string;
  status: Status;
  exitCode: number;
  /** Why its turn has failed, why a prompt has had none, or that the agent is gone. */
  reason?: string;
}

const hasEnded = (status: Status): boolean => status === 'exited' || status === 'stopped';

function endOfTurn(agent: Agent): number | undefined {
  const { status, exitCode } = agent.info;
  if (hasEnded(status)) return agent.adapter.endsByExit && exitCode === 0 ? EXIT.done : EXIT.failed;
  if (agent.adapter.endsByExit) return undefined;
  if (status === 'needs-you') return EXIT.needsYou;
  const { queue } = agent.record;
  if (!(agent.atRest || agent.phase === 'asleep') || queueWillMove(queue) || queue.typedPrompts.length > 0)
    return undefined;
  if (hasUnansweredPrompt(queue)) return EXIT.failed;
  // The last turn outlives a restart, after which the agent is idle and that turn is not the one waited for.
  return status !== 'idle' && agent.turn?.outcome === 'finished' ? EXIT.done : EXIT.failed;
}

function arrivalAt(agent: Agent, statuses: string[]): number | undefined {
  const { status } = agent.info;
  if (!statuses.includes(status)) return hasEnded(status) ? EXIT.failed : undefined;
  // What is left over from before the last prompt does not count.
  const promptIsOnItsWay = agent.launch?.summary.turnExpected || agent.record.queue.opening;
  const isLeftOver = promptIsOnItsWay && status !== 'working' && status !== 'needs-you';
  return isLeftOver ? undefined : EXIT.done;
}

function reasonOf({ info, record }: Agent): string | null {
  if (info.status === 'failed') return info.detail;
  if (info.overBudget) return `It has stopped, since ${overBudgetText(info)}.`;
  return hasUnansweredPrompt(record.queue) ? 'Its last prompt is held in its queue, and has had no turn.' : null;
}

function outcomeOf(agent: Agent, { statuses, throughLimits }: z.infer<typeof waitArgs>): Waited | undefined {
  const { name, info } = agent;
  if (agent.scope.closed) {
    const reason = 'It was removed, or its session has shut down.';
    return { name, status: hasEnded(info.status) ? info.status : 'stopped', exitCode: EXIT.failed, reason };
  }
  if (agent.inTransition) return undefined;
  const { retry } = agent.record;
  if (throughLimits && (retry.awaitsVerdict || isPending(retry))) return undefined;
  const exitCode = statuses ? arrivalAt(agent, statuses) : endOfTurn(agent);
  if (exitCode === undefined) return undefined;
  const reason = exitCode === EXIT.failed ? reasonOf(agent) : null;
  return { name, status: info.status, exitCode, ...(reason !== null && { reason }) };
}

/** The outcome of each agent or, with `any`, of the first. An outcome, once reached, stands. */
async function outcomesOf(agents: Agent[], args: z.infer<typeof waitArgs>, cancel: AbortSignal): Promise<Waited[]> {
  const { any, timeoutMs } = args;
  const outcomes = new Map<Agent, Waited>();
  const check = (): Waited[] | undefined => {
    for (const agent of agents) {
      const outcome = outcomes.get(agent) ?? outcomeOf(agent, args);
      if (outcome) outcomes.set(agent, outcome);
    }
    if (any ? outcomes.size === 0 : outcomes.size < agents.length) return undefined;
    return agents.flatMap((agent) => outcomes.get(agent) ?? []);
  };
  const late = (): Refusal => {
    const still = agents
      .filter((agent) => !outcomes.has(agent))
      .map(({ name, info, adapter }) => {
        const isOnlySilent = adapter.endsByExit && !args.statuses && info.status === 'finished';
        return `${name} is still ${isOnlySilent ? 'running' : info.status}`;
      });
    return new Refusal('timed-out', `Timed out: ${still.join(', ')}.`, { exitCode: EXIT.timedOut });
  };
  const scope = new Scope();
  const updated = new Signal();
  for (const agent of agents) scope.defer(agent.updated.listen(() => updated.emit()));
  try {
    if (timeoutMs === undefined) return await until(updated, check, cancel);
    return await within(timeoutMs, late, cancel, (signal) => until(updated, check, signal));
  } finally {
    scope.close();
  }
}

export const wait = defineCall({
  args: waitArgs,
  effect: 'reads',
  needs: nothingGuarded,
  async run(args, { session, signal }) {
    const agents = findAll(session, args.agents);
    const outcomes = await outcomesOf(agents, args, signal);
    // What a script changes next is no part of the turn.
    await session.turns.caughtUp(agents);
    // A turn that a script has been told is over, and its message, survive a crash right after.
    await session.state.save();
    return outcomes;
  },
});
