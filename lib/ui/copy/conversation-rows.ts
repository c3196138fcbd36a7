import { contentWord, DIM, WORDS } from '../../panes/cells';
import type { Rows } from '../../panes/scrollback/scrollback';
import { glyphsOf } from '../../panes/width';
import type { Match } from '../../protocol/conversations';
import { timeOfDay } from '../../text/durations';
import { plainText } from '../../text/plain';

const SOURCES: Record<Match['from'], string> = {
  user: 'your prompt',
  agent: 'its message',
  tool: 'a tool call',
  output: 'tool output',
  pane: 'the pane',
};

interface TextRow {
  text: string;
  continues: boolean;
  isHeading: boolean;
}

function wrapped(text: string, cols: number, isHeading = false): TextRow[] {
  const rows = [{ text: '', continues: false, isHeading }];
  let used = 0;
  for (const glyph of glyphsOf(plainText(text).replaceAll('\t', '    '))) {
    if (used + glyph.width > cols) {
      rows.push({ text: '', continues: true, isHeading });
      used = 0;
    }
    rows.at(-1)!.text += glyph.text;
    used += glyph.width;
  }
  return rows;
}

function cellsOf({ text, isHeading }: TextRow): Uint32Array {
  const contents = glyphsOf(text).flatMap((glyph) =>
    glyph.width > 1 ? [contentWord(glyph.text, true), 0] : [contentWord(glyph.text, false)],
  );
  const cells = new Uint32Array(contents.length * WORDS);
  contents.forEach((content, col) => cells.set([content, 0, isHeading ? DIM : 0], col * WORDS));
  return cells;
}

function goesOnFrom(earlier: Match | undefined, { from, at, line, before }: Match): boolean {
  return (
    earlier?.from === from && earlier.at === at && earlier.line + earlier.after.length + 1 === line - before.length
  );
}

/** The passages of a conversation that a search has found, as rows that copy mode can show and select. */
export function conversationRows(matches: Match[], cols: number): Rows {
  const heading = (text: string): TextRow[] => wrapped(`── ${text} `.padEnd(cols, '─'), cols, true);
  const rows = matches.flatMap((match, index) => {
    const { from, at, before, text, after } = match;
    const title = `From the conversation: ${SOURCES[from]}${at ? `, ${timeOfDay(at)}` : ''}`;
    const lines = [...before, text, ...after].flatMap((line) => wrapped(line, cols));
    return goesOnFrom(matches[index - 1], match) ? lines : [...heading(title), ...lines];
  });
  if (rows.length > 0) rows.push(...heading('The pane'));
  return { length: rows.length, cells: (row) => cellsOf(rows[row]!), continues: (row) => rows[row]!.continues };
}
