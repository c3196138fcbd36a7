import { contentOf, isCramped, type Rect, type Tile, tilesOf } from '../../panes/layout/geometry';
import { panesOf } from '../../panes/layout/tree';
import type { PaneView } from '../../panes/pane-view';
import type { Size } from '../../protocol/program';
import type { Request } from '../../status/types';
import { hasEnded } from '../chrome/agent-text';
import { paneRules, paneTitle, sidebarHead, type TabBar, tabBar, verticalRule } from '../chrome/bars';
import type { Panel } from '../chrome/chrome';
import type { Sidebar, SidebarRow } from '../chrome/sidebar';
import { type Line, line, type Span, spansWidth } from '../chrome/spans';
import { statusPanels } from '../chrome/status-line';
import type { CopyMode } from '../copy/copy-mode';
import { dialogPanel } from '../dialogs/dialog';
import { popupRect, type Regions, regionsOf } from './regions';
import type { Workspace } from '../workspace';

export interface PaneSlot {
  /** Null for a popup. */
  id: string | null;
  pane: PaneView;
  rect: Rect;
  copy: CopyMode | undefined;
  focused: boolean;
  /** Nothing runs in it any more. */
  faded?: boolean;
}

/** Where everything is on one terminal. Drawing reads it, and so do clicks and answers. */
export interface Scene {
  regions: Regions;
  tiles: Tile[];
  slots: PaneSlot[];
  /** Chrome beside the panes, and chrome over them. */
  beside: Panel[];
  over: Panel[];
  /** `cursor` is in its filter, while that is typed in. */
  sidebar: { rect: Rect; rows: SidebarRow[]; cursor: { x: number; y: number } | null } | null;
  tabTargets: TabBar['targets'];
  dialog: ReturnType<typeof dialogPanel> | null;
  /** Each waiting agent's request as it was drawn, and whether its whole line was. */
  requests: Map<string, { request: Request; whole: boolean }>;
}

export function emptyScene(workspace: Workspace, size: Size): Scene {
  const regions = regionsOf(size, workspace.config.sidebar, workspace.state.sidebar.hidden);
  return {
    regions,
    tiles: [],
    slots: [],
    beside: [],
    over: [],
    sidebar: null,
    tabTargets: [],
    dialog: null,
    requests: new Map(),
  };
}

function welcome(workspace: Workspace, rect: Rect): Panel {
  const rows: Span[][] = [
    [['No agents here.', 'strong']],
    [],
    [[workspace.keymap.label('new-agent'), 'key'], ['  start an agent']],
    [[workspace.keymap.label('new-tab'), 'key'], ['  open a shell']],
    [[workspace.keymap.label('shut-down'), 'key'], ['  shut down']],
  ];
  const indent = ' '.repeat(Math.max(0, (rect.cols - Math.max(...rows.map(spansWidth))) >> 1));
  const above = Array.from({ length: Math.max(0, (rect.rows - rows.length) >> 1) }, (): Line => line());
  return { rect, lines: [...above, ...rows.map((spans) => line([indent], ...spans))] };
}

function addPanes(scene: Scene, workspace: Workspace): void {
  const { tab } = workspace;
  const area = scene.regions.panes;
  if (!tab) return void scene.beside.push(welcome(workspace, area));
  const zoomed = tab.zoomed === workspace.focus ? tab.zoomed : null;
  const alone = zoomed ?? (isCramped(tab.root, area) ? workspace.focus : null);
  const members = panesOf(tab.root);
  const placeNote = zoomed ? 'zoom' : alone && `${members.indexOf(alone) + 1}/${members.length}`;
  scene.tiles = tilesOf(alone ?? tab.root, area).map((tile) => ({ ...tile, x: tile.x + area.x, y: tile.y + area.y }));
  scene.beside.push(...paneRules(scene.tiles, area));
  for (const tile of scene.tiles) {
    const pane = workspace.session.panes.pane(tile.id);
    const agent = workspace.agents.find(({ id }) => id === tile.id);
    if (!pane || tile.rows === 0 || tile.x + tile.cols > area.x + area.cols) continue;
    const copy = workspace.state.copy.modes.get(tile.id);
    const focused = tile.id === workspace.focus;
    const faded = agent !== undefined && hasEnded(agent);
    scene.slots.push({ id: tile.id, pane, rect: contentOf(tile), copy, focused, faded });
    const note = copy?.position ?? placeNote;
    const wayToStart = faded ? `${workspace.keymap.fromPane('start')} starts it` : null;
    if (agent)
      scene.beside.push({
        rect: { ...tile, rows: 1 },
        lines: [paneTitle({ agent, title: pane.title, focused, note, wayToStart }, tile.cols)],
      });
  }
}

