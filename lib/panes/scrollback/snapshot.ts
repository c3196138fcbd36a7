import { setTimeout as delay } from 'node:timers/promises';
import { ByteBuilder } from '../byte-builder';
import { CLUSTER, CODE_POINT, currentEra, decoratedBackground, decorationOf, textOf, WORDS } from '../cells';
import { Pen } from '../pen';
import type { Rows } from './scrollback';

// Under a millisecond of work, with a rest after it, so that saving never holds up a key.
const ROWS_AT_A_TIME = 200;
const NOT_OF_A_SNAPSHOT = /(\x1b\[[\d;:]*m|\x1b\]8;;[ -~]*\x1b\\|\r\n)|[\x00-\x1f\x7f-\x9f]/g;

// A link that is left open is printed again on each row. Each cell pays for this much of that, so that the snapshot
// stays in proportion to its text.
const REPEATED_LINK_BYTES_PER_CELL = 4;
const FREE_REPEATED_LINK_BYTES = 64 << 10;

/** Turns rows into text, SGR and links. Each row begins and ends in the plain style. */
class RowPrinter extends ByteBuilder {
  readonly pen = new Pen({ colours: 'true', decorations: true });
  private readonly printedLinks = new Set<string>();
  private linkAllowance = FREE_REPEATED_LINK_BYTES;
  private openLink: string | null = null;

  row(cells: Uint32Array): void {
    this.linkAllowance += (cells.length / WORDS) * REPEATED_LINK_BYTES_PER_CELL;
    let foreground = 0;
    let background = 0;
    for (let at = 0; at < cells.length; at += WORDS) {
      const content = cells[at]!;
      if (cells[at + 1] !== foreground || cells[at + 2] !== background) {
        foreground = cells[at + 1]!;
        background = cells[at + 2]!;
        this.style(foreground, background);
      }
      if (content & CLUSTER) this.text(textOf(content));
      else if (content !== 0) this.codePoint(content & CODE_POINT || 0x20);
    }
    this.style(0, 0);
  }

  private style(foreground: number, background: number): void {
    const decoration = decorationOf(background);
    const link = decoration?.link ?? null;
    const dropsLink = decoration && link !== null && link !== this.openLink && !this.payFor(link);
    const printed = dropsLink ? decoratedBackground(background, { ...decoration, link: null }) : background;
    this.openLink = dropsLink ? null : link;
    this.sequence(this.pen.change(foreground, printed));
  }

  private payFor(link: string): boolean {
    const price = this.printedLinks.has(link) ? link.length : 0;
    if (price > this.linkAllowance) return false;
    this.linkAllowance -= price;
    this.printedLinks.add(link);
    return true;
  }
}

/** What prints those rows again, at any width. A row that the next continues has no line break, nor has row `last`. */
export async function printedRows(rows: Rows, first: number, end: number, last: number): Promise<string> {
  const printer = new RowPrinter();
  let text = '';
  for (let row = first; row < end;) {
    const era = currentEra();
    for (const sliceEnd = Math.min(end, row + ROWS_AT_A_TIME); row < sliceEnd; row++) {
      printer.row(rows.cells(row));
      if (row < last && !rows.continues(row + 1)) printer.sequence('\r\n');
    }
    text += printer.take().toString();
    await delay(1);
    if (currentEra() !== era) printer.pen.forget();
  }
  return text;
}

/** A snapshot comes from a file, so whatever else is in it is dropped. */
export function safeSnapshot(text: string): string {
  return text.replace(NOT_OF_A_SNAPSHOT, '$1');
}
