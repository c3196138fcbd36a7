import * as cell from './cells';
import { type ColourDepth, reduceColour } from './colours';

export interface PenAbilities {
  colours: ColourDepth;
  /** Links, and underlines with a style or a colour. */
  decorations: boolean;
}

// The flags of both words as one number: the background's are shifted down.
const BACKGROUND_SHIFT = 8;
const FLAG_CODES = [
  { flag: cell.BOLD, on: 1, off: 22 },
  { flag: cell.DIM >>> BACKGROUND_SHIFT, on: 2, off: 22 },
  { flag: cell.ITALIC >>> BACKGROUND_SHIFT, on: 3, off: 23 },
  { flag: cell.BLINK, on: 5, off: 25 },
  { flag: cell.INVERSE, on: 7, off: 27 },
  { flag: cell.INVISIBLE, on: 8, off: 28 },
  { flag: cell.STRIKE, on: 9, off: 29 },
  { flag: cell.OVERLINE >>> BACKGROUND_SHIFT, on: 53, off: 55 },
] as const;
const INTENSITY = cell.BOLD | (cell.DIM >>> BACKGROUND_SHIFT);
// Room for every pair of the 256 colours that real output has, in about a megabyte.
const MAX_REMEMBERED = 16_384;

interface Style {
  flags: number;
  foreground: number;
  background: number;
  underline: number;
  underlineColour: number;
  link: string | null;
  /** The sequence that leads from this style to each other one that has followed it. */
  moves: Map<Style, string>;
}

const PLAIN = { flags: 0, foreground: 0, background: 0, underline: 0, underlineColour: 0, link: null };

function colourCode(base: 30 | 40 | 50, colour: number): string {
  const mode = colour & cell.COLOUR_MODE;
  const index = colour & 255;
  if (mode === 0) return `${base + 9}`;
  if (base === 50)
    return mode === cell.RGB ? `58:2::${(colour >> 16) & 255}:${(colour >> 8) & 255}:${index}` : `58:5:${index}`;
  if (mode === cell.ANSI) return `${index < 8 ? base + index : base + 52 + index}`;
  return mode === cell.RGB
    ? `${base + 8};2;${(colour >> 16) & 255};${(colour >> 8) & 255};${index}`
    : `${base + 8};5;${index}`;
}

/** Each code with a semicolon before it. */
function codesBetween(from: Omit<Style, 'moves'>, to: Style): string {
  let codes = '';
  let { flags } = from;
  for (let index = 0; flags & ~to.flags && index < FLAG_CODES.length; index++) {
    const { flag, off } = FLAG_CODES[index]!;
    if (!(flags & flag & ~to.flags)) continue;
    codes += `;${off}`;
    flags &= ~(flag & INTENSITY ? INTENSITY : flag);
  }
  if (to.flags & ~flags) for (const { flag, on } of FLAG_CODES) if (to.flags & flag & ~flags) codes += `;${on}`;
  if (to.underline !== from.underline) codes += [';24', ';4'][to.underline] ?? `;4:${to.underline}`;
  if (to.underlineColour !== from.underlineColour) codes += `;${colourCode(50, to.underlineColour)}`;
  if (to.foreground !== from.foreground) codes += `;${colourCode(30, to.foreground)}`;
  if (to.background !== from.background) codes += `;${colourCode(40, to.background)}`;
  return codes;
}

function sequenceBetween(from: Style, to: Style): string {
  const link = from.link === to.link ? '' : `\x1b]8;;${to.link ?? ''}\x1b\\`;
  const changed = codesBetween(from, to).slice(1);
  if (!changed) return link;
  const fromPlain = codesBetween(PLAIN, to);
  const afresh = fromPlain && `0${fromPlain}`;
  return `${link}\x1b[${afresh.length <= changed.length ? afresh : changed}m`;
}

/** Follows a terminal's current style, and gives the shortest sequence that changes it to a cell's. */
export class Pen {
  foreground = 0;
  background = 0;
  private style: Style = { ...PLAIN, moves: new Map() };
  private readonly styles = new Map<number, Map<number, Style>>();
  private remembered = 0;

  constructor(private readonly abilities: PenAbilities) {}

  /** Takes a cell's two style words. */
  change(foreground: number, background: number): string {
    if (foreground === this.foreground && background === this.background) return '';
    if (this.remembered > MAX_REMEMBERED) this.forget();
    const next = this.styleOf(foreground, background);
    let sequence = this.style.moves.get(next);
    if (sequence === undefined) {
      this.style.moves.set(next, (sequence = sequenceBetween(this.style, next)));
      this.remembered++;
    }
    this.style = next;
    this.foreground = foreground;
    this.background = background;
    return sequence;
  }

  /** Drops the styles that it has worked out. Needed when the era of cells changes. */
  forget(): void {
    this.styles.clear();
    this.style.moves.clear();
    this.remembered = 0;
  }

  private styleOf(foreground: number, background: number): Style {
    let byForeground = this.styles.get(background | 0);
    if (!byForeground) this.styles.set(background | 0, (byForeground = new Map<number, Style>()));
    let style = byForeground.get(foreground | 0);
    if (!style) byForeground.set(foreground | 0, (style = this.decode(foreground, background)));
    return style;
  }

  private decode(foreground: number, background: number): Style {
    const { colours, decorations } = this.abilities;
    const decoration = cell.decorationOf(background);
    const shown = decorations ? decoration : null;
    const underlined = (foreground & cell.UNDERLINE) !== 0;
    return {
      flags: (foreground & ~cell.COLOUR) | ((background & ~cell.COLOUR) >>> BACKGROUND_SHIFT),
      foreground: reduceColour(foreground & cell.COLOUR, colours),
      background: reduceColour(decoration?.background ?? background & cell.COLOUR, colours),
      underline: underlined ? shown?.underline || 1 : 0,
      underlineColour: underlined ? reduceColour(shown?.underlineColour ?? 0, colours) : 0,
      link: shown?.link ?? null,
      moves: new Map(),
    };
  }
}
