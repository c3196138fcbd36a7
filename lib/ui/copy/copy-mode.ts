import { WORDS } from '../../panes/cells';
import type { Rows } from '../../panes/scrollback/scrollback';
import { cellsText } from '../../panes/scrollback/text';
import type { PaneView } from '../../panes/pane-view';
import { compare, logicalLine, nextRange, type Place, type Range, rangesIn, rangeText } from './text-grid';

export const WORD = /[\p{L}\p{M}\p{N}_]+|[^\s\p{L}\p{M}\p{N}_]+/gu;
export const BIG_WORD = /\S+/g;
// A double click takes a path or an address whole.
const CLICKED_WORD = /[^\s"'`()[\]{}<>,;|│]+/g;

/** A pane's scrollback and screen, held still, with a cursor, a selection and a search. */
export class CopyMode {
  /** The pane's own, under any that a search has brought from the conversation. */
  rows: Rows;
  readonly cols: number;
  cursor: Place;
  top: number;
  height: number;
  selection: { anchor: Place; unit: 'cell' | 'line' | 'block' } | null = null;
  search: { pattern: RegExp; step: 1 | -1 } | null = null;
  private readonly paneRows: Rows;

  /** One that the mouse began ends by itself, at the bottom or after a copy. */
  constructor(
    pane: PaneView,
    readonly byMouse: boolean,
  ) {
    const { screen } = pane;
    this.paneRows = screen.freeze();
    this.rows = this.paneRows;
    this.cols = screen.cols;
    this.height = screen.rows;
    this.top = this.lowestTop;
    this.cursor = { row: this.top + screen.cursorY, col: screen.cursorX };
  }

  get lowestTop(): number {
    return Math.max(0, this.rows.length - this.height);
  }

  /** How far back the view is, of how far it can go. */
  get position(): string {
    return `${Math.max(0, this.lowestTop - this.top)}/${this.lowestTop}`;
  }

  /** Replaces what stands above the pane's rows. The view stays on what it shows, unless that is replaced. */
  putAbove(above: Rows): void {
    const oldCount = this.rows.length - this.paneRows.length;
    const moved = (row: number): number => Math.max(row, oldCount) - oldCount + above.length;
    const isAbove = (row: number): boolean => row < above.length;
    this.rows = {
      length: above.length + this.paneRows.length,
      cells: (row) => (isAbove(row) ? above.cells(row) : this.paneRows.cells(row - above.length)),
      continues: (row) => (isAbove(row) ? above.continues(row) : this.paneRows.continues(row - above.length)),
    };
    if (this.selection) this.selection.anchor = { ...this.selection.anchor, row: moved(this.selection.anchor.row) };
    this.top = moved(this.top);
    this.cursor = { ...this.cursor, row: moved(this.cursor.row) };
  }

  /** The selection in order. For a block, its corners. */
  get selected(): Range | null {
    if (!this.selection) return null;
    const { anchor, unit } = this.selection;
    const [start, end] = compare(anchor, this.cursor) <= 0 ? [anchor, this.cursor] : [this.cursor, anchor];
    if (unit === 'cell') return { start, end };
    if (unit === 'block') {
      return {
        start: { row: start.row, col: Math.min(start.col, end.col) },
        end: { row: end.row, col: Math.max(start.col, end.col) },
      };
    }
    return {
      start: { row: logicalLine(this.rows, start.row).first, col: 0 },
      end: { row: logicalLine(this.rows, end.row).end - 1, col: this.cols - 1 },
    };
  }

  selectedText(): string | null {
    const range = this.selected;
    if (!range || this.selection?.unit !== 'block') return range && rangeText(this.rows, range);
    const { start, end } = range;
    const row = (_: unknown, index: number): string =>
      cellsText(this.rows.cells(start.row + index), start.col, end.col + 1).trimEnd();
    return Array.from({ length: end.row - start.row + 1 }, row).join('\n');
  }

  /** The view follows. */
  moveTo({ row, col }: Place): void {
    const place = {
      row: Math.max(0, Math.min(row, this.rows.length - 1)),
      col: Math.max(0, Math.min(col, this.cols - 1)),
    };
    if (this.rows.cells(place.row)[place.col * WORDS] === 0 && place.col > 0) place.col--;
    this.cursor = place;
    this.top = Math.min(Math.max(this.top, place.row + 1 - this.height), place.row);
  }

  /** The cursor keeps its place on the screen. */
  scroll(lines: number): void {
    const top = Math.max(0, Math.min(this.top + lines, this.lowestTop));
    const row = this.cursor.row + top - this.top;
    this.top = top;
    this.moveTo({ ...this.cursor, row });
  }

  select(unit: 'cell' | 'line' | 'block'): void {
    this.selection = this.selection?.unit === unit ? null : { anchor: this.selection?.anchor ?? this.cursor, unit };
  }

  selectWord(): void {
    const { cursor } = this;
    const word = rangesIn(logicalLine(this.rows, cursor.row), CLICKED_WORD).find(
      ({ start, end }) => compare(start, cursor) <= 0 && compare(cursor, end) <= 0,
    );
    this.selection = { anchor: word?.start ?? cursor, unit: 'cell' };
    this.cursor = word?.end ?? cursor;
  }

  /** False if there is no match that way. */
  jump(pattern: RegExp, step: 1 | -1, edge: keyof Range = 'start', from = this.cursor): boolean {
    const found = nextRange(this.rows, from, pattern, step, edge);
    if (found) this.moveTo(found[edge]);
    return found !== null;
  }

  /** Goes round at the ends. False if there is no match at all. */
  findNext(reverse: boolean): boolean {
    if (!this.search) return false;
    const { pattern } = this.search;
    const step = reverse === this.search.step > 0 ? -1 : 1;
    const otherEnd = step > 0 ? { row: 0, col: -1 } : { row: this.rows.length - 1, col: this.cols };
    const top = this.top;
    if (!this.jump(pattern, step) && !this.jump(pattern, step, 'start', otherEnd)) return false;
    if (this.top !== top) this.top = Math.max(0, Math.min(this.cursor.row - (this.height >> 1), this.lowestTop));
    return true;
  }
}
