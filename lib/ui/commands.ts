import { Refusal } from '../errors/refusal';
import { neighbour, tilesOf } from '../panes/layout/geometry';
import { panesOf } from '../panes/layout/tree';
import { type Action, type ActionName, actions, type Side } from '../protocol/actions';
import type { AgentInfo } from '../protocol/agent-info';
import { agentCommands } from './agent-commands';
import { needsYou } from './chrome/agent-text';
import type { Command } from './command';
import { askSearch } from './copy/copy-keys';
import { Confirm, Prompt } from './dialogs/ask';
import { Help } from './dialogs/help';
import { Inbox } from './dialogs/inbox';
import { NewAgent } from './dialogs/new-agent';
import { Palette } from './dialogs/palette';
import type { Scene } from './scene';
import type { ViewState } from './view-state';

// Cells are about twice as high as wide.
const RESIZE_STEP = { left: 4, right: 4, up: 2, down: 2 };

/** The item `step` places on from `current`, going round. */
function around<Item>(items: Item[], current: Item | undefined, step: number): Item | undefined {
  return items.at((items.indexOf(current!) + step) % items.length);
}

const selectBy =
  (step: number): Command =>
  ({ state, agent }) =>
    state.select(around(state.agents, agent, step)!.id);

const selectBeside =
  (side: Side): Command =>
  ({ state, agent }) => {
    const tiles = tilesOf(state.tab!.root, state.workspace.panes.layout.area);
    const beside = neighbour(
      tiles,
      tiles.find((tile) => tile.id === agent.id)!,
      side,
    );
    if (beside) state.select(beside.id);
  };

const resize =
  (towards: Side): Command =>
  ({ state, agent }) =>
    state.run(state.options.call('resize', { agent: agent.id, towards, cells: RESIZE_STEP[towards] }));

const swapBy =
  (step: number): Command =>
  ({ state, agent }) => {
    const other = around(panesOf(state.tab!.root), agent.id, step)!;
    if (other === agent.id) throw new Refusal('no-other-pane', 'This tab has no other pane to swap with.');
    state.run(state.options.call('swap', { agent: agent.id, other }));
  };

const tabBy =
  (step: number): Command =>
  ({ state }) => {
    const tab = around(state.workspace.panes.layout.tabs, state.tab, step);
    if (tab) state.enter(state.entranceOf(tab));
  };

function enterWhenOpen(state: ViewState, opening: Promise<AgentInfo>): void {
  state.holdInputFor(opening.then((agent) => state.enter(agent.id)));
}

const split =
  (side: 'right' | 'down'): Command =>
  ({ state }) => {
    const { call } = state.options;
    enterWhenOpen(state, state.focus === null ? call('newTab', {}) : call('split', { agent: state.focus, side }));
  };

function askToShutDown(state: ViewState, why = ''): void {
  const text = `${why}Every agent stops. The next \`nsq\` brings back the layout and the conversations.`;
  state.open(
    new Confirm(state, { title: 'Shut the session down?', text }, () => state.run(state.options.call('down', {}))),
  );
}

const commands: Record<ActionName, Command> = {
  ...agentCommands,
  'select-next': selectBy(1),
  'select-previous': selectBy(-1),
  'next-waiting': ({ state, agent }) => {
    const at = state.agents.indexOf(agent) + 1;
    const inTurn = [...state.agents.slice(at), ...state.agents.slice(0, at)];
    const next = inTurn.find(needsYou) ?? inTurn.find((each) => each.unread);
    if (next) state.select(next.id);
    else state.say('No agent needs you.');
  },
  'pane-left': selectBeside('left'),
  'pane-right': selectBeside('right'),
  'go-to': ({ state, index }) => {
    const agent = state.agents[index];
    if (!agent) throw new Refusal('no-such-agent', `There is no agent ${index + 1}.`);
    state.enter(agent.id);
  },
  'last-agent': ({ state }) => state.enter(state.lastFocus),
  'enter-pane': ({ state }) => state.enter(),
  inbox: ({ state }) => state.open(new Inbox(state)),
  'new-agent': ({ state }) => state.open(new NewAgent(state)),

  'copy-mode': ({ state, agent }) => {
    state.beginCopyMode(agent.id, false);
    state.enter();
  },
  search: ({ state, agent }) => {
    state.enter();
    askSearch(state, state.beginCopyMode(agent.id, false), -1);
  },
  paste: ({ state }) => {
    if (state.lastCopied === null) throw new Refusal('nothing-copied', 'Nothing has been copied in this terminal yet.');
    state.pane?.paste(state.lastCopied.replaceAll('\n', '\r'));
  },

  'split-right': split('right'),
  'split-down': split('down'),
  zoom: ({ state, agent }) => state.run(state.options.call('zoom', { agent: agent.id }).then(() => null)),
  'next-tiling': ({ state }) => state.run(state.options.call('tile', {})),
  'resize-left': resize('left'),
  'resize-down': resize('down'),
  'resize-up': resize('up'),
  'resize-right': resize('right'),
  'swap-previous': swapBy(-1),
  'swap-next': swapBy(1),
  'new-tab': ({ state }) => enterWhenOpen(state, state.options.call('newTab', { agent: state.focus ?? undefined })),
  'previous-tab': tabBy(-1),
  'next-tab': tabBy(1),
  'move-to-tab': ({ state, agent }) => {
    const question = {
      title: `Move ${agent.name} to a tab`,
      help: 'A number or a name. A new name, or none, makes a new tab.',
    };
    state.open(
      new Prompt(state, question, async (tab) => {
        await state.report(state.options.call('moveToTab', { agent: agent.id, tab: tab.trim() || undefined }));
        state.select(agent.id);
      }),
    );
  },
  'rename-tab': ({ state }) => {
    const question = { title: 'Rename the tab', initial: state.tab?.name ?? '' };
    state.open(new Prompt(state, question, (name) => state.report(state.options.call('renameTab', { name }))));
  },
  'toggle-sidebar': ({ state }) => (state.sidebarHidden = !state.sidebarHidden),

  help: ({ state }) => state.open(new Help(state)),
  palette: ({ state, scene }) => state.open(new Palette(state, (action) => perform(action, state, scene))),
  redraw: ({ state }) => state.view.repaint(),
  detach: ({ state }) =>
    state.options.canDetach
      ? state.view.leave()
      : askToShutDown(state, 'With --foreground there is nothing to detach from. '),
  'shut-down': ({ state }) => askToShutDown(state),
};

export function perform(name: ActionName, state: ViewState, scene: Scene, index = 0): void {
  const action: Action = actions[name];
  if (!action.looks && state.refuseIfReadOnly()) return;
  commands[name]({
    state,
    scene,
    index,
    get agent() {
      if (state.agent) return state.agent;
      throw new Refusal('no-agents', `There is no agent yet. Press ${state.keymap.label('new-agent')} for one.`);
    },
  });
}
