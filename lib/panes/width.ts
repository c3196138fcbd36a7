import { eastAsianWidth } from 'get-east-asian-width';

// What a code point does to the cell before it.
const Kind = { narrow: 1, wide: 2, mark: 3, narrowEmoji: 4, wideEmoji: 5, skinTone: 6, flagHalf: 7 } as const;
// What the cell before is waiting for.
const After = { text: 0, emoji: 1, joiner: 2, flagHalf: 3 } as const;

const JOINER = 0x200d;
const EMOJI_STYLE = 0xfe0f;
const kinds = new Uint8Array(0x20000);

function classify(code: number): number {
  const character = String.fromCodePoint(code);
  if (code >= 0x1f1e6 && code <= 0x1f1ff) return Kind.flagHalf;
  if (code >= 0x1f3fb && code <= 0x1f3ff) return Kind.skinTone;
  // The two ranges are the vowels and final consonants of decomposed Hangul.
  if (/[\p{Mn}\p{Me}\p{Cf}\u1160-\u11ff\ud7b0-\ud7ff]/u.test(character)) return Kind.mark;
  const wide = eastAsianWidth(code) === 2;
  if (/\p{Extended_Pictographic}/u.test(character)) return wide ? Kind.wideEmoji : Kind.narrowEmoji;
  return wide ? Kind.wide : Kind.narrow;
}

function kindOf(code: number): number {
  return code < kinds.length ? (kinds[code] ||= classify(code)) : classify(code);
}

function pack(after: number, width: number, joins: boolean): number {
  return (after << 3) | (width << 1) | (joins ? 1 : 0);
}

export const NARROW_TEXT = pack(After.text, 1, false);
export const WIDE_TEXT = pack(After.text, 2, false);
const KEYCAP_BASE = pack(After.emoji, 1, false);

export const joinsCell = (properties: number): boolean => (properties & 1) === 1;
export const cellWidth = (properties: number): number => (properties >> 1) & 3;

/**
 * The width of the cell that a code point ends up in, and whether that is the cell before, packed as xterm wants it.
 * `preceding` is the result for the code point before, or 0.
 */
export function charProperties(code: number, preceding: number): number {
  if (code < 0x7f) return (code >= 0x30 && code <= 0x39) || code === 0x23 || code === 0x2a ? KEYCAP_BASE : NARROW_TEXT;
  const kind = kindOf(code);
  if (kind === Kind.narrow) return NARROW_TEXT;
  if (kind === Kind.wide) return WIDE_TEXT;
  const after = preceding >> 3;
  const width = cellWidth(preceding);
  switch (kind) {
    case Kind.mark:
      if (after !== After.emoji) return pack(After.text, width, true);
      return pack(code === JOINER ? After.joiner : After.emoji, code === EMOJI_STYLE ? 2 : width, true);
    case Kind.skinTone:
      return pack(After.emoji, 2, after === After.emoji);
    case Kind.flagHalf:
      return after === After.flagHalf ? pack(After.text, 2, true) : pack(After.flagHalf, 1, false);
    default:
      if (after === After.joiner) return pack(After.emoji, 2, true);
      return pack(After.emoji, kind === Kind.wideEmoji ? 2 : 1, false);
  }
}

/** As xterm takes a table of widths. */
export const WIDTHS = {
  version: 'nsq',
  charProperties,
  wcwidth: (code: number) => cellWidth(charProperties(code, 0)) as 0 | 1 | 2,
};

// Latin, Greek and Cyrillic; punctuation; box drawing; Braille; kana and their punctuation; Han; Hangul; full width.
const AGREED_RANGES = [
  [0xa0, 0xac],
  [0xae, 0x2ff],
  [0x370, 0x482],
  [0x2010, 0x2027],
  [0x2500, 0x259f],
  [0x2800, 0x28ff],
  [0x3000, 0x3029],
  [0x3041, 0x3096],
  [0x30a1, 0x30fe],
  [0x4e00, 0x9fa5],
  [0xac00, 0xd7a3],
  [0xff01, 0xff60],
] as const;
const agreed = new Uint8Array(0x10000);
for (const [first, last] of AGREED_RANGES) agreed.fill(1, first, last + 1);

/** Whether terminals agree on the width of this code point, so that the cursor is known to be after it. */
export function hasAgreedWidth(code: number): boolean {
  return code < agreed.length && agreed[code] === 1;
}

interface Glyph {
  text: string;
  width: number;
}

/** Text as the cells that a pane would give it. */
export function glyphsOf(text: string): Glyph[] {
  const glyphs: Glyph[] = [];
  let properties = 0;
  for (const character of text) {
    properties = charProperties(character.codePointAt(0)!, properties);
    const width = cellWidth(properties);
    if (width > 0) glyphs.push({ text: joinsCell(properties) ? glyphs.pop()!.text + character : character, width });
  }
  return glyphs;
}

export function widthOf(text: string): number {
  return /^[ -~\u2500-\u259f]*$/.test(text) ? text.length : glyphsOf(text).reduce((sum, glyph) => sum + glyph.width, 0);
}
