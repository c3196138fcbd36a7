import { Refusal } from '../../errors/refusal';
import { type Action, type ActionName, actions } from '../../protocol/actions';
import { askSearch } from '../copy/search';
import { Confirm } from '../dialogs/confirm';
import { Help } from '../dialogs/help';
import { Inbox } from '../dialogs/inbox';
import { NewAgent } from '../dialogs/new-agent';
import { Palette } from '../dialogs/palette';
import { Timeline } from '../dialogs/timeline';
import { UsageScreen } from '../dialogs/usage';
import type { Scene } from '../scene/scene';
import type { Workspace } from '../workspace';
import { agentActions } from './agent-actions';
import { focusActions } from './focus-actions';
import { gitActions } from './git-actions';
import type { ActionHandler } from './handler';
import { layoutActions } from './layout-actions';
import { projectActions } from './project-actions';

function askToShutDown(workspace: Workspace, why = ''): void {
  const text = `${why}Every agent stops. The layout and the conversations come back when you next open it.`;
  workspace.open(
    new Confirm(workspace, { title: 'Shut the session down?', text }, () => workspace.calls.start('down', {})),
  );
}

const handlers: Record<ActionName, ActionHandler> = {
  ...agentActions,
  ...focusActions,
  ...gitActions,
  ...layoutActions,
  ...projectActions,
  inbox: ({ workspace }) => workspace.open(new Inbox(workspace)),
  timeline: ({ workspace }) => workspace.open(new Timeline(workspace)),
  usage: ({ workspace }) => workspace.open(new UsageScreen(workspace)),
  'new-agent': ({ workspace }) =>
    workspace.holdInputFor(
      workspace.calls.make('clis', {}).then((clis) => workspace.open(new NewAgent(workspace, clis))),
    ),

  'copy-mode': ({ workspace, agent }) => {
    workspace.beginCopyMode(agent.id, false);
    workspace.enter();
  },
  search: ({ workspace, agent }) => {
    workspace.enter();
    askSearch(workspace, workspace.beginCopyMode(agent.id, false), -1);
  },
  paste: ({ workspace }) => {
    const { lastCopied } = workspace.state.copy;
    if (lastCopied === null) throw new Refusal('nothing-copied', 'Nothing has been copied in this terminal yet.');
    workspace.pane?.paste(lastCopied.replaceAll('\n', '\r'));
  },

  help: ({ workspace }) => workspace.open(new Help(workspace)),
  palette: ({ workspace, scene }) =>
    workspace.open(new Palette(workspace, (action) => perform(action, workspace, scene))),
  redraw: ({ workspace }) => workspace.terminal.repaint(),
  detach: ({ workspace }) =>
    workspace.options.canDetach
      ? workspace.terminal.leave()
      : askToShutDown(workspace, 'With --foreground there is nothing to detach from. '),
  'shut-down': ({ workspace }) => askToShutDown(workspace),
};

export function perform(
  name: ActionName,
  workspace: Workspace,
  scene: Scene,
  index = 0,
  unlessProse = (run: () => void): void => run(),
): void {
  const action: Action = actions[name];
  if (!action.looks && workspace.refuseIfReadOnly()) return;
  handlers[name]({
    workspace,
    scene,
    index,
    unlessProse,
    get agent() {
      if (workspace.agent) return workspace.agent;
      throw new Refusal('no-agents', `There is no agent yet. Press ${workspace.keymap.label('new-agent')} for one.`);
    },
  });
}
