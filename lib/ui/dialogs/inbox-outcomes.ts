// What the inbox offers on an agent that has finished, failed or exited.
import type { AgentInfo } from '../../protocol/agent-info';
import type { CallOptions } from '../../session/calls/types';
import { type Hint, paragraph } from '../chrome/spans';
import type { Workspace } from '../workspace';
import { Decision } from './decision';
import { inboxItems, wentWrong } from './inbox-items';
import { askToMerge } from './merge';
import { Send } from './send';

interface OutcomeKey {
  key: string;
  does: string;
  applies(agent: AgentInfo): boolean;
  run(workspace: Workspace, agent: AgentInfo): void;
}

function markRead(workspace: Workspace, { id }: AgentInfo): void {
  workspace.calls.start('seen', { agent: id });
}

/** Starts it if it is not running, and gives an agent CLI its last prompt again. */
function askToTryAgain(workspace: Workspace, agent: AgentInfo): void {
  const { id, name, pid, cli, turn } = agent;
  const prompt = cli && turn?.outcome !== 'finished' ? turn?.prompt : null;
  const text = prompt ? `This is sent again:\n\n${prompt}` : 'It is started again.';
  const submit = async (options: CallOptions): Promise<void> => {
    // A new turn does this by itself, and afterwards it could hide the next failure.
    if (!prompt) markRead(workspace, agent);
    if (pid === null) await workspace.calls.makeAndShow('start', { agent: id }, options);
    if (prompt) await workspace.calls.makeAndShow('retry', { agent: id }, options);
  };
  const body = (width: number): ReturnType<typeof paragraph> => paragraph(text, width);
  workspace.open(new Decision(workspace, { name: 'try again', title: `Try ${name} again?`, body, submit }));
}

const OUTCOME_KEYS: OutcomeKey[] = [
  {
    key: 't',
    does: 'try again',
    applies: (agent) => wentWrong(agent) && (agent.pid === null || Boolean(agent.cli && agent.turn?.prompt)),
    run: askToTryAgain,
  },
  {
    key: 'r',
    does: 'reply',
    applies: ({ pid, asleep }) => pid !== null || asleep,
    run: (workspace, agent) => workspace.open(new Send(workspace, agent)),
  },
  {
    key: 'm',
    does: 'merge',
    applies: ({ worktree }) => worktree !== null,
    run: (workspace, agent) => askToMerge(workspace, agent, { onMerged: () => markRead(workspace, agent) }),
  },
  { key: 'x', does: 'mark read', applies: () => true, run: markRead },
];

export function outcomeHints(agent: AgentInfo): Hint[] {
  return OUTCOME_KEYS.filter((each) => each.applies(agent)).map(({ key, does }) => [key, does]);
}

export function outcomeKey(workspace: Workspace, agent: AgentInfo, key: string): void {
  OUTCOME_KEYS.find((each) => each.key === key && each.applies(agent))?.run(workspace, agent);
}

/** Requests stay, since only an answer settles them. */
export function markAllRead(workspace: Workspace): void {
  for (const { agent, request } of inboxItems(workspace.agents)) if (!request) markRead(workspace, agent);
}
