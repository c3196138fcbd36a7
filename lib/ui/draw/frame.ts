import { eraseCells, WORDS } from '../../panes/cells';
import type { Rect } from '../../panes/layout/geometry';
import type { Size } from '../../protocol/program';

export interface Cursor {
  x: number;
  y: number;
  /** As in DECSCUSR. */
  shape: number;
  visible: boolean;
}

/** The rows from `top` up to `bottom` have moved up by `lines`, in some of their columns. */
export interface Scroll {
  top: number;
  bottom: number;
  lines: number;
}

/** All that a terminal should show. It is kept from one paint to the next, with a mark on each row that was touched. */
export class Frame {
  readonly cols: number;
  readonly rows: number;
  readonly cells: Uint32Array;
  readonly touched: Uint8Array;
  /** Hints for the painter, which checks whether they pay. */
  scrolls: Scroll[] = [];
  cursor: Cursor | null = null;
  title: string | null = null;
  mouse: 'off' | 'drag' | 'motion' = 'off';

  constructor({ cols, rows }: Size) {
    this.cols = cols;
    this.rows = rows;
    this.cells = new Uint32Array(cols * rows * WORDS);
    this.touched = new Uint8Array(rows);
    this.erase();
  }

  erase(): void {
    eraseCells(this.cells, 0, this.cells.length);
    this.touched.fill(1);
  }

  /** Sets one row of a rectangle. What is too long is cut, so nothing can be drawn outside it. */
  put(rect: Rect, row: number, cells: Uint32Array): void {
    const y = rect.y + row;
    const room = Math.min(rect.cols, this.cols - rect.x) * WORDS;
    if (row >= rect.rows || y < 0 || y >= this.rows || rect.x < 0 || room <= 0) return;
    const start = (y * this.cols + rect.x) * WORDS;
    this.cells.set(cells.length > room ? cells.subarray(0, room) : cells, start);
    eraseCells(this.cells, start + cells.length, start + room);
    this.touched[y] = 1;
  }
}
