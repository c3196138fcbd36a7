import * as z from 'zod/mini';
import type { Config } from '../../config/types';
import { Refusal } from '../../errors/refusal';
import { currentMoment } from '../../lifetime/clock';
import { budgetSentence } from '../../protocol/budget';
import { checkDeadline } from '../../protocol/limits';
import { timeOfDay } from '../../text/durations';
import { shellWord } from '../../text/shell';
import type { Agent } from '../agent/agent';
import { grantsPermissions } from '../agent/describe';
import { checkHasWords } from '../launch/cli-settings';
import { budgetArg, checkBudget, raisesBudget, setBudget } from './budget';
import { defineCall, nothingGuarded, oneAgent, optionalFlag, optionalText } from './call';

/** Dangerous mode as the user has now set it. */
interface DangerousMode {
  /** With no deadline. */
  on: boolean;
  /** ISO 8601. */
  until: string | null;
  restartNeeded: boolean;
}

function checkDangerous({ name, cli, record }: Agent, on: boolean, forMs: number | undefined, config: Config): void {
  if (forMs !== undefined) checkDeadline(forMs);
  if (!cli) {
    const cause = `${name} is not an agent CLI, so it asks for no permissions and has no dangerous mode.`;
    throw new Refusal('not-an-agent-cli', cause);
  }
  if (forMs !== undefined && cli.can.answersBy.length === 0)
    throw new Refusal(
      'bad-deadline',
      `Only the pane of ${name} can answer its requests, so nsq cannot grant them for a time.`,
    );
  if (on && record.identity.configured) checkHasWords(record.identity.kind, 'dangerous', config);
}

async function setDangerous(agent: Agent, on: boolean, forMs: number | undefined): Promise<DangerousMode> {
  agent.apply({ type: 'dangerous-set', on, forMs });
  const { dangerous, dangerousUntil } = agent.record.permissions;
  if (grantsPermissions(agent, currentMoment())) await agent.launch?.driver.grantOpen?.();
  return { on: dangerous, until: dangerousUntil, restartNeeded: agent.info.restartNeeded };
}

function describeMode(name: string, { on, until, restartNeeded }: DangerousMode): string {
  const restart = `A restart is needed: \`nsq restart ${shellWord(name)}\`.`;
  if (restartNeeded && on) return `Dangerous mode is on for ${name} from its next launch. ${restart}`;
  if (restartNeeded)
    return `${name} skips permissions until its next launch${until ? ', deadline or not' : ''}. ${restart}`;
  if (until) return `Dangerous mode is on for ${name} until ${timeOfDay(until)}.`;
  return `Dangerous mode is ${on ? 'on' : 'off'} for ${name}.`;
}

export const set = defineCall({
  args: z.strictObject({
    agent: z.string(),
    name: optionalText,
    dangerous: optionalFlag,
    forMs: z.optional(z.int()),
    budget: z.optional(z.nullable(budgetArg)),
  }),
  effect: 'changes',
  needs: ({ agent, dangerous, budget }, { session }) => [
    (dangerous === true || raisesBudget(session.find(agent), budget)) && 'dangerous',
  ],
  async run({ agent, name, dangerous, forMs, budget }, { session }) {
    const target = session.find(agent);
    const renamedFrom = name === undefined ? null : target.name;
    if (dangerous !== undefined) checkDangerous(target, dangerous, forMs, session.services.config);
    if (budget) await checkBudget(target, budget, session);
    if (name !== undefined) session.rename(target, name);
    const mode = dangerous === undefined ? null : await setDangerous(target, dangerous, forMs);
    const result = { name: target.name, renamedFrom, dangerous: mode };
    return { ...result, ...(budget !== undefined && { budget: await setBudget(target, budget, session) }) };
  },
  message: ({ name, renamedFrom, dangerous, budget }) =>
    [
      renamedFrom && `Renamed ${renamedFrom} to ${name}.`,
      dangerous && describeMode(name, dangerous),
      budget && budgetSentence(name, budget),
    ]
      .filter(Boolean)
      .join('\n'),
});

/** The user has looked at this agent. */
export const seen = defineCall({
  args: oneAgent,
  effect: 'changes',
  needs: nothingGuarded,
  run({ agent }, { session }) {
    session.find(agent).apply({ type: 'seen' });
    return null;
  },
});
