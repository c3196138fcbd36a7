import { Refusal } from '../../errors/refusal';
import { type Side, type Tiling, TILINGS } from '../../protocol/actions';
import type { Size } from '../../protocol/program';
import { plainLine } from '../../text/plain';
import { allFit, isCramped, moveBorder, SMALLEST_TILE, type Tile, tilesOf, TITLE_ROWS } from './geometry';
import type { SavedLayout, Tab } from './saved';
import { tile } from './tilings';
import { mapPanes, type Node, panesOf, splitPane } from './tree';

const FIRST_AREA: Size = { cols: 120, rows: 40 + TITLE_ROWS };
// A tab takes new agents by itself only while each has room for its dialogs.
const MAX_AUTOMATIC_PANES = 4;
const USABLE_TILE: Size = { cols: 50, rows: 10 + TITLE_ROWS };
const MAX_TAB_NAME_LENGTH = 64;

export interface Placement {
  /** A tab's name or number. A tab of that name is made if there is none. */
  tab?: string;
  newTab?: boolean;
  beside?: { id: string; side: 'right' | 'down' };
  /** Where nothing else is asked for, it joins only a tab that has such a pane. */
  belongsWith?: (id: string) => boolean;
}

function tabName(name: string | undefined): string | null {
  if (name !== undefined && name.length > MAX_TAB_NAME_LENGTH) {
    throw new Refusal(
      'bad-name',
      `A tab's name can have ${MAX_TAB_NAME_LENGTH} characters at most. Choose a shorter one.`,
    );
  }
  return plainLine(name ?? '') || null;
}

export type TabView = Readonly<Tab>;

/** The layout, for those who may not change it. */
export interface LayoutView {
  readonly tabs: readonly TabView[];
  readonly active: TabView | undefined;
  tabOf(id: string): TabView | undefined;
  areaOf(tab: TabView): Readonly<Size>;
}

/** Tabs of split trees. A change that is refused changes nothing. */
export class Layout implements LayoutView {
  /** Of a tab that has not been fitted to a terminal. */
  area: Size;
  tabs: Tab[];
  private activeIndex: number;
  private readonly fitted = new WeakMap<TabView, Size>();

  constructor(saved: SavedLayout | null) {
    this.area = saved?.area ?? FIRST_AREA;
    this.tabs = saved?.tabs ?? [];
    this.activeIndex = saved?.active ?? 0;
    for (const tab of this.tabs) this.setRoot(tab, tab.root);
  }

  get active(): Tab | undefined {
    return this.tabs[this.activeIndex] ?? this.tabs.at(-1);
  }

  save(): SavedLayout {
    return structuredClone({ area: this.area, active: Math.max(0, this.tabs.indexOf(this.active!)), tabs: this.tabs });
  }

  tabOf(id: string): Tab | undefined {
    return this.tabs.find((tab) => panesOf(tab.root).includes(id));
  }

  /** By its name, or else its number. */
  tabCalled(name: string): Tab | undefined {
    return (
      this.tabs.find((tab) => tab.name === plainLine(name)) ??
      (/^\d+$/.test(name) ? this.tabs[Number(name) - 1] : undefined)
    );
  }

  areaOf(tab: TabView): Size {
    return this.fitted.get(tab) ?? this.area;
  }

  isFitted(tab: TabView, { cols, rows }: Size): boolean {
    const area = this.fitted.get(tab);
    return area?.cols === cols && area.rows === rows;
  }

  fit(tab: TabView, { cols, rows }: Size): void {
    this.fitted.set(tab, { cols, rows });
  }

  /** What the tab shows. */
  tiles(tab: Tab): Tile[] {
    return tilesOf(tab.zoomed ?? tab.root, this.areaOf(tab));
  }

  /** Every pane's place, hidden or not. A terminal with no room for a tab's panes shows one at a time, so each has it all. */
  allTiles(): Tile[] {
    return this.tabs.flatMap((tab) => {
      const area = this.areaOf(tab);
      const oneAtATime = this.fitted.has(tab) && isCramped(tab.root, area);
      return tilesOf(tab.root, area).flatMap((each) =>
        oneAtATime || each.id === tab.zoomed ? tilesOf(each.id, area) : each,
      );
    });
  }

  add(id: string, { tab: name, newTab, beside, belongsWith = () => true }: Placement): void {
    const neighbours = beside && this.tabOf(beside.id);
    if (neighbours) {
      const root = splitPane(neighbours.root, beside.id, beside.side, id);
      this.needRoom(neighbours, root, [id, beside.id]);
      Object.assign(neighbours, { root, tiling: null, zoomed: null });
      return;
    }
    const tab = newTab ? undefined : name === undefined ? this.tabWithRoom(id, belongsWith) : this.tabCalled(name);
    if (tab) this.join(tab, id);
    else this.tabs.push({ name: this.freeName(tabName(name)), root: id, tiling: 'grid', zoomed: null, focus: null });
  }

  remove(id: string): void {
    const tab = this.tabOf(id);
    if (tab) this.leave(tab, id);
  }

  /** Shows the pane: its tab becomes the active one, and a zoom that hides it ends. */
  focus(id: string): void {
    const tab = this.holder(id);
    this.activate(tab);
    tab.focus = id;
    if (tab.zoomed !== id) tab.zoomed = null;
  }

