import { setTimeout as delay } from 'node:timers/promises';
import { ByteBuilder } from '../byte-builder';
import { CLUSTER, CODE_POINT, currentEra, textOf, WORDS } from '../cells';
import { Pen } from '../pen';
import type { Rows } from './scrollback';
import { usedRows } from './text';

// Under a millisecond of work, with a rest after it, so that saving never holds up a key.
const ROWS_AT_A_TIME = 200;
const NOT_OF_A_SNAPSHOT = /(\x1b\[[\d;:]*m|\x1b\]8;;[ -~]*\x1b\\|\r\n)|[\x00-\x1f\x7f-\x9f]/g;

function addRows(out: ByteBuilder, pen: Pen, rows: Rows, first: number, end: number, last: number): void {
  for (let row = first; row < end; row++) {
    const cells = rows.cells(row);
    for (let at = 0; at < cells.length; at += WORDS) {
      const content = cells[at]!;
      if (cells[at + 1] !== pen.foreground || cells[at + 2] !== pen.background)
        out.sequence(pen.change(cells[at + 1]!, cells[at + 2]!));
      if (content & CLUSTER) out.text(textOf(content));
      else if (content !== 0) out.codePoint(content & CODE_POINT || 0x20);
    }
    out.sequence(pen.change(0, 0));
    if (row < last && !rows.continues(row + 1)) out.sequence('\r\n');
  }
}

/** What prints the last rows again, at any width: text, SGR and links, with wrapped rows joined. */
export async function snapshotOf(rows: Rows, maxRows: number): Promise<string> {
  const out = new ByteBuilder();
  const end = usedRows(rows);
  const pen = new Pen({ colours: 'true', decorations: true });
  let snapshot = '';
  for (let first = Math.max(0, end - maxRows); first < end; first += ROWS_AT_A_TIME) {
    addRows(out, pen, rows, first, Math.min(end, first + ROWS_AT_A_TIME), end - 1);
    snapshot += out.take().toString();
    const era = currentEra();
    await delay(1);
    if (currentEra() !== era) pen.forget();
  }
  return snapshot;
}

/** A snapshot comes from a file, so whatever else is in it is dropped. */
export function safeSnapshot(text: string): string {
  return text.replace(NOT_OF_A_SNAPSHOT, '$1');
}
