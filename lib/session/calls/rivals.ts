// The best of several: one prompt for some agents in worktrees of their own, of whose results one is kept.
import * as z from 'zod/mini';
import { messageOf, Refusal, wrongUsage } from '../../errors/refusal';
import { listed } from '../../git/files';
import { TRASH_DAYS } from '../../git/trash';
import { isCliKind, SOME_CLI } from '../../protocol/clis';
import { LIMITS } from '../../protocol/limits';
import type { RivalInfo } from '../../protocol/turns';
import { didYouMean } from '../../text/nearest';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import { type AgentOrder, checkName, newRecord } from '../agent/new-agent';
import { agentsIn } from '../checkout/users';
import { checkConfiguredOrder } from '../launch/cli-settings';
import { installationOf } from '../launch/command';
import { startServicesBeside } from '../project/apply';
import type { Work } from '../services';
import type { Session } from '../session';
import { type CallContext, count, defineCall, nothingGuarded, optionalText } from './call';
import { merge } from './landing';
import { run } from './launching';
import { remove } from './removal';

const DEFAULT_NAME = 'try';

const rivalsIn = (session: Session, contest: string): Agent[] =>
  session.agents.filter(({ record }) => record.rivalry.contest === contest);

function freeContestName(session: Session): string {
  const isTaken = (name: string): boolean =>
    rivalsIn(session, name).length > 0 || session.agents.some((agent) => agent.name.startsWith(`${name}-`));
  let name = DEFAULT_NAME;
  for (let number = 2; isTaken(name); number++) name = `${DEFAULT_NAME}${number}`;
  return name;
}

const runRivalsArgs = z.extend(
  z.omit(run.args, { kind: true, resume: true, worktree: true, service: true, in: true }),
  {
    kinds: z.array(z.string().check(z.refine(isCliKind))),
    /** Of each kind. */
    count: z.optional(count),
    base: optionalText,
  },
);

function ordersFor(args: z.infer<typeof runRivalsArgs>, session: Session): AgentOrder[] {
  const { kinds, count: each = 1, base, name: contest = freeContestName(session), ...shared } = args;
  const total = kinds.length * each;
  if (total === 0) throw wrongUsage(`No CLI was named. Name one, such as ${SOME_CLI}.`);
  if (session.agents.length + total > LIMITS.panes) {
    throw new Refusal('too-many-panes', `${total} more would be over the limit of ${LIMITS.panes} panes in a session.`);
  }
  if (new Set(kinds).size > 1 && (shared.model !== undefined || shared.args?.length)) {
    throw wrongUsage(
      "A model and arguments are one CLI's own. Leave them out, or put them in the config for each CLI.",
    );
  }
  checkName(contest, []);
  if (rivalsIn(session, contest).length > 0) {
    throw new Refusal('name-taken', `There are rivals named "${contest}" already. Choose another name.`);
  }
  return kinds
    .flatMap((kind) => Array.from({ length: each }, () => kind))
    .map((kind, index) => ({ ...shared, kind, name: `${contest}-${index + 1}`, contest, worktree: { base } }));
}

/** It is not cancelled half way. Resolves to why it failed, if it did. */
async function trash(agent: Agent, context: CallContext & Work): Promise<string | null> {
  const uncancelled = { ...context, signal: new AbortController().signal };
  try {
    await remove.run({ agent: agent.id, force: true, worktree: true }, uncancelled);
    return null;
  } catch (error) {
    return messageOf(error);
  }
}

/** Starts all of them or none. */
export const runRivals = defineCall({
  args: runRivalsArgs,
  effect: 'launches',
  runsProgram: true,
  needs: ({ kinds: [kind = SOME_CLI], ...order }, context) => run.needs({ ...order, kind }, context),
  async run(args, context) {
    const { session, caller } = context;
    const orders = ordersFor(args, session);
    for (const order of orders) checkConfiguredOrder(order, session.services.config);
    const others = session.agents.map(({ record }) => record);
    for (const order of orders)
      await installationOf(newRecord(order, caller, others).identity, caller, session.services);
    const started: Agent[] = [];
    try {
      for (const order of orders) started.push(await session.add(order, { tab: args.tab }, context));
    } catch (error) {
      for (const agent of started) await trash(agent, context);
      throw error;
    }
    for (const agent of started) await startServicesBeside(agent, session, context);
    return started.map(({ info }) => info);
  },
});

