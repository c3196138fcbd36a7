import xterm, { type Terminal } from '@xterm/headless';
import { WIDTHS } from '../../lib/panes/width';
import type { Rect } from '../../lib/panes/layout/geometry';

/** An xterm as its makers ship it, but for today's character widths. */
export function bareTerminal(cols: number, rows: number): Terminal {
  const terminal = new xterm.Terminal({
    cols,
    rows,
    scrollback: 0,
    allowProposedApi: true,
    logLevel: 'off',
    vtExtensions: { kittyKeyboard: true },
  });
  // xterm may forget the target of a link that is still on screen.
  terminal['_core']._oscLinkService._removeMarkerFromLink = () => {};
  return withWidths(terminal);
}

function withWidths(terminal: Terminal): Terminal {
  terminal.unicode.register(WIDTHS);
  terminal.unicode.activeVersion = WIDTHS.version;
  return terminal;
}

export function writeNow(terminal: Terminal, data: string | Uint8Array): void {
  terminal['_core'].writeSync(data);
}

export function screenLines(terminal: Terminal): string[] {
  const buffer = terminal.buffer.active;
  return Array.from({ length: terminal.rows }, (_, row) =>
    buffer
      .getLine(buffer.baseY + row)
      .translateToString(true)
      .trimEnd(),
  );
}

const FLAGS = ['Bold', 'Dim', 'Italic', 'Blink', 'Inverse', 'Invisible', 'Strikethrough', 'Overline'];

function describeCell(terminal: Terminal, cell, text: string): string {
  const underlined = cell.fg & 0x10000000;
  const { _ext: bits, _urlId: link } = cell.hasExtendedAttrs() ? cell.extended : { _ext: 0, _urlId: 0 };
  const colour = (bits & 0x3ffffff) === 0x3ffffff ? 0 : bits & 0x3ffffff;
  const behind = [
    cell.isBgDefault() ? '' : `bg ${cell.getBgColorMode()}:${cell.getBgColor()}`,
    underlined ? `underline ${(bits >> 26) & 7 || 1}:${colour}` : '',
    link ? `link ${terminal['_core']._oscLinkService.getLinkData(link)?.uri}` : '',
  ].filter(Boolean);
  const flags = FLAGS.filter((flag) => cell[`is${flag}`]());
  // A plain space looks the same whatever its ink.
  if (text === ' ' && behind.length === 0 && !flags.some((flag) => /Inverse|Strike|Overline/.test(flag))) return ' ';
  const ink = cell.isFgDefault() ? [] : [`fg ${cell.getFgColorMode()}:${cell.getFgColor()}`];
  return [text, ...ink, ...behind, ...flags].join(' ');
}

/** Each cell of a rectangle as it looks: its text, colours, attributes and link. */
export function looks(
  terminal: Terminal,
  { x, y, cols, rows }: Rect = { x: 0, y: 0, cols: terminal.cols, rows: terminal.rows },
) {
  const buffer = terminal.buffer.active;
  return Array.from({ length: rows }, (_, row) => {
    const line = buffer.getLine(buffer.baseY + y + row);
    const cells: string[] = [];
    for (let col = x; col < x + cols; col++) {
      const cell = line.getCell(col);
      const next = col + 1 < x + cols ? line.getCell(col + 1) : null;
      const whole = cell.getWidth() === 2 && next?.getWidth() === 0 && next.getChars() === '';
      // Half a wide character shows nothing, and a mark with no base stands on a space.
      const text = whole || cell.getWidth() === 1 ? cell.getChars().replace(/^(?=[\p{Mn}\p{Cf}]|$)/u, ' ') : ' ';
      cells.push(describeCell(terminal, cell, text));
      if (whole) cells.push(`right half of ${col++ - x}`);
    }
    return cells.join('|');
  });
}

/** Takes two results of `looks`, and names the first cell in which they differ. */
export function expectSameLooks(actual: string[], expected: string[]): void {
  const row = expected.findIndex((line, index) => line !== actual[index]);
  if (row < 0) return;
  const [got, wanted] = [actual[row].split('|'), expected[row].split('|')];
  const at = wanted.findIndex((cell, index) => cell !== got[index]);
  const around = (cells: string[]) => JSON.stringify(cells.slice(Math.max(0, at - 1), at + 2));
  throw new Error(`Row ${row}, near column ${at}: ${around(got)} should be ${around(wanted)}`);
}
