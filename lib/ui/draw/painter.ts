import * as cell from '../../panes/cells';
import { EMPTY, NARROW, WIDE, WORDS } from '../../panes/cells';
import type { Size } from '../../protocol/program';
import type { Frame, Scroll } from './frame';
import { type Abilities, Writer } from './writer';

const SPACE = NARROW | 0x20;
const SHOWS_ON_A_SPACE = cell.INVERSE | cell.UNDERLINE | cell.STRIKE;
// A jump takes four bytes, so a shorter gap is cheaper to write again.
const SHORTEST_JUMP = 4;
// An erase and the jump after it take about this many.
const SHORTEST_ERASE = 10;
const SCROLL_COST = 24;
const MOUSE_MODES = {
  off: '\x1b[?1003l\x1b[?1002l\x1b[?1006l',
  drag: '\x1b[?1003l\x1b[?1002h\x1b[?1006h',
  motion: '\x1b[?1002h\x1b[?1003h\x1b[?1006h',
};

/** It looks like an erased cell. */
function isBlank(cells: Uint32Array, at: number): boolean {
  return (cells[at]! | 0x20) === SPACE && cells[at + 2] === 0 && (cells[at + 1]! & SHOWS_ON_A_SPACE) === 0;
}

function looksSame(one: Uint32Array, at: number, other: Uint32Array, otherAt: number): boolean {
  if (one[at] === other[otherAt] && one[at + 1] === other[otherAt + 1] && one[at + 2] === other[otherAt + 2])
    return true;
  return isBlank(one, at) && isBlank(other, otherAt);
}

/** Blanks the half of a wide character that an edge or a dialog has cut from its other half. */
function mendHalves(cells: Uint32Array, start: number, end: number): void {
  for (let at = start; at < end; at += WORDS) {
    const content = cells[at]!;
    if (content >= WIDE && at + WORDS < end && cells[at + WORDS] === 0) {
      at += WORDS;
      cells[at + 1] = cells[at - 2]!;
      cells[at + 2] = cells[at - 1]!;
    } else if (content >= WIDE || content < NARROW) {
      cells[at] = EMPTY;
    }
  }
}

/** Remembers what one terminal shows, and gives the bytes that turn it into a frame. Frames may be skipped. */
export class Painter {
  private readonly shown: Uint32Array;
  private readonly out: Writer;
  private readonly cols: number;
  private fresh = true;
  private cursorVisible: boolean | null = null;
  private cursorShape: number | null = null;
  private title: string | null = null;
  private mouse: Frame['mouse'] | null = null;

  constructor(
    { cols, rows }: Size,
    private readonly abilities: Abilities,
  ) {
    this.cols = cols;
    this.shown = new Uint32Array(cols * rows * WORDS);
    this.out = new Writer(cols, abilities);
    cell.eraseCells(this.shown, 0, this.shown.length);
  }

  /** Empty if nothing has changed. */
  paint(frame: Frame): Buffer {
    const { out } = this;
    if (this.fresh) frame.touched.fill(1);
    const rows = this.changedRows(frame);
    const large = rows.length > 1 || this.fresh;
    const synchronized = large && this.abilities.synchronizedOutput;
    if (synchronized) out.sequence('\x1b[?2026h');
    else if (large) this.showCursor(false);
    if (this.fresh) out.sequence('\x1b[m\x1b[2J');
    this.fresh = false;

    const scrolled = frame.scrolls.filter((scroll) => this.scrollIfCheaper(frame, scroll)).length > 0;
    for (const row of scrolled ? frame.touched.keys() : rows) this.paintRow(frame.cells, row);
    frame.scrolls.length = 0;
    frame.touched.fill(0);

    // No link stays open, for the next painter or the shell to inherit.
    if (out.pen.background & cell.DECORATED) out.style(0, 0);
    this.paintModes(frame);
    if (synchronized) out.sequence('\x1b[?2026l');
    return out.take();
  }

  private changedRows({ cells, touched }: Frame): number[] {
    const rows: number[] = [];
    const words = this.cols * WORDS;
    for (let row = touched.indexOf(1); row >= 0; row = touched.indexOf(1, row + 1)) {
      const end = (row + 1) * words;
      mendHalves(cells, row * words, end);
      let at = row * words;
      while (at < end && cells[at] === this.shown[at]) at++;
      if (at < end) rows.push(row);
    }
    return rows;
  }

