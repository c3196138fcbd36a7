// What the user writes in a review, and the prompt that it becomes.
import * as z from 'zod/mini';
import { plainLine, plainText } from '../text/plain';

/** The lines that a comment is about. A line of 0 is the whole file. */
export const commentFields = {
  /** From the top of the checkout. */
  path: z.string(),
  /** `old` where all its lines were removed, so that only the earlier version has them. */
  side: z.enum(['old', 'new']),
  from: z.int(),
  to: z.int(),
  /** As the diff showed them, each with its mark. */
  quote: z.array(z.string()),
  text: z.string(),
};

export const savedComment = z.looseObject({ id: z.int(), ...commentFields });

export interface Comment {
  readonly id: number;
  readonly path: string;
  readonly side: 'old' | 'new';
  readonly from: number;
  readonly to: number;
  readonly quote: readonly string[];
  readonly text: string;
}

export function placeOf({ path, side, from, to }: Omit<Comment, 'id' | 'text'>): string {
  if (from === 0) return plainLine(path);
  const lines = from === to ? `${from}` : `${from}-${to}`;
  return `${plainLine(path)}:${lines}${side === 'old' ? ' (in the version before the change)' : ''}`;
}

export function promptOf(comments: readonly Comment[]): string {
  const ordered = comments.toSorted((one, other) => one.path.localeCompare(other.path) || one.from - other.from);
  const items = ordered.map((comment, index) => {
    const quote = comment.quote.map((line) => `> ${plainText(line)}`);
    return [`${index + 1}. ${placeOf(comment)}`, ...quote, comment.text].join('\n');
  });
  return [
    'I reviewed your changes. Address each of these comments. Paths are from the top of the repository.',
    ...items,
  ].join('\n\n');
}
