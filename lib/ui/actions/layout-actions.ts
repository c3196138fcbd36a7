import { Refusal } from '../../errors/refusal';
import { panesOf } from '../../panes/layout/tree';
import type { ActionName, Side } from '../../protocol/actions';
import type { AgentInfo } from '../../protocol/agent-info';
import { Prompt } from '../dialogs/prompt';
import type { Workspace } from '../workspace';
import { type ActionHandler, around } from './handler';

// Cells are about twice as high as wide.
const RESIZE_STEP = { left: 4, right: 4, up: 2, down: 2 };

const resize =
  (towards: Side): ActionHandler =>
  ({ workspace, agent }) =>
    workspace.calls.start('resize', { agent: agent.id, towards, cells: RESIZE_STEP[towards] });

const swapBy =
  (step: number): ActionHandler =>
  ({ workspace, agent }) => {
    const other = around(panesOf(workspace.tab!.root), agent.id, step)!;
    if (other === agent.id) throw new Refusal('no-other-pane', 'This tab has no other pane to swap with.');
    workspace.calls.start('swap', { agent: agent.id, other });
  };

function enterWhenOpen(workspace: Workspace, opening: Promise<AgentInfo>): void {
  workspace.holdInputFor(opening.then((agent) => workspace.enter(agent.id)));
}

const split =
  (side: 'right' | 'down'): ActionHandler =>
  ({ workspace }) => {
    const { calls, focus } = workspace;
    enterWhenOpen(workspace, focus === null ? calls.make('newTab', {}) : calls.make('split', { agent: focus, side }));
  };

export const layoutActions = {
  'split-right': split('right'),
  'split-down': split('down'),
  zoom: ({ workspace, agent }) => workspace.calls.start('zoom', { agent: agent.id }),
  'next-tiling': ({ workspace }) => workspace.calls.start('tile', {}),
  'resize-left': resize('left'),
  'resize-down': resize('down'),
  'resize-up': resize('up'),
  'resize-right': resize('right'),
  'swap-previous': swapBy(-1),
  'swap-next': swapBy(1),
  'new-tab': ({ workspace }) =>
    enterWhenOpen(workspace, workspace.calls.make('newTab', { agent: workspace.focus ?? undefined })),
  'move-to-tab': ({ workspace, agent }) => {
    const question = {
      title: `Move ${agent.name} to a tab`,
      help: 'A number or a name. A new name, or none, makes a new tab.',
    };
    workspace.open(
      new Prompt(workspace, question, async (tab, options) => {
        await workspace.calls.makeAndShow('moveToTab', { agent: agent.id, tab: tab.trim() || undefined }, options);
        workspace.select(agent.id);
      }),
    );
  },
  'rename-tab': ({ workspace }) => {
    const question = { title: 'Rename the tab', initial: workspace.tab?.name ?? '' };
    workspace.open(
      new Prompt(workspace, question, (name, options) => workspace.calls.makeAndShow('renameTab', { name }, options)),
    );
  },
  'toggle-sidebar': ({ workspace }) => workspace.dispatch({ type: 'sidebar-toggled' }),
} satisfies Partial<Record<ActionName, ActionHandler>>;
