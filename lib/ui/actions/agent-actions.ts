import { Refusal } from '../../errors/refusal';
import type { ActionName } from '../../protocol/actions';
import type { AgentInfo } from '../../protocol/agent-info';
import { readBudget } from '../../protocol/budget';
import { spendingText } from '../../protocol/usage';
import type { CallOptions } from '../../session/calls/types';
import { counted } from '../../text/count';
import { parseDuration } from '../../text/durations';
import { isAtWork } from '../chrome/agent-text';
import { answerAfterAsking, sendAnswer, type ShownRequest } from '../dialogs/answers';
import type { ActionContext, ActionHandler } from './handler';
import { Confirm } from '../dialogs/confirm';
import { Prompt } from '../dialogs/prompt';
import { Inbox } from '../dialogs/inbox';
import { askToRemove } from '../dialogs/remove';
import { Send } from '../dialogs/send';
import { openReview } from '../review/keys';
import type { Workspace } from '../workspace';

/** The request of the last frame, which may be older than the agent's. */
function shownRequest({ scene, agent }: ActionContext): ShownRequest & { whole: boolean } {
  const drawn = scene.requests.get(agent.id);
  if (drawn) return { agent, ...drawn };
  if (agent.requests[0]) return { agent, request: agent.requests[0], whole: false };
  throw new Refusal('no-request', `${agent.name} has no open request.`);
}

/** At once only straight after the leader, and if the sidebar shows all there is to approve. Otherwise the inbox does, and takes the answer. */
const approve =
  (type: 'yes' | 'always'): ActionHandler =>
  (context) => {
    const { workspace } = context;
    const shown = shownRequest(context);
    const { request } = shown;
    const isWhole = shown.whole && request.kind === 'permission' && request.text.includes(request.body.trim());
    if (isWhole && workspace.mode !== 'sidebar') {
      return answerAfterAsking(workspace, shown, type, 0, context.unlessProse);
    }
    if (!context.agent.requests.some(({ id }) => id === request.id))
      throw new Refusal('request-closed', 'That request is no longer open.');
    workspace.open(new Inbox(workspace, request.id));
  };

const endTurn =
  (call: 'stop' | 'restart', verb: string): ActionHandler =>
  ({ workspace, agent, unlessProse }) => {
    const run = (): void => workspace.calls.start(call, { agent: agent.id });
    // In the sidebar, the key may be the start of a sentence that was meant for a pane.
    if (!isAtWork(agent) && workspace.mode !== 'sidebar') return unlessProse(run);
    const text = isAtWork(agent)
      ? 'It is in the middle of its work, which would be cut off.'
      : 'What runs in its pane would be ended.';
    workspace.open(new Confirm(workspace, { title: `${verb} ${agent.name}?`, text }, run));
  };

const sendPrompt =
  (whenDone: boolean): ActionHandler =>
  ({ workspace, agent }) =>
    workspace.open(new Send(workspace, agent, whenDone));

const changeQueue =
  (change: 'clear' | 'release'): ActionHandler =>
  ({ workspace, agent, unlessProse }) => {
    if (agent.queued === 0) throw new Refusal('queue-empty', `${agent.name} has no queued prompts.`);
    const prompts = counted(agent.queued, 'queued prompt');
    const run = (): void => workspace.calls.start('queue', { agent: agent.id, change });
    if (change === 'release') return unlessProse(run);
    workspace.open(
      new Confirm(workspace, { title: `Clear the queue of ${agent.name}?`, text: `${prompts} would be lost.` }, run),
    );
  };

async function openHistory(workspace: Workspace, agent: AgentInfo): Promise<void> {
  const program = await workspace.calls.make('pager', { agent: agent.id, subject: 'history' });
  workspace.openPopup(program, `${agent.name}: history`, 'pager');
}

export const agentActions = {
  yes: approve('yes'),
  always: approve('always'),
  no: (context) => {
    const shown = shownRequest(context);
    context.unlessProse(() => sendAnswer(context.workspace, shown, { type: 'no' }));
  },
  dangerous: ({ workspace, agent }) => {
    const set = (dangerous: boolean): void => workspace.calls.start('set', { agent: agent.id, dangerous });
    // A change that waits for a restart is taken back by the same key.
    if (agent.dangerous !== agent.restartNeeded || agent.dangerousUntil) return set(false);
    const text = 'It will run commands and change files without asking. Questions and plans still come to you.';
    workspace.open(
      new Confirm(workspace, { title: `Dangerous mode for ${agent.name}?`, text, grants: true }, () => set(true)),
    );
  },
  'dangerous-for': ({ workspace, agent }) => {
    const question = {
      title: `Dangerous mode for ${agent.name}: how long?`,
      help: 'nsq grants its permissions until then. For example 10m or 1h30m.',
    };
    const set = (text: string, options: CallOptions): Promise<void> => {
      const forMs = parseDuration(text, 'This', 'refused');
      return workspace.calls.makeAndShow('set', { agent: agent.id, dangerous: true, forMs }, options);
    };
    workspace.open(new Prompt(workspace, question, set));
  },
  send: sendPrompt(false),
  queue: sendPrompt(true),
  'release-queue': changeQueue('release'),
  'clear-queue': changeQueue('clear'),
  interrupt: ({ workspace, agent }) => workspace.calls.start('interrupt', { agent: agent.id }),
  restart: endTurn('restart', 'Restart'),
  start: ({ workspace, agent, unlessProse }) => unlessProse(() => workspace.calls.start('start', { agent: agent.id })),
  stop: endTurn('stop', 'Stop'),
  sleep: ({ workspace, agent }) => workspace.calls.start('sleep', { agent: agent.id }),
  budget: ({ workspace, agent }) => {
    const question = {
      title: `Budget for ${agent.name}`,
      help: `Tokens such as 500k, dollars such as $5, or off. It counts what has been used so far: ${spendingText(agent.usage) ?? 'nothing'}.`,
    };
    const set = (text: string, options: CallOptions): Promise<void> =>
      workspace.calls.makeAndShow('set', { agent: agent.id, budget: readBudget(text, 'This') }, options);
    workspace.open(new Prompt(workspace, question, set));
  },
  remove: ({ workspace, agent }) => askToRemove(workspace, agent),
  rename: ({ workspace, agent }) => {
    const rename = (name: string, options: CallOptions): Promise<void> =>
      workspace.calls.makeAndShow('set', { agent: agent.id, name: name.trim() }, options);
    workspace.open(new Prompt(workspace, { title: `Rename ${agent.name}`, initial: agent.name }, rename));
  },
  history: ({ workspace, agent }) => workspace.holdInputFor(openHistory(workspace, agent)),
  diff: ({ workspace, agent }) => openReview(workspace, agent),
} satisfies Partial<Record<ActionName, ActionHandler>>;
