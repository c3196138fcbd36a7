import { textOf, WORDS } from '../../panes/cells';
import type { Rows } from '../../panes/scrollback/scrollback';
import { cellsText } from '../../panes/scrollback/text';
import { matchesIn, withinTimeLimit } from '../../text/search';

export interface Place {
  row: number;
  col: number;
}

/** Both ends are in it. */
export interface Range {
  start: Place;
  end: Place;
}

/** Rows that wrapped, as the one text that they were. */
interface LogicalLine {
  first: number;
  end: number;
  text: string;
  /** The cell of each UTF-16 unit of `text`. */
  places: Place[];
}

// A longer line is taken in pieces, so that a megabyte on one line cannot stall the drawing.
const MAX_LOGICAL_ROWS = 256;
// The time limit of a search holds for this many, so that it does not depend on the length of the scrollback.
const LINES_AT_A_TIME = 200;

export function compare(one: Place, other: Place): number {
  return one.row - other.row || one.col - other.col;
}

function joinsAbove(rows: Rows, row: number): boolean {
  return row % MAX_LOGICAL_ROWS !== 0 && rows.continues(row);
}

export function logicalLine(rows: Rows, row: number): LogicalLine {
  let [first, end] = [row, row + 1];
  while (joinsAbove(rows, first)) first--;
  while (end < rows.length && joinsAbove(rows, end)) end++;
  let text = '';
  const places: Place[] = [];
  for (let at = first; at < end; at++) {
    const cells = rows.cells(at);
    for (let col = 0; col * WORDS < cells.length; col++) {
      text += textOf(cells[col * WORDS]!);
      while (places.length < text.length) places.push({ row: at, col });
    }
  }
  return { first, end, text, places };
}

/** Where a global pattern matches in a line. */
export function rangesIn({ text, places }: LogicalLine, pattern: RegExp): Range[] {
  return matchesIn(text.trimEnd(), pattern).map(({ index, length }) => ({
    start: places[index]!,
    end: places[index + length - 1]!,
  }));
}

/** The nearest match that has its `edge` after `from`, or before it if `step` is -1. */
export function nextRange(
  rows: Rows,
  from: Place,
  pattern: RegExp,
  step: 1 | -1,
  edge: keyof Range = 'start',
): Range | null {
  let { row } = from;
  const isInside = (): boolean => row >= 0 && row < rows.length;
  const searchOn = (): Range | null => {
    for (let searched = 0; searched < LINES_AT_A_TIME && isInside(); searched++) {
      const line = logicalLine(rows, row);
      const beyond = rangesIn(line, pattern).filter((range) => compare(range[edge], from) * step > 0);
      if (beyond.length > 0) return beyond.at(step > 0 ? 0 : -1)!;
      row = step > 0 ? line.end : line.first - 1;
    }
    return null;
  };
  let found: Range | null = null;
  while (!found && isInside()) found = withinTimeLimit(searchOn);
  return found;
}

/** The text of a range, with wrapped rows as one line. */
export function rangeText(rows: Rows, { start, end }: Range): string {
  const parts: string[] = [];
  for (let row = start.row; row <= end.row; row++) {
    const text = cellsText(
      rows.cells(row),
      row === start.row ? start.col : 0,
      row === end.row ? end.col + 1 : Infinity,
    );
    if (row < end.row && rows.continues(row + 1)) parts.push(text);
    else parts.push(text.trimEnd(), row < end.row ? '\n' : '');
  }
  return parts.join('');
}
