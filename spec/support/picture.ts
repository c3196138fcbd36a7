import type { IBufferCell, Terminal } from '@xterm/headless';
import { paletteRgb } from '../../lib/panes/colours';

const CELL = { width: 9, height: 19, baseline: 14, fontSize: 15 };
const MARGIN = 12;
const THEMES = {
  dark: {
    text: '#d8dee9',
    ground: '#14161b',
    ansi: '282c34 e06c75 98c379 e5c07b 61afef c678dd 56b6c2 abb2bf 5c6370 ef7a85 a9d88a f0cc8c 7cc0ff d68fee 6bcad6 ffffff',
  },
  light: {
    text: '#24292f',
    ground: '#ffffff',
    ansi: '24292f cf222e 116329 7d4e00 0969da 8250df 1b7c83 6e7781 57606a a40e26 1a7f37 633c01 218bff a475f9 3192aa 8c959f',
  },
};
// Fonts leave gaps between box characters, so their arms are drawn: left, right, up, down.
const ARMS = {
  '─': 'lr',
  '━': 'lr',
  '│': 'ud',
  '┌': 'rd',
  '╭': 'rd',
  '┐': 'ld',
  '╮': 'ld',
  '└': 'ru',
  '╰': 'ru',
  '┘': 'lu',
  '╯': 'lu',
  '├': 'rud',
  '┤': 'lud',
  '┬': 'lrd',
  '┴': 'lru',
  '┼': 'lrud',
};
const BLOCKS = {
  '█': 15,
  '▌': 5,
  '▐': 10,
  '▀': 3,
  '▄': 12,
  '▘': 1,
  '▝': 2,
  '▖': 4,
  '▗': 8,
  '▛': 7,
  '▜': 11,
  '▙': 13,
  '▟': 14,
};

const hex = (rgb: number) => `#${rgb.toString(16).padStart(6, '0')}`;
const escaped = (text: string) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

function lookOf(cell: IBufferCell, theme: typeof THEMES.dark) {
  const colour = (isRgb: boolean, value: number, otherwise: string) =>
    value < 0
      ? otherwise
      : isRgb
        ? hex(value)
        : value < 16
          ? `#${theme.ansi.split(' ')[value]}`
          : hex(paletteRgb(value));
  const pair = [
    colour(cell.isFgRGB(), cell.getFgColor(), theme.text),
    colour(cell.isBgRGB(), cell.getBgColor(), theme.ground),
  ];
  const [ink, ground] = cell.isInverse() ? pair.reverse() : pair;
  const font = `${cell.isBold() ? ' font-weight="bold"' : ''}${cell.isItalic() ? ' font-style="italic"' : ''}${cell.isDim() ? ' opacity=".6"' : ''}`;
  return { ink, ground, font, underlined: Boolean(cell.isUnderline()) };
}

function shapeOf(character: string, x: number, y: number, ink: string): string | null {
  const [halfWidth, halfHeight] = [CELL.width / 2, CELL.height / 2];
  if (character in BLOCKS) {
    const quarter = (index: number) =>
      `M${x + (index % 2) * halfWidth} ${y + (index >> 1) * halfHeight}h${halfWidth}v${halfHeight}h-${halfWidth}z`;
    return `<path fill="${ink}" d="${[0, 1, 2, 3]
      .filter((index) => BLOCKS[character] & (1 << index))
      .map(quarter)
      .join('')}"/>`;
  }
  if (!(character in ARMS)) return null;
  const arms = { l: `h-${halfWidth}`, r: `h${halfWidth}`, u: `v-${halfHeight}`, d: `v${halfHeight}` };
  const path = [...ARMS[character]].map((arm) => `M${x + halfWidth} ${y + halfHeight}${arms[arm]}`).join('');
  return `<path stroke="${ink}" stroke-linecap="square"${character === '━' ? ' stroke-width="3"' : ''} d="${path}"/>`;
}

/** A terminal's screen as an SVG picture. */
export function picture(terminal: Terminal, themeName: keyof typeof THEMES = 'dark'): string {
  const theme = THEMES[themeName];
  const buffer = terminal.buffer.active;
  const [grounds, marks]: string[][] = [[], []];
  for (let row = 0; row < terminal.rows; row++) {
    const y = row * CELL.height;
    const runs = [];
    for (let col = 0; col < terminal.cols; col++) {
      const cell = buffer.getLine(buffer.baseY + row).getCell(col);
      const look = lookOf(cell, theme);
      if (JSON.stringify(runs.at(-1)?.look) !== JSON.stringify(look)) runs.push({ look, col, cells: [] });
      runs.at(-1).cells.push(cell.isInvisible() ? '' : cell.getChars().trim());
    }
    for (const { look, col, cells } of runs) {
      const [x, width] = [col * CELL.width, cells.length * CELL.width];
      if (look.ground !== theme.ground)
        grounds.push(`<rect x="${x}" y="${y}" width="${width}" height="${CELL.height}" fill="${look.ground}"/>`);
      if (look.underlined)
        marks.push(`<path stroke="${look.ink}" opacity=".5" d="M${x} ${y + CELL.height - 1.5}h${width}"/>`);
      // A word at a time, so that no font's own advance can shift a column far.
      let word = { text: '', x };
      [...cells, ''].forEach((text, index) => {
        const left = x + index * CELL.width;
        if (/^[!-~]$/.test(text))
          return void (word = word.text ? { ...word, text: word.text + text } : { text, x: left });
        const shape = shapeOf(text, left, y, look.ink);
        if (shape) marks.push(shape);
        for (const each of [word, { text: shape ? '' : text, x: left }]) {
          if (each.text)
            marks.push(
              `<text x="${each.x}" y="${y + CELL.baseline}" fill="${look.ink}"${look.font}>${escaped(each.text)}</text>`,
            );
        }
        word = { text: '', x };
      });
    }
  }
  const [width, height] = [terminal.cols * CELL.width + 2 * MARGIN, terminal.rows * CELL.height + 2 * MARGIN];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">`,
    `<rect width="100%" height="100%" rx="8" fill="${theme.ground}"/>`,
    `<g transform="translate(${MARGIN} ${MARGIN})" font-family="DejaVu Sans Mono, Menlo, monospace" font-size="${CELL.fontSize}">`,
    `<g shape-rendering="crispEdges">${grounds.join('')}</g>`,
    marks.join(''),
    '</g></svg>\n',
  ].join('\n');
}
