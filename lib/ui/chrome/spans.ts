import { glyphsOf, widthOf } from '../../panes/width';
import { plainText } from '../../text/plain';
import type { Role } from './theme';

/** Text with one look. It is never markup. */
export type Span = readonly [text: string, role?: Role, link?: string];

export interface Line {
  spans: Span[];
  selected?: boolean;
  /** The column at which its selection begins. */
  selectedFrom?: number;
}

const TAB_WIDTH = 4;

export function line(...spans: Span[]): Line {
  return { spans };
}

export function spansWidth(spans: Span[]): number {
  return spans.reduce((sum, [text]) => sum + widthOf(text), 0);
}

function firstColumns(text: string, width: number): string {
  let left = width;
  // No glyph that anyone types is longer, and a title of megabytes costs nothing.
  return glyphsOf(text.slice(0, width * 16))
    .filter((glyph) => (left -= glyph.width) >= 0)
    .map((glyph) => glyph.text)
    .join('');
}

/** Cut with an ellipsis if they are too wide. */
export function clip(spans: Span[], width: number): Span[] {
  if (spansWidth(spans) <= width) return spans;
  const kept: Span[] = [];
  let left = width - 1;
  for (const [text, role] of left < 0 ? [] : spans) {
    if (widthOf(text) > left) return [...kept, [`${firstColumns(text, left)}…`, role]];
    kept.push([text, role]);
    left -= widthOf(text);
  }
  return kept;
}

/** `left` and `right` at the two ends of `width`. Where there is no room for both, `left` is cut. */
export function spread(left: Span[], right: Span[], width: number, [filler, role]: Span = [' ']): Span[] {
  const end = clip(right, width);
  const room = width - spansWidth(end);
  const start = clip(left, end.length > 0 && filler === ' ' ? room - 1 : room);
  return [...start, [filler.repeat(Math.max(0, room - spansWidth(start))), role], ...end];
}

function wrapLine(text: string, width: number): string[] {
  const rows: string[] = [];
  let row = '';
  let used = 0;
  for (const glyph of glyphsOf(text)) {
    if (used + glyph.width > width && used > 0) {
      const cut = glyph.text === ' ' ? row.length : row.lastIndexOf(' ') + 1 || row.length;
      rows.push(row.slice(0, cut));
      row = row.slice(cut);
      used = widthOf(row);
      if (glyph.text === ' ') continue;
    }
    row += glyph.text;
    used += glyph.width;
  }
  return [...rows, row];
}

/** Any text as plain rows of at most `width`, broken at spaces where there are any. */
export function wrap(text: string, width: number): string[] {
  return plainText(text)
    .replaceAll('\t', ' '.repeat(TAB_WIDTH))
    .split('\n')
    .flatMap((each) => wrapLine(each, Math.max(width, 2)));
}

export function paragraph(text: string, width: number, role?: Role): Line[] {
  return wrap(text, width).map((row) => line([row, role]));
}

export type Hint = readonly [key: string, does: string];

/** As many whole hints as fit. The last one is kept longest, since it is the way out or the way to the rest. */
export function hintSpans(hints: Hint[], width: number): Span[] {
  const shown = hints.filter(([key]) => key !== '');
  const spans = (): Span[] =>
    shown.flatMap(([key, does]): Span[] => [
      [` ${key}`, 'key'],
      [` ${does} `, 'muted'],
    ]);
  while (shown.length > 0 && spansWidth(spans()) > width) shown.splice(Math.max(0, shown.length - 2), 1);
  return spans();
}
