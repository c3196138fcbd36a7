// One row of a diff as lines on screen: its numbers, its text wrapped, and the words that changed marked.
import { diffArrays } from 'diff';
import { glyphsOf } from '../../panes/width';
import type { FileChange } from '../../protocol/turns';
import { plainText } from '../../text/plain';
import { type Span, spread } from '../chrome/spans';
import type { Role } from '../chrome/theme';
import type { Row } from './patch-rows';

// The rest of a minified line would fill the screen.
const MAX_LINES_PER_ROW = 10;
const MAX_CHARS_PER_ROW = 4000;
// Two lines that differ in more words than this, or in most of their text, are better read whole.
const MAX_CHANGED_WORDS = 60;
const LEAST_COMMON_SHARE = 0.35;
const WORD = /[\p{L}\p{M}\p{N}_]+|\s+|./gsu;

const ROLES: Partial<Record<Row['kind'], Role>> = { added: 'good', removed: 'bad', hunk: 'accent', note: 'muted' };
const KIND_LABELS = { added: 'new ', deleted: 'deleted ', modified: '', renamed: '' };

export function sizeSpans({
  added,
  removed,
  binary,
}: Pick<FileChange, 'added' | 'removed'> & { binary?: boolean }): Span[] {
  if (binary) return [['binary', 'muted']];
  return [
    [`+${added}`, 'good'],
    [` -${removed}`, 'bad'],
  ];
}

export function fileTitle(change: FileChange, isSeen: boolean, width: number): Span[] {
  const { path, oldPath, kind } = change;
  const name = oldPath === null ? path : `${oldPath} → ${path}`;
  const facts: Span[] = [[` ${isSeen ? 'seen ' : ''}${KIND_LABELS[kind]}`, 'muted'], ...sizeSpans(change)];
  return spread(
    [
      ['── ', 'border'],
      [`${name} `, isSeen ? 'muted' : 'strong'],
    ],
    facts,
    width,
    ['─', 'border'],
  );
}

/** A carriage return shows only where it may be what changed. */
function shownText({ kind, text, partner }: Row): string {
  const body = kind === 'hunk' || kind === 'note' ? text : text.slice(1);
  const ending = partner && !partner.text.endsWith('\r') ? '␍' : '';
  return plainText(body.slice(0, MAX_CHARS_PER_ROW).replace(/\r$/, ending)).replaceAll('\t', '    ');
}

function withChangedWords(row: Row, text: string): Span[] {
  const role = ROLES[row.kind];
  if (!row.partner) return [[text, role]];
  const isAdded = row.kind === 'added';
  const [own, other] = [text.match(WORD) ?? [], shownText(row.partner).match(WORD) ?? []];
  const parts = diffArrays(isAdded ? other : own, isAdded ? own : other, { maxEditLength: MAX_CHANGED_WORDS }) ?? [];
  const inkOf = (words: string[]): number => words.join('').replace(/\s/g, '').length;
  const common = inkOf(parts.flatMap(({ added, removed, value }) => (added || removed ? [] : value)));
  if (parts.length === 0 || common < LEAST_COMMON_SHARE * Math.min(inkOf(own), inkOf(other))) return [[text, role]];
  return parts
    .filter(({ added, removed }) => (isAdded ? !removed : !added))
    .map(({ added, removed, value }): Span => {
      if (added) return [value.join(''), 'addedWord'];
      return [value.join(''), removed ? 'removedWord' : role];
    });
}

function withMatches(text: string, role: Role | undefined, search: RegExp): Span[] {
  // The pattern is one group, so every second piece is a match.
  return text.split(search).map((piece, index) => [piece, index % 2 === 1 ? 'alarm' : role]);
}

function wrapSpans(spans: Span[], width: number): Span[][] {
  const lines: Span[][] = [[]];
  let used = 0;
  for (const [text, role] of spans) {
    let piece = '';
    for (const glyph of glyphsOf(text)) {
      if (used + glyph.width > width) {
        lines.at(-1)?.push([piece, role]);
        lines.push([]);
        [piece, used] = ['', 0];
      }
      piece += glyph.text;
      used += glyph.width;
    }
    lines.at(-1)?.push([piece, role]);
  }
  return lines;
}

function gutter({ kind, oldLine, newLine }: Row, digits: number): Span[] {
  const hasOld = kind === 'same' || kind === 'removed';
  const hasNew = kind === 'same' || kind === 'added';
  const numbers = [hasOld ? oldLine : '', hasNew ? newLine : ''].map((number) => `${number}`.padStart(digits));
  const mark = hasOld === hasNew ? ' ' : { added: '+', removed: '-' }[hasNew ? 'added' : 'removed'];
  return [
    [`${numbers.join(' ')} `, 'muted'],
    [mark, ROLES[kind]],
  ];
}

export function gutterWidth({ file }: Row): number {
  const { oldLine = 0, newLine = 0 } = file.rows.at(-1) ?? {};
  return 2 * Math.max(3, `${Math.max(oldLine, newLine)}`.length) + 3;
}

export function rowLines(row: Row, width: number, search: RegExp | null): Span[][] {
  const indent = gutterWidth(row);
  const text = shownText(row);
  const spans = search?.test(text) ? withMatches(text, ROLES[row.kind], search) : withChangedWords(row, text);
  const all = wrapSpans(spans, Math.max(2, width - indent));
  const lines = all.slice(0, MAX_LINES_PER_ROW);
  if (all.length > lines.length || row.text.length > MAX_CHARS_PER_ROW) {
    lines.push([[`… the line goes on, to ${row.text.length} characters`, 'attention']]);
  }
  return lines.map((line, index) => [
    ...(index === 0 ? gutter(row, (indent - 3) / 2) : [[' '.repeat(indent)] as const]),
    ...line,
  ]);
}
