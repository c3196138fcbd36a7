import { EXIT, Refusal } from '../errors/refusal';
import { Scope } from '../lifetime/scope';
import { Signal } from '../lifetime/signal';
import { until, within } from '../lifetime/until';
import type { Args, Waited } from '../protocol/calls';
import type { Status } from '../status/types';
import type { Agent } from './agent';
import { queueWillMove } from './prompt-queue';

const hasEnded = (status: Status): boolean => status === 'exited' || status === 'stopped';

function endOfTurn(agent: Agent): number | undefined {
  const { status, exitCode } = agent.info;
  if (hasEnded(status)) return agent.adapter.endsByExit && exitCode === 0 ? EXIT.done : EXIT.failed;
  if (agent.adapter.endsByExit || status === 'working') return undefined;
  if (status === 'needs-you') return EXIT.needsYou;
  if (agent.launch?.summary.turnExpected || queueWillMove(agent)) return undefined;
  return status === 'finished' ? EXIT.done : EXIT.failed;
}

function arrivalAt(agent: Agent, statuses: string[]): number | undefined {
  const { status } = agent.info;
  if (!statuses.includes(status)) return hasEnded(status) ? EXIT.failed : undefined;
  const summary = agent.launch?.summary;
  // What is left over from before the last prompt does not count.
  return summary?.turnExpected && status !== 'working' && status !== 'needs-you' ? undefined : EXIT.done;
}

function outcomeOf(agent: Agent, statuses: string[] | undefined): Waited | undefined {
  const { name, info } = agent;
  if (agent.scope.closed)
    return { name, status: hasEnded(info.status) ? info.status : 'stopped', exitCode: EXIT.failed };
  if (agent.inTransition) return undefined;
  const exitCode = statuses ? arrivalAt(agent, statuses) : endOfTurn(agent);
  return exitCode === undefined ? undefined : { name, status: info.status, exitCode };
}

/** The outcome of each agent or, with `any`, of the first. An outcome, once reached, stands. */
export async function wait(
  agents: Agent[],
  { any, statuses, timeoutMs }: Args<'wait'>,
  gone: AbortSignal,
): Promise<Waited[]> {
  const outcomes = new Map<Agent, Waited>();
  const check = (): Waited[] | undefined => {
    for (const agent of agents) {
      const outcome = outcomes.get(agent) ?? outcomeOf(agent, statuses);
      if (outcome) outcomes.set(agent, outcome);
    }
    if (any ? outcomes.size === 0 : outcomes.size < agents.length) return undefined;
    return agents.flatMap((agent) => outcomes.get(agent) ?? []);
  };
  const late = (): Refusal => {
    const still = agents
      .filter((agent) => !outcomes.has(agent))
      .map(({ name, info }) => `${name} is still ${info.status}`);
    return new Refusal('refused', `Timed out: ${still.join(', ')}.`, { exitCode: EXIT.timedOut });
  };
  const scope = new Scope();
  const updated = new Signal();
  for (const agent of agents) scope.defer(agent.updated.listen(() => updated.emit()));
  try {
    if (timeoutMs === undefined) return await until(updated, check, gone);
    return await within(timeoutMs, late, gone, (signal) => until(updated, check, signal));
  } finally {
    scope.close();
  }
}
