import { EMPTY, textOf, WORDS } from '../cells';
import { Pen } from '../pen';
import type { Rows } from './history';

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

/** What prints these rows again, at any width: text and SGR, with wrapped rows joined. */
export function rowsAsOutput(rows: Rows, first: number, end: number): string {
  const pen = new Pen({ colours: 'true', decorations: true });
  const parts: string[] = [];
  for (let row = first; row < end; row++) {
    if (row > first && !rows.continues(row)) parts.push(pen.change(0, 0), '\r\n');
    const cells = rows.cells(row);
    let codes: number[] = [];
    const flush = (next: string): void => {
      parts.push(String.fromCharCode.apply(null, codes), next);
      codes = [];
    };
    for (let at = 0; at < cells.length; at += WORDS) {
      const style = pen.change(cells[at + 1]!, cells[at + 2]!);
      if (style) flush(style);
      const code = cells[at]! - EMPTY;
      if (code >= 0 && code <= 0xffff) codes.push(code || 0x20);
      else flush(textOf(cells[at]!));
    }
    flush('');
  }
  return parts.join('') + pen.change(0, 0);
}
