import { ByteBuilder } from '../../panes/byte-builder';
import * as cell from '../../panes/cells';
import { Pen, type PenAbilities } from '../../panes/pen';
import { cellWidth, charProperties, hasAgreedWidth } from '../../panes/width';
import { LINE_CONTROLS } from '../../text/plain';
import { asciiStandIn } from './ascii';

export interface Abilities extends PenAbilities {
  unicode: boolean;
  synchronizedOutput: boolean;
}

const UNKNOWN = -1;
// Longer than any emoji. A terminal may spill a longer pile of marks over other rows.
const MAX_CLUSTER_CODE_POINTS = 16;
// They would reorder or break the whole row of the outer terminal.
const ROW_CONTROLS = new RegExp(`[${LINE_CONTROLS}]`, 'g');

function drawable(text: string): string {
  const safe = [...text.replace(ROW_CONTROLS, '')].slice(0, MAX_CLUSTER_CODE_POINTS).join('');
  // A mark with no base of its own would join the cell before, which may be a border.
  return safe === '' || cellWidth(charProperties(safe.codePointAt(0)!, 0)) === 0 ? ` ${safe}` : safe;
}

/** Builds the bytes for a terminal, and knows where they leave its cursor and its pen. */
export class Writer extends ByteBuilder {
  readonly pen: Pen;
  x = UNKNOWN;
  y = UNKNOWN;

  constructor(
    private readonly cols: number,
    private readonly abilities: Abilities,
  ) {
    super();
    this.pen = new Pen(abilities);
  }

  style(foreground: number, background: number): void {
    const { pen } = this;
    if (foreground !== pen.foreground || background !== pen.background)
      this.sequence(pen.change(foreground, background));
  }

  loseCursor(): void {
    this.x = this.y = UNKNOWN;
  }

  moveTo(x: number, y: number): void {
    if (y === this.y && x === this.x) return;
    if (y !== this.y) this.sequence(x === 0 ? `\x1b[${y + 1}H` : `\x1b[${y + 1};${x + 1}H`);
    else if (x === 0) this.sequence('\r');
    else if (x === this.x - 1) this.sequence('\b');
    else if (this.x === UNKNOWN || x < this.x) this.sequence(`\x1b[${x + 1}G`);
    else this.sequence(x === this.x + 1 ? '\x1b[C' : `\x1b[${x - this.x}C`);
    this.x = x;
    this.y = y;
  }

  /** Draws a cell at the cursor. Returns how many columns a terminal that has other widths may have drawn on. */
  glyph(content: number): number {
    const width = content >> cell.WIDTH_SHIFT;
    const code = content & (cell.CODE_POINT | cell.CLUSTER);
    if (code < 0x7f) this.codePoint(code < 0x20 ? 0x20 : code);
    else if (!this.abilities.unicode) this.sequence(asciiStandIn(cell.textOf(content), width));
    else if (hasAgreedWidth(code)) this.codePoint(code);
    else return this.disputed(drawable(cell.textOf(content)), width);
    this.x = this.x + width < this.cols ? this.x + width : UNKNOWN;
    return width;
  }

  private disputed(text: string, width: number): number {
    // A terminal that takes it for narrow would leave the old right half.
    if (width === 2) this.sequence('\x1b[2X');
    this.text(text);
    this.x = UNKNOWN;
    const codePoints = [...text].length;
    return codePoints > 1 ? codePoints * 2 : width;
  }
}
