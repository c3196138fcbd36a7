import { EMPTY, NARROW, textOf, WORDS } from '../cells';
import type { Rows } from './scrollback';

const SPACE = NARROW | 0x20;

/** The text of the cells from one column up to another. */
export function cellsText(cells: Uint32Array, from = 0, to = Infinity): string {
  let text = '';
  for (let at = from * WORDS; at < Math.min(to * WORDS, cells.length); at += WORDS) text += textOf(cells[at]!);
  return text;
}

function isBlank(cells: Uint32Array): boolean {
  for (let at = 0; at < cells.length; at += WORDS) {
    const content = cells[at]!;
    if (content !== EMPTY && content !== SPACE && textOf(content).trim() !== '') return false;
  }
  return true;
}

/** The number of rows without the blank ones at the end. */
export function usedRows(rows: Rows, among = rows.length): number {
  let end = among;
  while (end > 0 && isBlank(rows.cells(end - 1))) end--;
  return end;
}

/** One line for each row. */
export function rowsText(rows: Rows, first: number, end: number): string {
  const lines: string[] = [];
  for (let row = first; row < end; row++) lines.push(cellsText(rows.cells(row)).trimEnd());
  return lines.join('\n');
}
