// From the rows that the user chose to a comment, and from a saved comment back to a row.
import type { Comment } from '../../protocol/comments';
import type { PatchFile, Row } from './patch-rows';

// Enough for the agent to find the place after its lines have moved.
const QUOTED_ROWS = 6;
const QUOTED_CHARS = 200;

const isCode = ({ kind }: Row): boolean => kind === 'same' || kind === 'added' || kind === 'removed';
const quoted = ({ text }: Row): string => text.replace(/\r$/, '').slice(0, QUOTED_CHARS);
const lineOf = (row: Row, side: Comment['side']): number => (side === 'old' ? row.oldLine : row.newLine);

/** With no code among the rows, it is about the whole file. */
export function subjectOf(file: PatchFile, rows: Row[]): Omit<Comment, 'id' | 'text'> {
  const code = rows.filter(isCode);
  const present = code.filter(({ kind }) => kind !== 'removed');
  const side = code.length > 0 && present.length === 0 ? 'old' : 'new';
  const lines = (side === 'old' ? code : present).map((row) => lineOf(row, side));
  const all = code.map(quoted);
  const quote = all.length > QUOTED_ROWS ? [...all.slice(0, QUOTED_ROWS - 2), '…', ...all.slice(-1)] : all;
  return { path: file.change.path, side, from: lines[0] ?? 0, to: lines.at(-1) ?? 0, quote };
}

/** The nearest row with the text of its last line, since another diff has other numbers. Failing that, its file's. */
function rowOf({ side, to, quote }: Comment, { rows }: PatchFile): Row | undefined {
  const wanted = quote.at(-1)?.slice(1);
  const distance = (row: Row): number =>
    Math.abs(lineOf(row, side) - to) + (row.text[0] === quote.at(-1)?.[0] ? 0 : 0.5);
  const alike = rows.filter((row) => isCode(row) && quoted(row).slice(1) === wanted);
  return alike.sort((one, other) => distance(one) - distance(other))[0] ?? rows[0];
}

export function commentsByRow(comments: readonly Comment[], files: PatchFile[]): Map<Row, Comment[]> {
  const byRow = new Map<Row, Comment[]>();
  for (const comment of comments) {
    const file = files.find(({ change }) => change.path === comment.path);
    const row = file && rowOf(comment, file);
    if (row) byRow.set(row, [...(byRow.get(row) ?? []), comment]);
  }
  return byRow;
}

/** The comment with the numbers that its lines have in this diff. */
export function renumbered(comment: Comment, files: PatchFile[]): Comment {
  const file = files.find(({ change }) => change.path === comment.path);
  const row = file && rowOf(comment, file);
  if (comment.side === 'old' || !row || !isCode(row) || row.kind === 'removed') return comment;
  return { ...comment, from: comment.from + row.newLine - comment.to, to: row.newLine };
}