/** By the name that they share, or by one of them. */
function findRivals(session: Session, name: string): Agent[] {
  const named = session.agents.find((agent) => agent.name === name || agent.id === name);
  const rivals = rivalsIn(session, name);
  if (rivals.length > 0) return rivals;
  if (named?.record.rivalry.contest) return rivalsIn(session, named.record.rivalry.contest);
  const contests = session.agents.flatMap(({ record }) => record.rivalry.contest ?? []);
  const cause = named ? `${named.name} has no rivals.` : `No rivals are named "${plainLine(name, 80)}".`;
  throw new Refusal('no-rivals', `${cause}${named ? '' : didYouMean(name, contests)}`);
}

async function describeRival(session: Session, agent: Agent): Promise<RivalInfo> {
  await session.git.refresh(agent);
  const { turns } = (await session.turns.of(agent)).ledger;
  const durations = turns.map(
    ({ began, ended }) => (ended === null ? Date.now() : Date.parse(ended)) - Date.parse(began),
  );
  return {
    ...agent.info,
    outcome: agent.turn?.outcome ?? null,
    seconds: durations.reduce((sum, ms) => sum + ms, 0) / 1000,
    message: agent.record.conversation.lastMessage,
  };
}

export const compare = defineCall({
  args: z.strictObject({ name: z.string() }),
  effect: 'reads',
  needs: nothingGuarded,
  run: ({ name }, { session }) => Promise.all(findRivals(session, name).map((agent) => describeRival(session, agent))),
});

/** Their worktrees go by force, since their work is what is being given up. Nobody else may lose a folder by that. */
async function refuseIfInUse(losers: Agent[], session: Session): Promise<void> {
  for (const loser of losers) {
    const { worktree } = loser.record.checkout;
    const users = worktree ? await agentsIn(worktree.path, loser, session.agents, session.services.paths) : [];
    if (users.length === 0) continue;
    throw new Refusal(
      'rival-in-use',
      `The worktree of ${loser.name} is in use by ${listed(users)}, so nothing was merged. Remove that agent first.`,
    );
  }
}

/** If the merge is refused, no rival is touched. The agent that is kept stays, with its worktree. */
export const keep = defineCall({
  args: merge.args,
  effect: 'changes',
  runsProgram: true,
  needs: () => ['command', 'rm'],
  async run(args, context) {
    const { session } = context;
    const winner = session.find(args.agent);
    const losers = findRivals(session, winner.id).filter((agent) => agent !== winner);
    await refuseIfInUse(losers, session);
    await session.git.refresh(winner);
    if (winner.info.landing?.state === 'empty') {
      throw new Refusal(
        'nothing-to-keep',
        `${winner.name} has changed nothing, so its rivals stay. Keep another, or remove them.`,
      );
    }
    const merged = await merge.run({ ...args, agent: winner.id }, context);
    const trashed: string[] = [];
    const failures: string[] = [];
    for (const loser of losers) {
      const failure = await trash(loser, context);
      if (failure === null) trashed.push(loser.name);
      else failures.push(`${loser.name} could not go to the trash: ${failure}`);
    }
    if (failures.length > 0) throw new Refusal('partly-kept', [merged.summary, ...failures].join('\n'));
    winner.apply({ type: 'contest-won' });
    return { name: winner.name, merged, trashed };
  },
  message({ merged, trashed }) {
    if (trashed.length === 0) return merged.summary;
    const wayBack = `For ${TRASH_DAYS} days, \`nsq worktrees --restore NAME\` brings a worktree back.`;
    return `${merged.summary}\nSent to the trash: ${listed(trashed)}. ${wayBack}`;
  },
});
