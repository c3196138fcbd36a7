import { Scope } from '../../lifetime/scope';
import { BOLD, currentEra, DIM, WORDS } from '../../panes/cells';
import type { Rect } from '../../panes/layout/geometry';
import type { PaneView } from '../../panes/pane-view';
import type { Cursor, Frame } from './frame';

const NO_CELLS = new Uint32Array(0);

function fade(cells: Uint32Array): Uint32Array {
  const faded = cells.slice();
  for (let at = 0; at < faded.length; at += WORDS) {
    // Terminals disagree on what bold and dim make together.
    faded[at + 1]! &= ~BOLD;
    faded[at + 2]! |= DIM;
  }
  return faded;
}

export type PaneListener = (pane: PaneView, what: 'cells' | 'title') => void;

/** The last whole picture of a pane that is on screen. While its program is in the middle of a frame, this is shown. */
export class PaneImage {
  /** The pane's cell in the top left corner: not 0 only where the pane is larger than its place in this terminal. */
  readonly origin = { x: 0, y: 0 };
  private readonly scope = new Scope();
  private readonly cursor: Cursor = { x: 0, y: 0, shape: 0, visible: false };
  private rows: Uint32Array[] = [];
  private stamps: number[] = [];
  /** The stamp of each row of the rectangle, as the frame has it. */
  private drawn: (number | undefined)[] = [];
  private era = currentEra();
  private revision = -1;

  constructor(
    readonly pane: PaneView,
    changed: PaneListener,
  ) {
    this.scope.defer(pane.changed.listen(() => changed(pane, 'cells')));
    this.scope.defer(pane.titled.listen(() => changed(pane, 'title')));
    // One read may end a frame and begin the next.
    this.scope.defer(pane.beginningFrame.listen(() => this.capture()));
  }

  dispose(): void {
    this.scope.close();
  }

  /** Draws the rows that have changed, or `all`, and returns the cursor if it is inside. */
  draw(frame: Frame, rect: Rect, all: boolean, faded = false): Cursor | null {
    if (this.era !== currentEra()) this.forget();
    if (!this.pane.midFrame && this.revision !== this.pane.revision) this.capture();
    const { origin, cursor } = this;
    const x = Math.max(0, cursor.x + 1 - rect.cols);
    const y = Math.max(0, cursor.y + 1 - rect.rows);
    if (all || x !== origin.x) this.drawn = [];
    origin.x = x;
    origin.y = y;
    this.hintScroll(frame, rect);
    for (let row = 0; row < rect.rows; row++) {
      const stamp = this.stamps[y + row] ?? 0;
      if (stamp === this.drawn[row]) continue;
      const own = this.rows[y + row] ?? NO_CELLS;
      const cells = faded ? fade(own) : own;
      frame.put(rect, row, x === 0 ? cells : cells.subarray(x * WORDS));
      this.drawn[row] = stamp;
    }
    if (rect.cols === 0 || rect.rows === 0) return null;
    return { x: rect.x + cursor.x - x, y: rect.y + cursor.y - y, shape: cursor.shape, visible: cursor.visible };
  }

  private forget(): void {
    this.era = currentEra();
    this.rows = [];
    this.stamps = [];
    this.revision = -1;
  }

  private capture(): void {
    const { screen } = this.pane;
    if (this.rows.length !== screen.rows || this.rows[0]?.length !== screen.cols * WORDS) {
      const words = screen.cols * WORDS;
      const cells = new Uint32Array(words * screen.rows);
      this.rows = Array.from({ length: screen.rows }, (_, row) => cells.subarray(row * words, (row + 1) * words));
      this.stamps = [];
      this.drawn = [];
    }
    for (let row = 0; row < screen.rows; row++) {
      const stamp = screen.rowStamp(row);
      if (stamp !== this.stamps[row]) screen.readRow(row, this.rows[row]!);
      this.stamps[row] = stamp;
    }
    this.cursor.x = screen.cursorX;
    this.cursor.y = screen.cursorY;
    this.cursor.shape = screen.modes.cursorShape;
    this.cursor.visible = screen.modes.cursorVisible && this.pane.pid !== null;
    this.revision = this.pane.revision;
  }

  private hintScroll(frame: Frame, rect: Rect): void {
    const { drawn, stamps, origin } = this;
    for (let first = 0; first < drawn.length; first++) {
      const stamp = stamps[origin.y + first];
      const was = stamp === undefined || stamp === drawn[first] ? -1 : drawn.indexOf(stamp);
      if (was < 0) continue;
      const lines = was - first;
      const last = drawn.findLastIndex((old, row) => old === stamps[origin.y + row - lines] && row - lines < rect.rows);
      frame.scrolls.push({
        top: rect.y + Math.min(first, was),
        bottom: rect.y + Math.max(last, last - lines) + 1,
        lines,
      });
      return;
    }
  }
}
