// The way of an agent's work home. Each opens a dialog over whatever is open, so any screen can offer it on a key.
import type { ActionName } from '../../protocol/actions';
import type { AgentInfo } from '../../protocol/agent-info';
import { noWorktree } from '../../protocol/sentences';
import type { CallOptions, Result } from '../../session/calls/types';
import { counted } from '../../text/count';
import { updateText } from '../calls/git-text';
import { type Line, line, paragraph } from '../chrome/spans';
import { Decision } from '../dialogs/decision';
import { askToMerge } from '../dialogs/merge';
import { Prompt } from '../dialogs/prompt';
import { Worktrees } from '../dialogs/worktrees';
import type { Workspace } from '../workspace';
import type { ActionHandler } from './handler';

type GitAction = (workspace: Workspace, agent: AgentInfo) => void;

const askToCommit: GitAction = (workspace, { id, name }) => {
  const question = {
    title: `Commit the work of ${name}: message`,
    help: 'Leave it empty to take the subject from its task.',
    multiline: true,
  };
  const commit = (text: string, options: CallOptions): Promise<void> =>
    workspace.calls.makeAndShow('commit', { agent: id, message: text.trim() || undefined }, options);
  workspace.open(new Prompt(workspace, question, commit));
};

const askToPush: GitAction = (workspace, { id, name, branch, pullRequest: known }) => {
  const pullRequest = { key: 'p', label: 'Open a pull request too', on: false };
  const isOpen = known?.state === 'open';
  const text = `The commits of ${branch ?? 'its branch'} go to your push remote. Uncommitted work stays behind.`;
  workspace.open(
    new Decision(workspace, {
      name: 'push',
      title: `Push ${name}?`,
      body: (width) => paragraph(isOpen ? `${text} Its pull request is #${known.number}.` : text, width),
      ticks: isOpen ? [] : [pullRequest],
      submit: (options) => workspace.calls.makeAndShow('push', { agent: id, pullRequest: pullRequest.on }, options),
    }),
  );
};

/** With the markers still there, a second update changes nothing and queues the prompt. */
function offerToAsk(workspace: Workspace, agent: string, { name, from, conflicts, warnings }: Result<'update'>): void {
  const body = (width: number): Line[] => [
    ...paragraph(
      `Its work conflicts with ${from}, and the conflicts are in its worktree. A prompt that names these files would be queued:`,
      width,
    ),
    line(),
    ...conflicts.flatMap((file) => paragraph(file, width, 'bad')),
    ...warnings.flatMap((warning) => [line(), ...paragraph(warning, width)]),
  ];
  workspace.open(
    new Decision(workspace, {
      name: 'ask',
      title: `Ask ${name} to resolve the conflicts?`,
      body,
      submit: (options) => workspace.calls.makeAndShow('update', { agent, ask: true }, options),
    }),
  );
}

const askToUpdate: GitAction = (workspace, { id, name, branch, landing }) => {
  const commits = landing?.behind ? counted(landing.behind, 'new commit') : 'any new commits';
  const text = `This brings ${commits} of its target branch into ${branch ?? 'its branch'}. Its uncommitted work stays uncommitted, and a conflict leaves markers in its worktree.`;
  const dialog: Decision = new Decision(workspace, {
    name: 'update',
    title: `Update ${name}?`,
    body: (width) => paragraph(text, width),
    async submit(options) {
      const updated = await workspace.calls.make('update', { agent: id }, options);
      const { conflicts, canAsk } = updated;
      if (conflicts.length > 0 && canAsk && workspace.isOpen(dialog)) offerToAsk(workspace, id, updated);
      else workspace.say(updateText(updated, workspace.keymap), conflicts.length + updated.warnings.length > 0);
    },
  });
  workspace.open(dialog);
};

const inWorktree =
  (action: GitAction): GitAction =>
  (workspace, agent) => {
    if (!agent.worktree) throw noWorktree(agent);
    action(workspace, agent);
  };

export const landWork = {
  commit: inWorktree(askToCommit),
  merge: inWorktree(askToMerge),
  push: inWorktree(askToPush),
  update: inWorktree(askToUpdate),
};

export const gitActions = {
  commit: ({ workspace, agent }) => landWork.commit(workspace, agent),
  merge: ({ workspace, agent }) => landWork.merge(workspace, agent),
  push: ({ workspace, agent }) => landWork.push(workspace, agent),
  update: ({ workspace, agent }) => landWork.update(workspace, agent),
  worktrees: ({ workspace }) => workspace.open(new Worktrees(workspace)),
} satisfies Partial<Record<ActionName, ActionHandler>>;
