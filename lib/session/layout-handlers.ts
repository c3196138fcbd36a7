import { Refusal } from '../errors/refusal';
import type { TiledPanes } from '../panes/tiled-panes';
import { contentOf } from '../panes/layout/geometry';
import type { Tab } from '../panes/layout/saved';
import type { Args, Result } from '../protocol/calls';
import type { layoutCalls } from '../protocol/layout-calls';

type LayoutHandlers = { [Name in keyof typeof layoutCalls]: (args: Args<Name>) => Result<Name> };

export function layoutHandlers(panes: TiledPanes, idOf: (agent: string) => string): LayoutHandlers {
  const { layout } = panes;
  const label = (tab: Tab): string => tab.name ?? `${layout.tabs.indexOf(tab) + 1}`;
  const tabOf = (name: string | undefined): Tab => {
    const tab = name === undefined ? layout.active : layout.tabCalled(name);
    if (tab) return tab;
    if (layout.tabs.length === 0) throw new Refusal('refused', 'There are no tabs yet. Start an agent with `nsq run`.');
    throw new Refusal('refused', `There is no such tab. The tabs are: ${layout.tabs.map(label).join(', ')}.`);
  };

  return {
    layout: () =>
      layout.tabs.map((tab, index) => ({
        number: index + 1,
        name: tab.name,
        active: tab === layout.active,
        tiling: tab.tiling,
        zoomed: tab.zoomed,
        panes: layout
          .allTiles()
          .filter(({ id }) => layout.tabOf(id) === tab)
          .map((tile) => ({ id: tile.id, cols: tile.cols, rows: contentOf(tile).rows })),
      })),
    show: ({ agent }) => {
      panes.arrange(() => layout.focus(idOf(agent)));
      return null;
    },
    zoom: ({ agent }) => ({ message: panes.arrange(() => layout.toggleZoom(idOf(agent))) ? 'Zoomed.' : 'Not zoomed.' }),
    tile: ({ tab, tiling }) => ({ message: `Tiling: ${panes.arrange(() => layout.retile(tabOf(tab), tiling))}.` }),
    resize: ({ agent, towards, cells }) => {
      const moved = panes.arrange(() => layout.resize(idOf(agent), towards, cells), 'settled');
      if (!moved) throw new Refusal('refused', `No border of that pane can move ${towards}.`);
      return null;
    },
    swap: ({ agent, other }) => {
      panes.arrange(() => layout.swap(idOf(agent), idOf(other)));
      return { message: 'Swapped.' };
    },
    moveToTab: ({ agent, tab }) => ({
      message: `Moved to tab ${label(panes.arrange(() => layout.move(idOf(agent), tab)))}.`,
    }),
    selectTab: ({ tab }) => {
      panes.arrange(() => layout.activate(tabOf(tab)));
      return null;
    },
    renameTab: ({ tab, name }) => {
      const renamed = tabOf(tab);
      panes.arrange(() => layout.rename(renamed, name));
      return { message: renamed.name === null ? 'The tab has no name now.' : `The tab is called ${renamed.name} now.` };
    },
  };
}
