import { Refusal, wrongUsage } from '../errors/refusal';
import type { Args, CallName, Outcome, Result } from '../protocol/calls';
import type { Caller } from '../protocol/program';
import type { Agent } from '../session/agent';
import { answerRequest } from '../session/answering';
import { setDangerous } from '../session/dangerous';
import { layoutHandlers } from '../session/layout-handlers';
import { changeQueue, checkQueueHasRoom, enqueue } from '../session/prompt-queue';
import { factsOf, historyOf, lastMessageOf } from '../session/records';
import { removeAgent } from '../session/removal';
import { cleanPrompt, sendKeys, sendToAll } from '../session/sending';
import type { Session } from '../session/session';
import { openShell } from '../session/shells';
import { wait } from '../session/waiting';
import { diffAgent, mergeAgent } from '../session/worktrees';
import { colourDiff } from '../text/diff-colours';
import { plainText } from '../text/plain';
import { pagerProgram } from './pager';

export interface CallContext {
  caller: Caller;
  /** Aborts when whoever asked has gone. */
  gone: AbortSignal;
}

export type Handlers = {
  [Name in CallName]: (args: Args<Name>, context: CallContext) => Promise<Result<Name>> | Result<Name>;
};

/** The calls that are about the host itself. */
export type HostHandlers = Pick<Handlers, 'up' | 'down' | 'focus' | 'detach'>;

const said = (message: string): Outcome => ({ message });

export function sessionHandlers(session: Session): Omit<Handlers, keyof HostHandlers> {
  const find = (agent: string): Agent => session.find(agent);
  const findAll = (names: string[]): Agent[] => {
    if (names.length === 0) throw wrongUsage('No agent was named. `nsq ls` lists them.');
    return [...new Set(names.map(find))];
  };
  /** What a command reports as done survives a crash right after it. */
  const saved = async <T>(result: Promise<T> | T): Promise<T> => {
    const value = await result;
    await session.keeper.save();
    return value;
  };
  const launch = async (agent: Agent, caller: Caller, replace: boolean): Promise<Outcome> => {
    const launched = await saved(agent.start(caller, { replace }));
    return said(launched ? `${replace ? 'Restarted' : 'Started'} ${agent.name}.` : `${agent.name} is running already.`);
  };

  return {
    ...layoutHandlers(session.panes, (agent) => find(agent).id),
    list: () => session.agents.map(({ info }) => info),
    find: ({ agent }) => session.find(agent, true).info,
    run: async (order, { caller }) => saved((await session.add(order, caller, { tab: order.tab })).info),
    split: ({ agent, side }, { caller }) =>
      saved(openShell(session, find(agent), { beside: { id: find(agent).id, side } }, caller)),
    newTab: ({ agent, name }, { caller }) =>
      saved(openShell(session, agent === undefined ? null : find(agent), { newTab: true, tab: name }, caller)),
    peek: ({ agent, lines }) => session.find(agent, true).pane.text(lines),

    async send({ agents, text, force = false, whenDone }, { gone }) {
      const [targets, prompt] = [findAll(agents), cleanPrompt(text)];
      if (!whenDone) return said(await sendToAll(targets, prompt, force, gone));
      targets.forEach(checkQueueHasRoom);
      return saved(said(targets.map((agent) => enqueue(agent, prompt)).join('\n')));
    },
    queue({ agent, change }) {
      const target = find(agent);
      if (change) changeQueue(target, change);
      return saved({ prompts: [...target.saved.queue], held: target.saved.queueHeld });
    },
    async keys({ agent, keys }, { gone }) {
      await sendKeys(find(agent), keys, gone);
      return said('');
    },
    wait: (args, { gone }) => saved(wait(findAll(args.agents), args, gone)),
    answer: async ({ agent, request, answer }) => said(await answerRequest(find(agent), request, answer)),
    async interrupt({ agent }) {
      const { name, launch } = find(agent);
      return said(
        (await launch?.driver.interrupt())
          ? `Interrupted ${name}.`
          : `${name} has no turn running, so nothing was sent.`,
      );
    },

    async stop({ agent }) {
      const target = find(agent);
      await saved(target.stop());
      return said(`Stopped ${target.name}.`);
    },
    start: ({ agent }, { caller }) => launch(find(agent), caller, false),
    restart: ({ agent }, { caller }) => launch(find(agent), caller, true),
    remove: async (args, { caller }) => said(await removeAgent(session, args, caller)),
    async set({ agent, name, dangerous, forMs }) {
      const target = find(agent);
      const oldName = target.name;
      if (name !== undefined) session.rename(target, name);
      const lines = name === undefined ? [] : [`Renamed ${oldName} to ${name}.`];
      if (dangerous !== undefined) lines.push(await setDangerous(target, dangerous, forMs));
      return saved(said(lines.join('\n')));
    },
    seen({ agent }) {
      const target = find(agent);
      target.saved.unread = false;
      target.refresh();
      return null;
    },

    last: ({ agent }) => lastMessageOf(find(agent)),
    log: ({ agent }) => session.filesOf(find(agent))?.loggedRequests() ?? [],
    explain: ({ agent }) => ({ agent: find(agent).info, facts: factsOf(find(agent)) }),
    history: ({ agent }, { caller }) => historyOf(find(agent), caller, session.surroundings),
    diff({ agent }, { caller }) {
      session.git.lookSoon(find(agent));
      return diffAgent(find(agent), caller);
    },
    async merge({ agent }, { caller }) {
      const target = find(agent);
      const message = await mergeAgent(target, caller);
      const { repository } = target.info;
      for (const other of session.agents) if (other.info.repository === repository) session.git.lookSoon(other);
      return said(message);
    },
    async pager({ agent, subject }, { caller }) {
      const target = find(agent);
      const text =
        subject === 'diff'
          ? colourDiff(await diffAgent(target, caller))
          : plainText(await historyOf(target, caller, session.surroundings));
      if (text === '')
        throw new Refusal('refused', `${target.name} has no ${subject === 'diff' ? 'changes' : subject} to show.`);
      return pagerProgram(text, caller, session.surroundings.paths);
    },
  };
}
