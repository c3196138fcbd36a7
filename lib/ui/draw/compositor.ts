import { currentEra } from '../../panes/cells';
import type { Rect } from '../../panes/layout/geometry';
import type { PaneView } from '../../panes/pane-view';
import { type Panel, PanelCache } from '../chrome/chrome';
import { drawCopyMode } from '../copy/draw-copy';
import type { PaneSlot, Scene } from '../scene/scene';
import type { Cursor, Frame } from './frame';
import { PaneImage, type PaneListener } from './pane-image';

/** Lays panes and chrome into a frame. While the scene stays the same, only the rows of panes that changed are read. */
export class Compositor {
  private readonly panels = new PanelCache();
  private readonly images = new Map<PaneView, PaneImage>();
  private over: { rect: Rect; rows: Uint32Array[] }[] = [];
  private drawn: { scene: Scene; frame: Frame; era: number } | null = null;
  private copyCursor: Cursor | null = null;

  constructor(
    private readonly paneChanged: PaneListener,
    private readonly log: (error: unknown) => void,
  ) {}

  /** Which cell of a pane is in the corner of its place. */
  originOf(pane: PaneView): { x: number; y: number } {
    return this.images.get(pane)?.origin ?? { x: 0, y: 0 };
  }

  /** Returns the cursor of the focused pane. */
  compose(scene: Scene, frame: Frame, light: boolean, onlyFocused: boolean): Cursor | null {
    const era = currentEra();
    const all = this.drawn?.scene !== scene || this.drawn.frame !== frame || this.drawn.era !== era;
    if (all) {
      this.drawn = { scene, frame, era };
      this.watch(scene.slots.filter((slot) => !slot.copy).map((slot) => slot.pane));
      this.drawChrome(scene, frame, light);
    }
    let cursor: Cursor | null = null;
    for (const slot of scene.slots) {
      if (onlyFocused && !all && !slot.focused) continue;
      try {
        const own = this.drawSlot(slot, frame, all);
        if (slot.focused) cursor = own;
      } catch (error) {
        this.log(error);
      }
    }
    for (const { rect, rows } of this.over)
      rows.forEach((cells, row) => frame.touched[rect.y + row] && frame.put(rect, row, cells));
    return cursor;
  }

  dispose(): void {
    this.watch([]);
  }

  private drawSlot({ pane, rect, copy, focused, faded }: PaneSlot, frame: Frame, all: boolean): Cursor | null {
    if (!copy) return this.images.get(pane)!.draw(frame, rect, all, faded);
    const cursor = all ? drawCopyMode(copy, frame, rect) : this.copyCursor;
    if (focused) this.copyCursor = cursor;
    return cursor;
  }

  private drawChrome(scene: Scene, frame: Frame, light: boolean): void {
    const render = (panel: Panel): Uint32Array[] => {
      try {
        return this.panels.rows(panel, light);
      } catch (error) {
        this.log(error);
        return [];
      }
    };
    frame.erase();
    this.panels.beginPass();
    for (const panel of scene.beside) render(panel).forEach((cells, row) => frame.put(panel.rect, row, cells));
    this.over = scene.over.map((panel) => ({ rect: panel.rect, rows: render(panel) }));
  }

  /** Hidden panes have no image, so their output draws nothing. */
  private watch(panes: PaneView[]): void {
    for (const [pane, image] of this.images) {
      if (panes.includes(pane)) continue;
      image.dispose();
      this.images.delete(pane);
    }
    for (const pane of panes) if (!this.images.has(pane)) this.images.set(pane, new PaneImage(pane, this.paneChanged));
  }
}
