import { Refusal } from '../../errors/refusal';
import { neighbour, tilesOf } from '../../panes/layout/geometry';
import type { ActionName, Side } from '../../protocol/actions';
import { needsYou } from '../chrome/agent-text';
import { type ActionHandler, around } from './handler';

const selectBy =
  (step: number): ActionHandler =>
  ({ workspace, agent }) =>
    workspace.select(around(workspace.agents, agent, step)!.id);

const selectBeside =
  (side: Side): ActionHandler =>
  ({ workspace, agent }) => {
    const tiles = tilesOf(workspace.tab!.root, workspace.session.panes.layout.area);
    const beside = neighbour(
      tiles,
      tiles.find((tile) => tile.id === agent.id)!,
      side,
    );
    if (beside) workspace.select(beside.id);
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
  'next-waiting': ({ workspace, agent }) => {
    const at = workspace.agents.indexOf(agent) + 1;
    const inOrder = [...workspace.agents.slice(at), ...workspace.agents.slice(0, at)];
    const next = inOrder.find(needsYou) ?? inOrder.find((each) => each.unread);
    if (next) workspace.select(next.id);
    else workspace.say('No agent needs you.');
  },
  'pane-left': selectBeside('left'),
  'pane-right': selectBeside('right'),
  'go-to': ({ workspace, index }) => {
    const agent = workspace.agents[index];
    if (!agent) throw new Refusal('no-such-agent', `There is no agent ${index + 1}.`);
    workspace.enter(agent.id);
  },
  'last-agent': ({ workspace }) => workspace.enter(workspace.state.focus.previous),
  'enter-pane': ({ workspace }) => workspace.enter(),
  'previous-tab': tabBy(-1),
  'next-tab': tabBy(1),
} satisfies Partial<Record<ActionName, ActionHandler>>;
