import { textOf, WORDS } from '../cells';
import type { Rows } from './scrollback';

/** The text of the cells from one column up to another. */
export function cellsText(cells: Uint32Array, from = 0, to = Infinity): string {
  let text = '';
  for (let at = from * WORDS; at < Math.min(to * WORDS, cells.length); at += WORDS) text += textOf(cells[at]!);
  return text;
}

/** The number of rows without the blank ones at the end. */
export function usedRows(rows: Rows): number {
  let end = rows.length;
  while (end > 0 && cellsText(rows.cells(end - 1)).trim() === '') end--;
  return end;
}

/** One line for each row. */
export function rowsText(rows: Rows, first: number, end: number): string {
  const lines: string[] = [];
  for (let row = first; row < end; row++) lines.push(cellsText(rows.cells(row)).trimEnd());
  return lines.join('\n');
}
