// The list of files and the diff: side by side on a wide screen, and one above the other on a narrow one.
import { widthOf } from '../../panes/width';
import type { Size } from '../../protocol/program';
import { plainLine } from '../../text/plain';
import { type Line, line, type Span, spansWidth, spread } from '../chrome/spans';
import { Scroller } from '../dialogs/dialog';
import type { DiffView } from './diff-view';
import type { PatchFile } from './patch-rows';
import { sizeSpans } from './row-text';

const LEAST_COLS_SIDE_BY_SIDE = 120;
const LIST_COLS = 40;
const LIST_SHARE_OF_ROWS = 0.2;

/** The end of a path says the most. */
function endOf(path: string, width: number): string {
  if (widthOf(path) <= width) return path;
  const characters = [...path].slice(-Math.max(1, width));
  while (characters.length > 1 && widthOf(characters.join('')) >= width) characters.shift();
  return `…${characters.join('')}`;
}

function fileSpans(file: PatchFile, view: DiffView, width: number): Span[] {
  const isCurrent = file === view.row?.file;
  const isSeen = view.isSeen(file);
  const size = sizeSpans(file.change);
  const name = endOf(plainLine(file.change.path), width - spansWidth(size) - 4);
  const marks: Span[] = [
    [isCurrent ? '›' : ' ', 'key'],
    [isSeen ? '✓ ' : '  ', 'good'],
  ];
  const role = isSeen ? 'muted' : 'plain';
  return spread([...marks, [name, isCurrent ? 'key' : role]], size, width);
}

export class ReviewLayout {
  private readonly list = new Scroller();
  /** Where the diff began, as last drawn. */
  private diffAt = { x: 0, y: 0 };

  lines(view: DiffView, { cols, rows }: Size): Line[] {
    const current = view.row ? view.files.indexOf(view.row.file) : 0;
    if (cols < LEAST_COLS_SIDE_BY_SIDE) {
      const listed = this.list.around(view.files, current, Math.max(1, Math.floor(rows * LIST_SHARE_OF_ROWS)));
      this.diffAt = { x: 0, y: listed.length + 1 };
      const list = listed.map((file) => line(...fileSpans(file, view, cols)));
      const rule = line(
        ...spread([], [[` file ${current + 1} of ${view.files.length}`, 'muted']], cols, ['═', 'border']),
      );
      return [...list, rule, ...view.lines({ cols, rows: rows - this.diffAt.y })];
    }
    const listed = this.list.around(view.files, current, rows);
    this.diffAt = { x: LIST_COLS + 2, y: 0 };
    const diff = view.lines({ cols: cols - this.diffAt.x, rows });
    return Array.from({ length: rows }, (_, index) => {
      const file = listed[index];
      const left: Span[] = file ? fileSpans(file, view, LIST_COLS) : [[' '.repeat(LIST_COLS)]];
      const { spans = [], selected } = diff[index] ?? {};
      return { spans: [...left, [' │', 'border'], ...spans], selected, selectedFrom: this.diffAt.x };
    });
  }

  click(view: DiffView, row: number, column: number): void {
    if (column >= this.diffAt.x && row >= this.diffAt.y) return view.point(row - this.diffAt.y, false);
    const isOnList = row >= 0 && row !== this.diffAt.y - 1;
    const file = view.files[this.list.top + row];
    if (isOnList && file) view.goToFile(file);
  }

  drag(view: DiffView, row: number, column: number): void {
    if (column >= this.diffAt.x) view.point(row - this.diffAt.y, true);
  }
}
