import { ANSI, eraseCells, INVERSE, WIDE, WORDS } from '../../panes/cells';
import type { Rect } from '../../panes/layout/geometry';
import { withinTimeLimit } from '../../text/search';
import type { Cursor, Frame } from '../draw/frame';
import type { CopyMode } from './copy-mode';
import { compare, logicalLine, type Range, rangesIn } from './text-grid';

// Inverse, so that they show without colours too.
const MATCH = ANSI | 3 | INVERSE;
const CURRENT_MATCH = ANSI | 5 | INVERSE;
const STEADY_BLOCK = 2;

function visibleMatches(copy: CopyMode, end: number): Range[] {
  const matches: Range[] = [];
  for (let row = copy.top; copy.search && row < end;) {
    const line = logicalLine(copy.rows, row);
    for (const range of rangesIn(line, copy.search.pattern))
      if (range.end.row >= copy.top && range.start.row < end) matches.push(range);
    row = line.end;
  }
  return matches;
}

/** A search that is too slow to draw is dropped. */
function matchesToDraw(copy: CopyMode, end: number): Range[] {
  try {
    return copy.search ? withinTimeLimit(() => visibleMatches(copy, end)) : [];
  } catch {
    copy.search = null;
    return [];
  }
}

function highlight(cells: Uint32Array, row: number, { start, end }: Range, block: boolean, foreground: number): void {
  if (row < start.row || row > end.row) return;
  const first = block || row === start.row ? start.col * WORDS : 0;
  let last = block || row === end.row ? end.col * WORDS : cells.length;
  if (cells[last]! >= WIDE) last += WORDS;
  for (let at = first; at <= last && at < cells.length; at += WORDS) {
    cells[at + 1] = foreground;
    cells[at + 2] = 0;
  }
}

export function drawCopyMode(copy: CopyMode, frame: Frame, rect: Rect): Cursor {
  if (copy.height !== Math.max(1, rect.rows)) {
    copy.height = Math.max(1, rect.rows);
    copy.scroll(0);
  }
  const { top, cursor, selected } = copy;
  const end = Math.min(top + rect.rows, copy.rows.length);
  const matches = matchesToDraw(copy, end);
  const left = Math.max(0, cursor.col + 1 - rect.cols);
  const cells = new Uint32Array(copy.cols * WORDS);
  for (let row = top; row < top + rect.rows; row++) {
    eraseCells(cells, 0, cells.length);
    if (row < end) cells.set(copy.rows.cells(row).subarray(0, cells.length));
    for (const match of matches)
      highlight(cells, row, match, false, compare(match.start, cursor) === 0 ? CURRENT_MATCH : MATCH);
    if (selected) highlight(cells, row, selected, copy.selection?.unit === 'block', INVERSE);
    frame.put(rect, row - top, cells.subarray(left * WORDS));
  }
  return { x: rect.x + cursor.col - left, y: rect.y + cursor.row - top, shape: STEADY_BLOCK, visible: true };
}
