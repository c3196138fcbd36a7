import type { AgentInfo } from '../../protocol/agent-info';
import type { CallOptions, Result } from '../../session/calls/types';
import { isAtWork } from '../chrome/agent-text';
import { type Line, line, paragraph } from '../chrome/spans';
import type { Workspace } from '../workspace';
import { Confirm } from './confirm';
import { Decision, type Subject } from './decision';
import { Lookup } from './lookup';

type Preview = Result<'removalPreview'>;

function worktreeLines(preview: Lookup<Preview>, width: number): Line[] {
  if (!preview.value) return preview.lines(width);
  const { losses, users, trashDays } = preview.value;
  const lines = paragraph(
    `The worktree goes to the trash, from where you can restore it for ${trashDays} days.`,
    width,
  );
  lines.unshift(...preview.notice(width));
  if (users.length > 0) lines.push(line(), ...paragraph(`Still in it: ${users.join(', ')}.`, width, 'bad'));
  if (losses.length === 0) return [...lines, line(), line(['It holds no work that is only there.', 'good'])];
  const listed = losses.flatMap((loss) => paragraph(`- ${loss}`, width, 'bad'));
  return [...lines, line(), line(['After that, this would be lost:', 'danger']), ...listed];
}

/** It forces only past what the dialog has shown. If there is more by now, the dialog shows that and asks again. */
function removeWithWorktree(
  workspace: Workspace,
  { agent, atWork }: { agent: string; atWork: boolean },
  preview: Lookup<Preview>,
  options: CallOptions,
): Promise<unknown> {
  const { losses = [], users = [], shown } = preview.value ?? {};
  const force = atWork || losses.length + users.length > 0;
  return preview.actingOn(workspace.calls.makeAndShow('remove', { agent, worktree: true, force, shown }, options));
}

function lookAt(workspace: Workspace, agent: string, preview: Lookup<Preview>): void {
  preview.start((options) => workspace.calls.make('removalPreview', { agent }, options));
}

/** Removes an agent on `y`, and its worktree too if that is ticked. */
export function askToRemove(workspace: Workspace, info: AgentInfo, withWorktree = false): void {
  const { id: agent } = info;
  const atWork = isAtWork(info);
  const title = `Remove ${info.name}?`;
  const text = `${atWork ? 'It is in the middle of its work. ' : ''}Its pane closes, and what runs in it ends.`;
  if (!info.worktree) {
    const remove = (): void => workspace.calls.start('remove', { agent, force: true });
    return workspace.open(new Confirm(workspace, { title, text }, remove));
  }
  const preview = new Lookup<Preview>(workspace);
  const worktree = { key: 'w', label: 'Remove its worktree too', on: withWorktree };
  const look = (): void => (worktree.on ? lookAt(workspace, agent, preview) : preview.cancel());
  look();
  workspace.open(
    new Decision(workspace, {
      name: 'remove',
      title,
      body: (width) => [
        ...paragraph(text, width),
        ...(worktree.on ? worktreeLines(preview, width) : paragraph('Its worktree and branch stay.', width)),
      ],
      ticks: [worktree],
      onChange: look,
      isReady: () => !worktree.on || preview.value !== null,
      submit: (options) =>
        worktree.on
          ? removeWithWorktree(workspace, { agent, atWork }, preview, options)
          : workspace.calls.makeAndShow('remove', { agent, force: true }, options),
      onClose: () => preview.cancel(),
    }),
  );
}

export function askToRemoveLeftOver(workspace: Workspace, { id: agent, name }: Subject, onClose: () => void): void {
  const preview = new Lookup<Preview>(workspace);
  lookAt(workspace, agent, preview);
  workspace.open(
    new Decision(workspace, {
      name: 'remove',
      title: `Remove the worktree of ${name}?`,
      body: (width) => worktreeLines(preview, width),
      isReady: () => preview.value !== null,
      submit: (options) => removeWithWorktree(workspace, { agent, atWork: false }, preview, options),
      onClose() {
        preview.cancel();
        onClose();
      },
    }),
  );
}