function addSidebar(scene: Scene, workspace: Workspace, sidebar: Sidebar): void {
  const { sidebar: whole, sidebarHasOwnRoom } = scene.regions;
  const { listed, isInSidebar: active } = workspace;
  if (!sidebarHasOwnRoom && !active) return;
  const onLeft = workspace.config.sidebar.side === 'left';
  const rect = { x: onLeft ? whole.x : whole.x + 1, y: 1, cols: whole.cols - 1, rows: whole.rows - 1 };
  const rows = sidebar.rows({
    agents: listed,
    filteredOut: workspace.agents.filter((agent) => !listed.includes(agent)),
    selected: workspace.focus,
    active,
    size: rect,
    now: Date.now(),
  });
  const { filter } = workspace.state.sidebar;
  const editsFilter = workspace.mode === 'filter';
  const [head, filterEnd] = sidebarHead({ session: workspace.session.name, filter, active, editsFilter }, rect.cols);
  scene.sidebar = { rect, rows, cursor: editsFilter ? { x: rect.x + filterEnd, y: 0 } : null };
  (sidebarHasOwnRoom ? scene.beside : scene.over).push(
    {
      rect: { ...rect, y: 0, rows: whole.rows },
      lines: [head, ...rows.map((row) => row.line)],
    },
    verticalRule(onLeft ? whole.cols - 1 : whole.x, 0, whole.rows, scene.tiles, false, active ? 'key' : 'border'),
  );
}

/** A part that throws is left out, and the rest still shows. */
export function buildScene(workspace: Workspace, size: Size, sidebar: Sidebar): Scene {
  const scene = emptyScene(workspace, size);
  const { tabs } = scene.regions;
  const { dialog } = workspace;
  const backdrop = workspace.state.dialogs.findLast(({ fillsScreen }) => fillsScreen);
  const part = (add: () => void): void => {
    try {
      add();
    } catch (error) {
      workspace.terminal.log(error);
    }
  };
  if (workspace.popup) {
    scene.slots.push({ id: null, pane: workspace.popup.pane, rect: popupRect(size), copy: undefined, focused: true });
  } else if (!backdrop) {
    part(() => addPanes(scene, workspace));
    part(() => addSidebar(scene, workspace, sidebar));
    part(() => {
      const bar = tabBar(workspace.session.panes.layout.tabs, workspace.tab, workspace.agents, tabs.cols);
      scene.tabTargets = bar.targets;
      scene.beside.push({ rect: tabs, lines: [bar.line] });
    });
  }
  if (backdrop && backdrop !== dialog) part(() => scene.over.push(dialogPanel(backdrop, popupRect(size))));
  if (dialog) part(() => scene.over.push((scene.dialog = dialogPanel(dialog, popupRect(size)))));
  let covered = dialog !== undefined;
  part(() => {
    const { bar, note } = statusPanels(workspace, scene.regions);
    scene.beside.push(bar);
    if (note) scene.over.push(note);
    covered ||= note !== null;
  });
  for (const { id, requests } of workspace.agents) {
    const whole =
      !covered && (scene.sidebar?.rows.some((row) => row.agent?.id === id && row.endsWholeRequest) ?? false);
    if (requests[0]) scene.requests.set(id, { request: requests[0], whole });
  }
  return scene;
}
