import { Refusal } from '../../errors/refusal';
import { neighbour, tilesOf } from '../../panes/layout/geometry';
import type { ActionName, Side } from '../../protocol/actions';
import { plainLine } from '../../text/plain';
import { needsYou } from '../chrome/agent-text';
import { Inbox } from '../dialogs/inbox';
import { Prompt } from '../dialogs/prompt';
import type { Workspace } from '../workspace';
import { type ActionHandler, around } from './handler';

const selectBy =
  (step: number): ActionHandler =>
  ({ workspace, agent }) =>
    workspace.moveTo((around(workspace.listed, agent, step) ?? agent).id);

const selectBeside =
  (side: Side): ActionHandler =>
  (context) => {
    const { workspace, agent } = context;
    const isVertical = side === 'up' || side === 'down';
    if (isVertical && workspace.mode === 'sidebar') return void selectBy(side === 'up' ? -1 : 1)(context);
    const tiles = tilesOf(workspace.tab!.root, workspace.session.panes.layout.areaOf(workspace.tab!));
    const beside = neighbour(
      tiles,
      tiles.find((tile) => tile.id === agent.id)!,
      side,
    );
    if (beside) workspace.moveTo(beside.id);
  };

export function goToNumber(workspace: Workspace, typed: string): void {
  const agent = workspace.agents.find(({ number }) => number === Number(typed));
  if (!agent) throw new Refusal('no-such-agent', `There is no agent ${plainLine(typed, 20)}.`);
  workspace.enter(agent.id);
}

/** A request opens in the inbox, since the CLI's own dialog would take any `y` or Enter for an answer. */
const nextWaiting: ActionHandler = ({ workspace, agent }) => {
  const at = workspace.agents.indexOf(agent) + 1;
  const inOrder = [...workspace.agents.slice(at), ...workspace.agents.slice(0, at)];
  const next = inOrder.find(needsYou) ?? inOrder.find((each) => each.unread);
  if (!next) return workspace.say('No agent needs you.');
  workspace.moveTo(next.id);
  if (next.requests[0]) workspace.open(new Inbox(workspace, next.requests[0].id));
};

const tabBy =
  (step: number): ActionHandler =>
  ({ workspace }) => {
    const tab = around(workspace.session.panes.layout.tabs, workspace.tab, step);
    if (tab) workspace.enter(workspace.entranceOf(tab));
  };

export const focusActions = {
  'select-next': selectBy(1),
  'select-previous': selectBy(-1),
  'next-waiting': nextWaiting,
  'pane-left': selectBeside('left'),
  'pane-down': selectBeside('down'),
  'pane-up': selectBeside('up'),
  'pane-right': selectBeside('right'),
  'go-to': ({ workspace, index }) => goToNumber(workspace, String(index + 1)),
  'go-to-number': ({ workspace }) =>
    workspace.open(
      new Prompt(workspace, { title: 'Go to the agent with the number' }, (text) =>
        text.trim() ? goToNumber(workspace, text) : undefined,
      ),
    ),
  sidebar: ({ workspace }) => workspace.dispatch({ type: 'sidebar-entered' }),
  filter: ({ workspace }) => workspace.dispatch({ type: 'filter-entered' }),
  'last-agent': ({ workspace }) => workspace.enter(workspace.state.focus.previous),
  'enter-pane': ({ workspace }) => workspace.enter(),
  'previous-tab': tabBy(-1),
  'next-tab': tabBy(1),
} satisfies Partial<Record<ActionName, ActionHandler>>;
