// xterm clears a line's `_cacheValid` at every change, for a cache of text that nsq never reads. So nsq keeps a mark
// there that holds until xterm next changes the line. A mark above zero is the line's stamp. Any other mark, negated,
// is the number of cells beyond which the line is blank.
import type { Line } from './internals';

let lastStamp = 0;

const hasExtent = (line: Line): boolean => line._cacheValid && line._cache <= 0;

/** A number that no other content of any line has had. */
export function stampOf(line: Line): number {
  if (!line._cacheValid || hasExtent(line)) {
    line._cacheValid = true;
    line._cache = ++lastStamp;
  }
  return line._cache;
}

/** All cells from this one on are blank. It spares a line that scrolls away the search for its end. */
export function extentOf(line: Line): number {
  return hasExtent(line) ? 0 - line._cache : line.length;
}

export function markErased(line: Line, isBlank: boolean): void {
  line._cacheValid = isBlank;
  line._cache = 0;
}

/** nsq has written to cells before that one. */
export function markWritten(line: Line, end: number): void {
  if (hasExtent(line)) line._cache = Math.min(line._cache, 0 - end);
  else line._cacheValid = false;
}
