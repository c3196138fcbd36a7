import { ANSI, BOLD, COLOUR, DIM, INDEXED, INVERSE, ITALIC, RGB } from '../cells';
import type { Attributes, Params } from './internals';

const BRIGHT = 8;

/** Applies an SGR of colours, bold, dim, italic and inverse. For any other it changes nothing, and returns false. */
export function applyCommonStyle({ params, length }: Params, pen: Attributes): boolean {
  let { fg, bg } = pen;
  for (let at = 0; at < length; at++) {
    const code = params[at]!;
    if (code === 0 && pen.extended._ext === 0) fg = bg = 0;
    else if (code >= 30 && code <= 37) fg = (fg & ~COLOUR) | ANSI | (code - 30);
    else if (code >= 40 && code <= 47) bg = (bg & ~COLOUR) | ANSI | (code - 40);
    else if (code >= 90 && code <= 97) fg = (fg & ~COLOUR) | ANSI | BRIGHT | (code - 90);
    else if (code === 39) fg &= ~COLOUR;
    else if (code === 49) bg &= ~COLOUR;
    else if (code === 1) fg |= BOLD;
    else if (code === 2) bg |= DIM;
    else if (code === 3) bg |= ITALIC;
    else if (code === 23) bg &= ~ITALIC;
    else if (code === 7) fg |= INVERSE;
    else if (code === 27) fg &= ~INVERSE;
    else if (code === 22) {
      fg &= ~BOLD;
      bg &= ~DIM;
    } else if (code === 38 || code === 48) {
      const isIndexed = params[at + 1] === 5 && at + 2 < length;
      if (!isIndexed && !(params[at + 1] === 2 && at + 4 < length)) return false;
      const first = params[at + 2]! & 0xff;
      const colour = isIndexed
        ? INDEXED | first
        : RGB | (first << 16) | ((params[at + 3]! & 0xff) << 8) | (params[at + 4]! & 0xff);
      if (code === 38) fg = (fg & ~COLOUR) | colour;
      else bg = (bg & ~COLOUR) | colour;
      at += isIndexed ? 2 : 4;
    } else return false;
  }
  pen.fg = fg;
  pen.bg = bg;
  return true;
}