  activate(tab: Tab): void {
    this.activeIndex = this.tabs.indexOf(tab);
  }

  /** Whether the pane is zoomed now. */
  toggleZoom(id: string): boolean {
    const tab = this.holder(id);
    tab.zoomed = tab.zoomed === id || tab.root === id ? null : id;
    return tab.zoomed !== null;
  }

  /** With no tiling given, the next one that fits. */
  retile(tab: Tab, wanted?: Tiling): Tiling {
    const ids = panesOf(tab.root);
    const after = tab.tiling ? TILINGS.indexOf(tab.tiling) + 1 : 0;
    const candidates = wanted ? [wanted] : [...TILINGS.slice(after), ...TILINGS.slice(0, after)];
    const area = this.areaOf(tab);
    const tiling = candidates.find((each) => allFit(tile(each, ids, area), area, SMALLEST_TILE));
    if (!tiling)
      throw new Refusal('no-room', 'The panes would be too small. Move some to another tab, or enlarge the terminal.');
    Object.assign(tab, { root: tile(tiling, ids, area), tiling, zoomed: null });
    return tiling;
  }

  /** False if no border could move. */
  resize(id: string, towards: Side, cells: number): boolean {
    const tab = this.holder(id);
    const root = moveBorder(tab.root, this.areaOf(tab), id, towards, cells);
    if (root === tab.root) return false;
    Object.assign(tab, { root, tiling: null, zoomed: null });
    return true;
  }

  swap(one: string, other: string): void {
    const swapped = (id: string): string => (id === one ? other : id === other ? one : id);
    for (const tab of new Set([this.holder(one), this.holder(other)])) this.setRoot(tab, mapPanes(tab.root, swapped)!);
  }

  /** To the tab of that name or number, which is made if there is none, or with no name to a new one. */
  move(id: string, name: string | undefined): Tab {
    const source = this.holder(id);
    if (name !== undefined && this.tabCalled(name) === source) return source;
    const target = name === undefined ? undefined : this.tabCalled(name);
    this.add(id, { tab: name, newTab: !target });
    this.leave(source, id);
    return this.holder(id);
  }

  rename(tab: Tab, name: string): void {
    const plain = tabName(name);
    if (plain !== null && this.tabs.some((other) => other !== tab && other.name === plain)) {
      throw new Refusal('name-taken', `There is a tab called ${plain} already. Choose another name.`);
    }
    tab.name = plain;
  }

  holder(id: string): Tab {
    const tab = this.tabOf(id);
    if (!tab) throw new Refusal('removed', 'That pane is gone.');
    return tab;
  }

  private freeName(name: string | null): string | null {
    let free = name;
    for (let number = 2; free !== null && this.tabs.some((tab) => tab.name === free); number++)
      free = `${name}-${number}`;
    return free;
  }

  /** The active tab if it will do, or else the nearest after it, going round. */
  private tabWithRoom(id: string, belongsWith: (id: string) => boolean): Tab | undefined {
    const at = this.tabs.indexOf(this.active!);
    return [...this.tabs.slice(at), ...this.tabs.slice(0, at)]
      .filter((tab) => (tab === this.active || tab.name === null) && panesOf(tab.root).some(belongsWith))
      .filter((tab) => panesOf(tab.root).length < MAX_AUTOMATIC_PANES)
      .find((tab) => allFit(this.joined(tab, id), this.areaOf(tab), USABLE_TILE));
  }

  /** A tab that the user has arranged keeps its shape: its largest pane is split. */
  private joined(tab: Tab, id: string): Node {
    if (tab.tiling) return tile(tab.tiling, [...panesOf(tab.root), id], this.areaOf(tab));
    const largest = tilesOf(tab.root, this.areaOf(tab)).reduce((best, each) =>
      each.cols * each.rows > best.cols * best.rows ? each : best,
    );
    return splitPane(tab.root, largest.id, largest.cols > USABLE_TILE.cols * 2 ? 'right' : 'down', id);
  }

  private join(tab: Tab, id: string): void {
    const root = this.joined(tab, id);
    this.needRoom(tab, root, [id]);
    tab.root = root;
  }

  private leave(tab: Tab, id: string): void {
    const root = mapPanes(tab.root, (pane) => (pane === id ? null : pane));
    if (root !== null) return this.setRoot(tab, tab.tiling ? tile(tab.tiling, panesOf(root), this.areaOf(tab)) : root);
    const index = this.tabs.indexOf(tab);
    this.tabs.splice(index, 1);
    if (this.activeIndex >= index && this.activeIndex > 0) this.activeIndex--;
  }

  private setRoot(tab: Tab, root: Node): void {
    const kept = (id: string | null): string | null => (id !== null && panesOf(root).includes(id) ? id : null);
    Object.assign(tab, { root, focus: kept(tab.focus), zoomed: typeof root === 'string' ? null : kept(tab.zoomed) });
    if (typeof root === 'string') tab.tiling ??= 'grid';
  }

  private needRoom(tab: Tab, root: Node, ids: string[]): void {
    const cramped = tilesOf(root, this.areaOf(tab)).some(
      (each) => ids.includes(each.id) && (each.cols < SMALLEST_TILE.cols || each.rows < SMALLEST_TILE.rows),
    );
    if (cramped)
      throw new Refusal('no-room', 'There is no room for another pane here. Use another tab, or enlarge the terminal.');
  }
}
