import { type Release, Scope } from '../lifetime/scope';
import { type Listenable, Signal } from '../lifetime/signal';
import { Timer } from '../lifetime/timer';
import type { Size } from '../protocol/program';
import { noteTyping, TYPING_MS } from '../system/typing';
import { type Appearance, DEFAULT_APPEARANCE } from './colours';
import { contentOf } from './layout/geometry';
import { Layout, type LayoutView, type Placement, type TabView } from './layout/layout';
import { parseLayout } from './layout/saved';
import { Pane } from './pane';
import type { PaneView } from './pane-view';

// Longer than the gap between a held key's repeats or a dragged window's sizes. Each resize makes a program redraw,
// and damages the scrollback of some.
const SETTLE_MS = 120;

/** The panes and their layout, for those who may not change them. */
export interface TiledPanesView {
  readonly layout: LayoutView;
  readonly layoutChanged: Listenable;
  readonly rang: Listenable;
  readonly copied: Listenable<string>;
  pane(id: string): PaneView | undefined;
  visible(): string[];
}

/** The session's panes, by agent id, and their layout. */
export class TiledPanes implements TiledPanesView {
  readonly layoutChanged = new Signal();
  /** Any pane's bell, and what any pane's program has put on the clipboard. */
  readonly rang = new Signal();
  readonly copied = new Signal<string>();
  /** Each read of any pane. */
  readonly output = new Signal();
  /** Read it freely, and change it through `arrange`. */
  readonly layout: Layout;
  private readonly panes = new Map<string, Pane>();
  private readonly scope = new Scope();
  private readonly settling = new Timer(this.scope);
  private appearance = DEFAULT_APPEARANCE;
  private holds = 0;
  private typing = { id: '', until: 0 };

  /** `saved` is what `save` gave. Anything else gives an empty layout. */
  constructor(
    private readonly options: { scrollback: number },
    saved?: unknown,
  ) {
    this.layout = new Layout(parseLayout(saved));
  }

  save(): unknown {
    return this.layout.save();
  }

  /** A pane in its saved place, or else a new place. The active tab and the focus stay as they are. */
  open(id: string, placement: Placement = {}): Pane {
    const open = this.panes.get(id);
    if (open) return open;
    return this.arrange((layout) => {
      if (!layout.tabOf(id)) layout.add(id, placement);
      const pane = this.loosePane(contentOf(layout.allTiles().find((tile) => tile.id === id)!));
      this.listenTo(id, pane);
      this.panes.set(id, pane);
      return pane;
    });
  }

  /** A pane outside the layout, which the caller owns. */
  loosePane(size: Size): Pane {
    return new Pane(size, this.options.scrollback, this.appearance);
  }

  /** Drops the saved places that were not opened. */
  prune(): void {
    this.arrange((layout) => {
      for (const { id } of layout.allTiles()) if (!this.panes.has(id)) layout.remove(id);
    });
  }

  close(id: string): void {
    this.panes.get(id)?.dispose();
    this.panes.delete(id);
    this.arrange((layout) => layout.remove(id));
  }

  pane(id: string): Pane | undefined {
    return this.panes.get(id);
  }

  /** The panes that the active tab shows. */
  visible(): string[] {
    const { active } = this.layout;
    return active ? this.layout.tiles(active).map((tile) => tile.id) : [];
  }

  /** Changes the layout. If more of the same may follow, the panes get their sizes only once it has `settled`. */
  arrange<Value>(change: (layout: Layout) => Value, when: 'now' | 'settled' = 'now'): Value {
    const value = change(this.layout);
    if (when === 'now') this.sizePanes();
    else this.settling.set(SETTLE_MS, () => this.sizePanes());
    this.layoutChanged.emit();
    return value;
  }

  /** `area` is for the tabs to come, and for those that `areaOf` gives none. */
  setArea(area: Size, when: 'now' | 'settled', areaOf: (tab: TabView) => Size | undefined = () => undefined): void {
    const { layout } = this;
    const { cols, rows } = area;
    const unfitted = layout.tabs.filter((tab) => !layout.isFitted(tab, areaOf(tab) ?? area));
    if (unfitted.length === 0 && cols === layout.area.cols && rows === layout.area.rows) return;
    this.arrange(() => {
      layout.area = { cols, rows };
      for (const tab of unfitted) layout.fit(tab, areaOf(tab) ?? area);
    }, when);
  }

  /** Makes its tab the active one, which then opens on it. */
  show(id: string): void {
    const tab = this.layout.tabOf(id);
    const isShown = tab === this.layout.active && tab?.focus === id && (tab.zoomed ?? id) === id;
    if (tab && !isShown) this.arrange((layout) => layout.focus(id));
  }

  /** No pane is resized until the release: for as long as a border is dragged. */
  holdSizes(): Release {
    const hold = new Scope();
    this.holds++;
    hold.defer(() => {
      this.holds--;
      this.sizePanes();
    });
    return () => hold.close();
  }

  setAppearance(appearance: Appearance): void {
    this.appearance = appearance;
    for (const pane of this.panes.values()) pane.setAppearance(appearance);
  }

  dispose(): void {
    this.scope.close();
    for (const pane of this.panes.values()) pane.dispose();
    this.panes.clear();
  }

  private listenTo(id: string, pane: Pane): void {
    pane.rang.listen(() => pane.muted || this.rang.emit());
    pane.copied.listen((text) => this.copied.emit(text));
    pane.typed.listen(noteTyping);
    pane.typed.listen(() => (this.typing = { id, until: performance.now() + TYPING_MS }));
    // A host that a flood keeps busy has to wait its turn for the processor, and the echo waits with it.
    pane.output.listen(() => {
      if (this.typing.id !== id && performance.now() < this.typing.until) pane.giveWay();
      this.output.emit();
    });
  }

  private sizePanes(): void {
    this.settling.cancel();
    if (this.holds > 0) return;
    for (const tile of this.layout.allTiles()) this.panes.get(tile.id)?.resize(contentOf(tile));
  }
}
