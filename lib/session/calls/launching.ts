import * as z from 'zod/mini';
import { adapterFor } from '../../agents/registry';
import type { Guarded } from '../../config/types';
import type { Placement } from '../../panes/layout/layout';
import type { AgentInfo } from '../../protocol/agent-info';
import { isBuiltInCli, isCliKind } from '../../protocol/clis';
import { findExecutable } from '../../system/executables';
import { isFolder } from '../../system/stalling-paths';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import { currentFolder } from '../agent/shell-folder';
import { conversationIsLookedUp } from '../launch/resume';
import { startServicesBeside } from '../project/apply';
import type { Work } from '../services';
import type { Session } from '../session';
import {
  type CallContext,
  defineCall,
  noArgs,
  nothingGuarded,
  oneAgent,
  optionalFlag,
  optionalText,
  words,
} from './call';
import { callingAgent, needsOfPrompt, needsToReach } from './guard';
import { leftOverNamed } from './worktrees';

/** Of an agent, or of a worktree that is left over. */
async function folderOf(wanted: string, context: CallContext & Work): Promise<string> {
  const leftOver = await leftOverNamed(wanted, context);
  return leftOver ? leftOver.worktree.path : currentFolder(context.session.find(wanted));
}

export const run = defineCall({
  args: z.strictObject({
    kind: z.string(),
    /** A CLI's own arguments, or the whole of a plain command. */
    args: z.optional(words),
    prompt: optionalText,
    name: optionalText,
    /** Relative to the caller's folder. */
    cwd: optionalText,
    env: z.optional(z.record(z.string(), z.string())),
    tab: optionalText,
    model: optionalText,
    dangerous: optionalFlag,
    plan: optionalFlag,
    resume: optionalText,
    worktree: z.optional(z.strictObject({ base: optionalText, branch: optionalText })),
    service: optionalFlag,
    lead: optionalFlag,
    /** The agent in whose folder it runs, in place of `cwd`. */
    in: optionalText,
  }),
  effect: 'launches',
  runsProgram: true,
  needs({ kind, dangerous, args = [], env = {}, prompt = '' }) {
    if (!isCliKind(kind)) return ['command'];
    const mayBypass = dangerous === true || args.length > 0 || Object.keys(env).length > 0;
    return [mayBypass && 'dangerous', ...needsOfPrompt(prompt)];
  },
  async run(order, context) {
    const { session } = context;
    const cwd = order.in === undefined ? order.cwd : await folderOf(order.in, context);
    const startedBy = context.role === 'user' ? undefined : callingAgent(context)?.id;
    const agent = await session.add({ ...order, cwd, startedBy }, { tab: order.tab }, context);
    await startServicesBeside(agent, session, context);
    if (order.resume !== undefined) await conversationIsLookedUp(agent, context.signal);
    return agent.info;
  },
});

async function firstFolder(candidates: (string | undefined)[]): Promise<string> {
  for (const folder of candidates) if (folder && (await isFolder(folder).catch(() => false))) return folder;
  return '/';
}

/** Opens the user's shell in the folder of `near`, or else in the caller's. */
export async function openShell(
  session: Session,
  near: Agent | undefined,
  placement: Placement,
  work: Work,
): Promise<AgentInfo> {
  const { caller } = work;
  const cwd = await firstFolder([near && (await currentFolder(near)), caller.cwd, caller.env.HOME]);
  return (await session.add({ kind: 'shell', cwd }, placement, work)).info;
}

/** A new shell beside that agent, in its folder. */
export const split = defineCall({
  args: z.strictObject({ agent: z.string(), side: z.enum(['right', 'down']) }),
  effect: 'changes',
  runsProgram: true,
  needs: () => ['command'],
  run({ agent, side }, context) {
    const near = context.session.find(agent);
    return openShell(context.session, near, { beside: { id: near.id, side } }, context);
  },
});

/** A new tab with a shell, in that agent's folder. */
export const newTab = defineCall({
  args: z.strictObject({ agent: optionalText, name: optionalText }),
  effect: 'changes',
  runsProgram: true,
  needs: () => ['command'],
  run({ agent, name }, context) {
    const near = agent === undefined ? undefined : context.session.find(agent);
    return openShell(context.session, near, { newTab: true, tab: name }, context);
  },
});

/** A launch gets the caller's environment, which can make any program do anything. */
function needsToLaunch({ agent }: { agent: string }, { session }: CallContext): (Guarded | false)[] {
  const target = session.find(agent);
  return [target.adapter.cli ? needsToReach(target) : 'command'];
}

const relaunchArgs = z.strictObject({ agent: z.string(), keepEnv: optionalFlag });

/** The environment of a terminal that is attached says nothing of the account that an agent was started with. */
function keepsEnvironment({ keepEnv }: { keepEnv?: boolean }, { frontEnd }: CallContext): boolean {
  return keepEnv ?? frontEnd === 'workspace';
}

function withAccountChange(sentence: string, change: string | null): string {
  if (change === null) return sentence;
  return `${sentence} ${change} If that is a mistake, restart it from a shell that has the right variables.`;
}

export const start = defineCall({
  args: relaunchArgs,
  effect: 'launches',
  runsProgram: true,
  needs: needsToLaunch,
  async run(args, context) {
    const target = context.session.find(args.agent);
    const started = await target.start(context.caller, { keepEnv: keepsEnvironment(args, context) });
    return { name: target.name, started, accountChange: target.record.account.change };
  },
  message: ({ name, started, accountChange }) =>
    started ? withAccountChange(`Started ${name}.`, accountChange) : `${name} is running already.`,
});

export const restart = defineCall({
  args: relaunchArgs,
  effect: 'launches',
  runsProgram: true,
  needs: needsToLaunch,
  async run(args, context) {
    const target = context.session.find(args.agent);
    await target.start(context.caller, { replace: true, keepEnv: keepsEnvironment(args, context) });
    // It may have been removed while it waited its turn.
    if (target.scope.closed) target.running();
    return { name: target.name, accountChange: target.record.account.change };
  },
  message: ({ name, accountChange }) => withAccountChange(`Restarted ${name}.`, accountChange),
});

export const stop = defineCall({
  args: oneAgent,
  effect: 'changes',
  needs: nothingGuarded,
  async run({ agent }, { session }) {
    const target = session.find(agent);
    const spared = (await target.stop()).map(({ pid, name }) => ({ pid, name }));
    return { name: target.name, spared };
  },
  message({ name, spared }) {
    const daemons = spared.map((daemon) => `${plainLine(daemon.name)} (process ${daemon.pid})`).join(', ');
    return `Stopped ${name}.${daemons && ` Left running, since other programs may use it: ${daemons}.`}`;
  },
});

/** Which of the agent CLIs this caller could start. */
export const clis = defineCall({
  args: noArgs,
  effect: 'reads',
  runsProgram: true,
  needs: nothingGuarded,
  run: (_args, { session, caller }) =>
    Promise.all(
      Object.entries(session.services.config.agents).map(async ([kind, { command, words }]) => {
        const [program = kind] = command;
        const file = await findExecutable(program, caller.env.PATH, caller.cwd);
        const found = { kind, title: isBuiltInCli(kind) ? adapterFor(kind).title : kind, installed: file !== null };
        // For a CLI from the config, all that it can be started with.
        const takes = words && { prompt: words.prompt.length > 0, dangerous: words.dangerous.length > 0 };
        return { ...found, ...(takes && { takes }) };
      }),
    ),
});
