import type { Workspace } from '../workspace';

/** Runs one of the `[commands]` of the config, in the selected agent's folder. */
export function runUserCommand(workspace: Workspace, name: string): void {
  if (workspace.refuseIfReadOnly()) return;
  const running = workspace.calls.make('userCommand', { name, agent: workspace.focus ?? undefined });
  workspace.holdInputFor(
    running.then((opened) =>
      'program' in opened ? workspace.openPopup(opened.program, name, 'command') : workspace.enter(opened.pane),
    ),
  );
}
