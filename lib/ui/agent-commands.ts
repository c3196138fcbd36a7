import { Refusal } from '../errors/refusal';
import type { ActionName } from '../protocol/actions';
import type { AgentInfo } from '../protocol/agent-info';
import { LIMITS } from '../protocol/limits';
import { counted } from '../text/count';
import { parseDuration } from '../text/durations';
import { answer, answerAfterAsking, type ShownRequest } from './answers';
import type { Command, CommandContext } from './command';
import { Confirm, Prompt } from './dialogs/ask';
import { Inbox } from './dialogs/inbox';
import type { ViewState } from './view-state';

function inTurn({ kind, status }: AgentInfo): boolean {
  return kind !== 'shell' && (status === 'working' || status === 'needs-you');
}

/** The request of the last frame, which may be older than the agent's. */
function shownRequest({ scene, agent }: CommandContext): ShownRequest & { whole: boolean } {
  const drawn = scene.requests.get(agent.id);
  if (drawn) return { agent, ...drawn };
  if (agent.requests[0]) return { agent, request: agent.requests[0], whole: false };
  throw new Refusal('no-request', `${agent.name} has no open request.`);
}

/** From the sidebar only if it shows all there is to approve. Otherwise the inbox does, and takes the answer. */
const approve =
  (type: 'yes' | 'always'): Command =>
  (context) => {
    const { state } = context;
    const shown = shownRequest(context);
    const { request } = shown;
    if (shown.whole && request.kind === 'permission' && request.text.includes(request.body.trim())) {
      return answerAfterAsking(state, shown, type, 0);
    }
    if (!context.agent.requests.some(({ id }) => id === request.id))
      throw new Refusal('request-closed', 'That request is no longer open.');
    state.open(new Inbox(state, request.id));
  };

const endTurn =
  (call: 'stop' | 'restart', verb: string): Command =>
  ({ state, agent }) => {
    const run = (): void => state.run(state.options.call(call, { agent: agent.id }));
    if (!inTurn(agent)) return run();
    state.open(
      new Confirm(
        state,
        { title: `${verb} ${agent.name}?`, text: 'It is in the middle of its work, which would be cut off.' },
        run,
      ),
    );
  };

const sendPrompt =
  (whenDone: boolean): Command =>
  ({ state, agent }) => {
    const title = whenDone ? `Queue a prompt for ${agent.name}` : `Send a prompt to ${agent.name}`;
    const send = (text: string): Promise<void> =>
      state.report(state.options.call('send', { agents: [agent.id], text, whenDone }));
    state.open(new Prompt(state, { title, multiline: true }, (text) => (text.trim() ? send(text) : undefined)));
  };

const changeQueue =
  (change: 'clear' | 'release'): Command =>
  ({ state, agent }) => {
    if (agent.queued === 0) throw new Refusal('queue-empty', `${agent.name} has no queued prompts.`);
    const prompts = counted(agent.queued, 'queued prompt');
    const message = `${change === 'clear' ? 'Cleared' : 'Released'} ${prompts}.`;
    const run = (): void =>
      state.run(state.options.call('queue', { agent: agent.id, change }).then(() => ({ message })));
    if (change === 'release') return run();
    state.open(
      new Confirm(state, { title: `Clear the queue of ${agent.name}?`, text: `${prompts} would be lost.` }, run),
    );
  };

async function openPager(state: ViewState, agent: AgentInfo, subject: 'history' | 'diff'): Promise<void> {
  const program = await state.options.call('pager', { agent: agent.id, subject });
  if (!state.view.scope.closed) state.view.openPopup(program, `${agent.name}: ${subject}`);
}

export const agentCommands = {
  yes: approve('yes'),
  always: approve('always'),
  no: (context) => context.state.run(answer(context.state, shownRequest(context), { type: 'no' })),
  dangerous: ({ state, agent }) => {
    const set = (dangerous: boolean): void => state.run(state.options.call('set', { agent: agent.id, dangerous }));
    // A change that waits for a restart is taken back by the same key.
    if (agent.dangerous !== agent.restartNeeded || agent.dangerousUntil) return set(false);
    const text = 'It will run commands and change files without asking. Questions and plans still come to you.';
    state.open(new Confirm(state, { title: `Dangerous mode for ${agent.name}?`, text }, () => set(true)));
  },
  'dangerous-for': ({ state, agent }) => {
    const question = {
      title: `Dangerous mode for ${agent.name}: how long?`,
      help: 'nsq grants its permissions until then. For example 10m or 1h30m.',
    };
    const set = (text: string): Promise<void> => {
      const forMs = parseDuration(text, 'This', 'refused');
      if (forMs < 1 || forMs > LIMITS.deadlineMs)
        throw new Refusal('bad-deadline', 'This takes a time above zero and up to 30d.');
      return state.report(state.options.call('set', { agent: agent.id, dangerous: true, forMs }));
    };
    state.open(new Prompt(state, question, set));
  },
  send: sendPrompt(false),
  queue: sendPrompt(true),
  'release-queue': changeQueue('release'),
  'clear-queue': changeQueue('clear'),
  interrupt: ({ state, agent }) => state.run(state.options.call('interrupt', { agent: agent.id })),
  restart: endTurn('restart', 'Restart'),
  start: ({ state, agent }) => state.run(state.options.call('start', { agent: agent.id })),
  stop: endTurn('stop', 'Stop'),
  remove: ({ state, agent }) => {
    const text = [
      inTurn(agent) && 'It is in the middle of its work.',
      'Its pane closes, and what runs in it ends.',
      agent.worktree && 'Its worktree and branch stay.',
    ];
    const remove = (): void => state.run(state.options.call('remove', { agent: agent.id, force: true }));
    state.open(new Confirm(state, { title: `Remove ${agent.name}?`, text: text.filter(Boolean).join(' ') }, remove));
  },
  rename: ({ state, agent }) => {
    const rename = (name: string): Promise<void> =>
      state.report(state.options.call('set', { agent: agent.id, name: name.trim() }));
    state.open(new Prompt(state, { title: `Rename ${agent.name}`, initial: agent.name }, rename));
  },
  history: ({ state, agent }) => state.holdInputFor(openPager(state, agent, 'history')),
  diff: ({ state, agent }) => state.holdInputFor(openPager(state, agent, 'diff')),
  merge: ({ state, agent }) => {
    const merge = (): void => state.run(state.options.call('merge', { agent: agent.id }));
    // The host says why there is nothing to merge.
    if (!agent.worktree) return merge();
    const text = `The work on ${agent.branch ?? 'its branch'} goes into ${agent.repository ?? 'the main checkout'}. A conflict changes nothing.`;
    state.open(new Confirm(state, { title: `Merge ${agent.name}?`, text }, merge));
  },
} satisfies Partial<Record<ActionName, Command>>;
