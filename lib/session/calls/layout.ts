import * as z from 'zod/mini';
import type { Guarded } from '../../config/types';
import { Refusal } from '../../errors/refusal';
import { contentOf } from '../../panes/layout/geometry';
import { Layout } from '../../panes/layout/layout';
import { parseLayout, type Tab } from '../../panes/layout/saved';
import { panesOf } from '../../panes/layout/tree';
import { SIDES, TILINGS } from '../../protocol/actions';
import { tabLabel } from '../../protocol/sentences';
import type { Session } from '../session';
import { type CallContext, count, defineCall, noArgs, nothingGuarded, oneAgent, optionalText } from './call';

const labelOf = (tab: Tab, layout: Layout): string => tab.name ?? `${layout.tabs.indexOf(tab) + 1}`;

function shownLabel(tab: Tab, session: Session): string {
  const members = panesOf(tab.root).flatMap((id) => session.agents.find((agent) => agent.id === id)?.info ?? []);
  return tabLabel(tab.name, members);
}

/** By its name, its number from 1 or what it is called on screen, or else the active one. */
function findTab(session: Session, name: string | undefined): Tab {
  const { layout } = session.panes;
  const byLabel = (): Tab | undefined => layout.tabs.find((each) => shownLabel(each, session) === name);
  const tab = name === undefined ? layout.active : (layout.tabCalled(name) ?? byLabel());
  if (tab) return tab;
  if (layout.tabs.length === 0) throw new Refusal('no-tabs', 'There are no tabs yet.');
  const labels = layout.tabs.map((each) => labelOf(each, layout));
  throw new Refusal('no-such-tab', `There is no such tab. The tabs are: ${labels.join(', ')}.`);
}

/** Tries a change on a copy. If it hides the pane that the user types to, their next keys would land in another. */
function needsOfChange(change: (layout: Layout) => unknown, { session, host }: CallContext): (Guarded | false)[] {
  const trial = new Layout(parseLayout(session.panes.save()));
  change(trial);
  const visible = trial.active ? trial.tiles(trial.active).map(({ id }) => id) : [];
  return [host.focusedAgents().some((id) => !visible.includes(id)) && 'keys'];
}

export const layout = defineCall({
  args: noArgs,
  effect: 'reads',
  needs: nothingGuarded,
  run(_args, { session }) {
    const { layout: current } = session.panes;
    return current.tabs.map((tab, index) => ({
      number: index + 1,
      name: tab.name,
      label: shownLabel(tab, session),
      active: tab === current.active,
      tiling: tab.tiling,
      zoomed: tab.zoomed,
      // By agent id, with the size that its program has.
      panes: current
        .allTiles()
        .filter(({ id }) => current.tabOf(id) === tab)
        .map((tile) => ({ id: tile.id, cols: tile.cols, rows: contentOf(tile).rows })),
    }));
  },
});

/** Shows the agent's pane, and makes it the one that its tab opens on. */
export const show = defineCall({
  args: oneAgent,
  effect: 'changes',
  needs: () => ['keys'],
  run({ agent }, { session }) {
    session.panes.arrange((layout) => layout.focus(session.find(agent).id));
    return null;
  },
});

export const selectTab = defineCall({
  args: z.strictObject({ tab: z.string() }),
  effect: 'changes',
  needs: () => ['keys'],
  run({ tab }, { session }) {
    session.panes.arrange((layout) => layout.activate(findTab(session, tab)));
    return null;
  },
});

export const zoom = defineCall({
  args: oneAgent,
  effect: 'changes',
  needs: ({ agent }, context) => needsOfChange((layout) => layout.toggleZoom(context.session.find(agent).id), context),
  run: ({ agent }, { session }) => ({
    zoomed: session.panes.arrange((layout) => layout.toggleZoom(session.find(agent).id)),
  }),
  message: ({ zoomed }) => (zoomed ? 'Zoomed.' : 'Not zoomed.'),
});

/** The active tab and the next tiling, unless they are given. */
export const tile = defineCall({
  args: z.strictObject({ tab: optionalText, tiling: z.optional(z.enum(TILINGS)) }),
  effect: 'changes',
  needs: nothingGuarded,
  run: ({ tab, tiling }, { session }) => ({
    tiling: session.panes.arrange((layout) => layout.retile(findTab(session, tab), tiling)),
  }),
  message: ({ tiling }) => `Tiling: ${tiling}.`,
});

/** Moves the pane's right or lower border, or the opposite one where it has none. */
export const resize = defineCall({
  args: z.strictObject({ agent: z.string(), towards: z.enum(SIDES), cells: count }),
  effect: 'changes',
  needs: nothingGuarded,
  run({ agent, towards, cells }, { session }) {
    const moved = session.panes.arrange((layout) => layout.resize(session.find(agent).id, towards, cells), 'settled');
    if (!moved) throw new Refusal('no-border', `No border of that pane can move ${towards}.`);
    return null;
  },
});

export const swap = defineCall({
  args: z.strictObject({ agent: z.string(), other: z.string() }),
  effect: 'changes',
  needs: ({ agent, other }, context) =>
    needsOfChange((layout) => layout.swap(context.session.find(agent).id, context.session.find(other).id), context),
  run({ agent, other }, { session }) {
    session.panes.arrange((layout) => layout.swap(session.find(agent).id, session.find(other).id));
    return {};
  },
  message: () => 'Swapped.',
});

/** To a new tab if none is given, or if none has that name. */
export const moveToTab = defineCall({
  args: z.strictObject({ agent: z.string(), tab: optionalText }),
  effect: 'changes',
  needs: ({ agent, tab }, context) =>
    needsOfChange((layout) => layout.move(context.session.find(agent).id, tab), context),
  run: ({ agent, tab }, { session }) => ({
    tab: session.panes.arrange((layout) => labelOf(layout.move(session.find(agent).id, tab), layout)),
  }),
  message: ({ tab }) => `Moved to tab ${tab}.`,
});

/** An empty name takes the name away. */
export const renameTab = defineCall({
  args: z.strictObject({ tab: optionalText, name: z.string() }),
  effect: 'changes',
  needs: nothingGuarded,
  run: ({ tab, name }, { session }) =>
    session.panes.arrange((layout) => {
      const renamed = findTab(session, tab);
      layout.rename(renamed, name);
      return { name: renamed.name };
    }),
  message: ({ name }) => (name === null ? 'The tab has no name now.' : `The tab is called ${name} now.`),
});
