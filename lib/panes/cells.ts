// A cell is three words of a Uint32Array: content, foreground, background. The bits are laid out as xterm's are, so
// that a row of a pane reaches a frame by one copy.
export const WORDS = 3;

export const CODE_POINT = 0x1fffff;
/** The cell holds several code points, and `CODE_POINT` is its id in `clusters`. */
export const CLUSTER = 0x200000;
export const WIDTH_SHIFT = 22;
export const NARROW = 1 << WIDTH_SHIFT;
export const WIDE = 2 << WIDTH_SHIFT;
/** Nothing was ever written here. The right half of a wide character is 0. */
export const EMPTY = NARROW;

export const COLOUR = 0x3ffffff;
export const COLOUR_MODE = 0x3000000;
export const ANSI = 0x1000000;
export const INDEXED = 0x2000000;
export const RGB = 0x3000000;

// Flags of the foreground word.
export const INVERSE = 0x4000000;
export const BOLD = 0x8000000;
export const UNDERLINE = 0x10000000;
export const BLINK = 0x20000000;
export const INVISIBLE = 0x40000000;
export const STRIKE = 0x80000000;

// Flags of the background word.
export const ITALIC = 0x4000000;
export const DIM = 0x8000000;
/** `COLOUR` is the cell's id in `decorations`, which has the background colour. */
export const DECORATED = 0x10000000;
export const OVERLINE = 0x40000000;

export interface Decoration {
  background: number;
  /** As in `SGR 4:n`. */
  underline: number;
  underlineColour: number;
  link: string | null;
}

// Far more than any one frame holds, and a few megabytes at most.
const FORGET_ABOVE_ENTRIES = 100_000;
// A longer key counts as several entries.
const KEY_LENGTH_PER_ENTRY = 256;

/** Numbers for what does not fit in a cell. Only frames keep them, and only while `era` stays the same. */
class Interned<Value> {
  private readonly ids = new Map<string, number>();
  private values: Value[] = [];
  size = 0;

  id(key: string, value: Value): number {
    const known = this.ids.get(key);
    if (known !== undefined) return known;
    const id = this.values.push(value) - 1;
    this.ids.set(key, id);
    this.size += Math.ceil(key.length / KEY_LENGTH_PER_ENTRY);
    return id;
  }

  get(id: number): Value {
    return this.values[id]!;
  }

  clear(): void {
    this.ids.clear();
    this.values = [];
    this.size = 0;
  }
}

const clusters = new Interned<string>();
const decorations = new Interned<Decoration>();
/** So that the key of a decoration is short, however long its link is. */
const links = new Interned<string>();
let era = 0;

/** Call before reading cells. Those read in an earlier era are void. */
export function currentEra(): number {
  if (clusters.size + decorations.size + links.size > FORGET_ABOVE_ENTRIES) {
    clusters.clear();
    decorations.clear();
    links.clear();
    era++;
  }
  return era;
}

export function clusterContent(text: string, width: number): number {
  return clusters.id(text, text) | CLUSTER | (width << WIDTH_SHIFT);
}

/** The first word of a cell with this text. */
export function contentWord(text: string, wide: boolean): number {
  if (text === '') return 0;
  const code = text.codePointAt(0)!;
  if (text.length > (code > 0xffff ? 2 : 1)) return clusterContent(text, wide ? 2 : 1);
  return code | (wide ? WIDE : NARROW);
}

export function decoratedBackground(flags: number, decoration: Decoration): number {
  const { background, underline, underlineColour, link } = decoration;
  const linkId = link === null ? '' : links.id(link, link);
  const id = decorations.id(`${background};${underline};${underlineColour};${linkId}`, decoration);
  return (flags & ~COLOUR) | DECORATED | id;
}

export function decorationOf(background: number): Decoration | null {
  return background & DECORATED ? decorations.get(background & COLOUR) : null;
}

/** A space for an empty cell, and nothing for the right half of a wide one. */
export function textOf(content: number): string {
  if (content & CLUSTER) return clusters.get(content & CODE_POINT);
  if (content === 0) return '';
  return String.fromCodePoint(content & CODE_POINT || 0x20);
}

export function eraseCells(cells: Uint32Array, start: number, end: number): void {
  for (let at = start; at < end; at += WORDS) {
    cells[at] = EMPTY;
    cells[at + 1] = 0;
    cells[at + 2] = 0;
  }
}
