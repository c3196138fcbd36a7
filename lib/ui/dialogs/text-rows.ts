import { glyphsOf, widthOf } from '../../panes/width';
import { plainText } from '../../text/plain';

// How far from the cursor a text is laid out, so that a pasted megabyte costs nothing.
const REACH = 10_000;

/** One row of a text on screen. */
interface TextRow {
  /** Where it starts and ends in the text. */
  start: number;
  end: number;
}

export const shownText = (text: string): string => plainText(text).replaceAll('\t', ' ');

/** A word that does not fit goes to the next row whole, unless it is longer than a row. */
function rowsOfLine(line: string, offset: number, width: number): TextRow[] {
  const rows: TextRow[] = [];
  let [start, end, used] = [0, 0, 0];
  for (const character of line) {
    const columns = widthOf(shownText(character));
    if (used + columns > width && end > start) {
      const afterSpace = line.lastIndexOf(' ', end - 1) + 1;
      const fitsBelow = afterSpace > start && widthOf(shownText(line.slice(afterSpace, end))) + columns <= width;
      const cut = fitsBelow ? afterSpace : end;
      rows.push({ start: offset + start, end: offset + cut });
      start = cut;
      used = widthOf(shownText(line.slice(start, end)));
    }
    end += character.length;
    used += columns;
  }
  return [...rows, { start: offset + start, end: offset + end }];
}

/** The rows around the cursor, and which of them has it. */
export function rowsAround(text: string, cursor: number, width: number): { rows: TextRow[]; current: number } {
  // It moves in whole steps, so that the rows stay as they are while one types.
  let offset = Math.max(0, (Math.floor(cursor / REACH) - 1) * REACH);
  const rows: TextRow[] = [];
  for (const line of text.slice(offset, cursor + REACH).split('\n')) {
    rows.push(...rowsOfLine(line, offset, width));
    offset += line.length + 1;
  }
  return { rows, current: rows.findLastIndex(({ start }) => start <= cursor) };
}

/** The place in that row which is nearest to a column. */
export function placeIn(text: string, { start, end }: TextRow, column: number): number {
  const isWrapped = end < text.length && text[end] !== '\n';
  let place = start;
  let left = column;
  // The end of a wrapped row is the start of the next.
  for (const glyph of glyphsOf(text.slice(start, end)).slice(0, isWrapped ? -1 : undefined)) {
    if ((left -= glyph.width) < 0) break;
    place += glyph.text.length;
  }
  return place;
}