  private paintModes({ cursor, title, mouse }: Frame): void {
    const { out } = this;
    // Placed even when hidden: an input method opens its window there.
    if (cursor) out.moveTo(cursor.x, cursor.y);
    if (cursor?.visible && cursor.shape !== this.cursorShape)
      out.sequence(`\x1b[${(this.cursorShape = cursor.shape)} q`);
    this.showCursor(cursor?.visible ?? false);
    if (mouse !== this.mouse) out.sequence(MOUSE_MODES[(this.mouse = mouse)]);
    if (title !== null && title !== this.title) {
      this.title = title;
      out.text(`\x1b]2;${this.abilities.unicode ? title : title.replace(/[^ -~]/gu, '-')}\x07`);
    }
  }

  private showCursor(visible: boolean): void {
    if (visible !== this.cursorVisible) this.out.sequence(visible ? '\x1b[?25h' : '\x1b[?25l');
    this.cursorVisible = visible;
  }

  private paintRow(cells: Uint32Array, y: number): void {
    const { shown, out, cols } = this;
    const start = y * cols * WORDS;
    // Up to this column the terminal may not show what `shown` says.
    let doubtful = 0;
    for (let x = 0; x < cols;) {
      const at = start + x * WORDS;
      if (x >= doubtful && looksSame(cells, at, shown, at)) {
        x += cells[at]! >= WIDE ? 2 : 1;
        continue;
      }
      this.reach(cells, start, x, y);
      const erased = isBlank(cells, at) ? this.erase(cells, start, x, doubtful) : 0;
      if (erased > 0) {
        x += erased;
        continue;
      }
      if (!isBlank(cells, at) || !this.penIsBlank()) out.style(cells[at + 1]!, cells[at + 2]!);
      doubtful = Math.max(doubtful, x + out.glyph(cells[at]!));
      x += cells[at]! >= WIDE ? 2 : 1;
    }
    shown.set(cells.subarray(start, start + cols * WORDS), start);
  }

  private penIsBlank(): boolean {
    return this.out.pen.background === 0 && (this.out.pen.foreground & SHOWS_ON_A_SPACE) === 0;
  }

  /** Brings the cursor to a cell, by writing the few before it again if that is shorter than a jump. */
  private reach(cells: Uint32Array, start: number, x: number, y: number): void {
    const { out } = this;
    if (out.y === y && out.x >= 0 && x - out.x < SHORTEST_JUMP) {
      for (
        let at = start + out.x * WORDS;
        out.x < x && cells[at]! >= NARROW && cells[at]! < NARROW + 0x7f;
        at += WORDS
      ) {
        const inPen = cells[at + 1] === out.pen.foreground && cells[at + 2] === out.pen.background;
        if (!inPen && !(isBlank(cells, at) && this.penIsBlank())) break;
        out.glyph(cells[at]!);
      }
    }
    out.moveTo(x, y);
  }

  /** Erases the blank cells from `x` on and returns their number, or 0 if spaces are shorter. */
  private erase(cells: Uint32Array, start: number, x: number, doubtful: number): number {
    let end = x;
    let stale = 0;
    for (; end < this.cols && isBlank(cells, start + end * WORDS); end++) {
      if (end < doubtful || !isBlank(this.shown, start + end * WORDS)) stale = end + 1 - x;
    }
    if (stale < (end === this.cols ? SHORTEST_JUMP : SHORTEST_ERASE)) return 0;
    if (!this.penIsBlank()) this.out.style(0, 0);
    this.out.sequence(end === this.cols ? '\x1b[K' : `\x1b[${stale}X`);
    return end - x;
  }

  /** A terminal scrolls whole rows, so whatever lies beside the pane must be drawn again. It often still pays. */
  private scrollIfCheaper({ cells }: Frame, { top, bottom, lines }: Scroll): boolean {
    const { shown, out } = this;
    const words = this.cols * WORDS;
    const [start, end, shift] = [top * words, bottom * words, lines * words];
    let saved = 0;
    for (let at = start; at < end; at += WORDS) {
      const from = at + shift;
      if (!looksSame(cells, at, shown, at)) saved++;
      if (from >= start && from < end ? looksSame(cells, at, shown, from) : isBlank(cells, at)) continue;
      // Scattered cells cost a jump and a style each.
      saved -= cells[at]! > NARROW + 0x7f ? SHORTEST_ERASE : 1;
    }
    if (saved < SCROLL_COST) return false;
    out.style(0, 0);
    // Deleting and inserting lines works in every terminal, and sends nothing to its scrollback.
    out.sequence(`\x1b[${top + 1};${bottom}r\x1b[${top + 1}H\x1b[${Math.abs(lines)}${lines > 0 ? 'M' : 'L'}\x1b[r`);
    out.loseCursor();
    if (lines > 0) shown.copyWithin(start, start + shift, end);
    else shown.copyWithin(start - shift, start, end + shift);
    cell.eraseCells(shown, lines > 0 ? end - shift : start, lines > 0 ? end : start - shift);
    return true;
  }
}
