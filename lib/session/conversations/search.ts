import { setImmediate as nextTurnOfLoop } from 'node:timers/promises';
import type { Entry } from '../../agents/transcript/history';
import type { Rows } from '../../panes/scrollback/scrollback';
import { cellsText, usedRows } from '../../panes/scrollback/text';
import type { Match } from '../../protocol/conversations';
import { LIMITS } from '../../protocol/limits';
import { matchesIn, withinTimeLimit } from '../../text/search';

// So much is searched between two chances for the host to draw.
const LINES_AT_A_TIME = 1000;
const SHOWN_LINE_CHARS = 1000;
const CHARS_BEFORE_MATCH = 100;

/** A message, a tool's output, or all that a pane holds. */
export interface Passage {
  from: Match['from'];
  at: string | null;
  lines: string[];
}

interface Query {
  pattern: RegExp;
  /** How many lines to give on each side of a match. */
  context: number;
  signal: AbortSignal;
}

export function passageOf({ from, text, atMs }: Entry): Passage {
  return { from, at: atMs ? new Date(atMs).toISOString() : null, lines: text.trimEnd().split(/\r?\n/) };
}

/** Rows that wrapped are one line. */
export async function passageOfPane(rows: Rows): Promise<Passage> {
  const lines: string[] = [];
  for (let row = 0, end = usedRows(rows); row < end; row++) {
    if (row % LINES_AT_A_TIME === 0) await nextTurnOfLoop();
    lines.push((rows.continues(row) ? (lines.pop() ?? '') : '') + cellsText(rows.cells(row)));
  }
  return { from: 'pane', at: null, lines: lines.map((line) => line.trimEnd()) };
}

function shownPart(line: string, matchAt = 0): string {
  if (line.length <= SHOWN_LINE_CHARS) return line;
  const start = Math.max(0, matchAt - CHARS_BEFORE_MATCH);
  const end = start + SHOWN_LINE_CHARS;
  return `${start > 0 ? '…' : ''}${line.slice(start, end)}${end < line.length ? '…' : ''}`;
}

interface Hit {
  passage: Passage;
  index: number;
  column: number;
}

/** As with grep, a line that is near two matches is given once. */
function withContext(hits: Hit[], context: number): Omit<Match, 'agent'>[] {
  let givenUpTo = 0;
  return hits.map(({ passage, index, column }, place) => {
    const { from, at, lines } = passage;
    const shown = (start: number, end: number): string[] => lines.slice(start, end).map((line) => shownPart(line));
    const next = hits[place + 1];
    const start = Math.max(index - context, hits[place - 1]?.passage === passage ? givenUpTo : 0);
    givenUpTo = Math.min(index + 1 + context, next?.passage === passage ? next.index : Infinity);
    const text = shownPart(lines[index]!, column);
    return { from, at, line: index + 1, text, before: shown(start, index), after: shown(index + 1, givenUpTo) };
  });
}

/** The latest lines that match, oldest first, and whether there are older ones. */
export async function findMatches(
  passages: Passage[],
  { pattern, context, signal }: Query,
): Promise<{ matches: Omit<Match, 'agent'>[]; hasMore: boolean }> {
  const newestFirst = passages.flatMap((passage) => passage.lines.map((_, index) => ({ passage, index }))).reverse();
  const hitOf = ({ passage, index }: Omit<Hit, 'column'>): Hit[] => {
    const [found] = matchesIn(passage.lines[index]!, pattern);
    return found ? [{ passage, index, column: found.index }] : [];
  };
  const hits: Hit[] = [];
  for (let start = 0; start < newestFirst.length && hits.length <= LIMITS.matches; start += LINES_AT_A_TIME) {
    await nextTurnOfLoop();
    signal.throwIfAborted();
    hits.push(...withinTimeLimit(() => newestFirst.slice(start, start + LINES_AT_A_TIME).flatMap(hitOf)));
  }
  const matches = withContext(hits.slice(0, LIMITS.matches).reverse(), context);
  return { matches, hasMore: hits.length > LIMITS.matches };
}
