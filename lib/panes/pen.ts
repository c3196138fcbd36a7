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
  [cell.BOLD, 1, 22],
  [cell.DIM >>> BACKGROUND_SHIFT, 2, 22],
  [cell.ITALIC >>> BACKGROUND_SHIFT, 3, 23],
  [cell.BLINK, 5, 25],
  [cell.INVERSE, 7, 27],
  [cell.INVISIBLE, 8, 28],
  [cell.STRIKE, 9, 29],
  [cell.OVERLINE >>> BACKGROUND_SHIFT, 53, 55],
] as const;
const INTENSITY = cell.BOLD | (cell.DIM >>> BACKGROUND_SHIFT);
const MAX_REMEMBERED = 4096;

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

function codesBetween(from: Omit<Style, 'moves'>, to: Style): string[] {
  const codes = new Set<string>();
  let flags = from.flags;
  for (const [flag, , off] of FLAG_CODES) {
    if (!(flags & flag & ~to.flags)) continue;
    codes.add(`${off}`);
    flags &= ~(flag & INTENSITY ? INTENSITY : flag);
  }
  for (const [flag, on] of FLAG_CODES) if (to.flags & flag & ~flags) codes.add(`${on}`);
  if (to.underline !== from.underline) codes.add(['24', '4'][to.underline] ?? `4:${to.underline}`);
  if (to.underlineColour !== from.underlineColour) codes.add(colourCode(50, to.underlineColour));
  if (to.foreground !== from.foreground) codes.add(colourCode(30, to.foreground));
  if (to.background !== from.background) codes.add(colourCode(40, to.background));
  return [...codes];
}

function sequenceBetween(from: Style, to: Style): string {
  const link = from.link === to.link ? '' : `\x1b]8;;${to.link ?? ''}\x1b\\`;
  const changed = codesBetween(from, to).join(';');
  if (!changed) return link;
  const fromPlain = codesBetween(PLAIN, to);
  const afresh = fromPlain.length > 0 ? `0;${fromPlain.join(';')}` : '';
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

  private forget(): void {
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
