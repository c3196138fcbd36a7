import * as z from 'zod/mini';
import { plainLine } from '../../../text/plain';
import type { Part, SliceOf } from '../part';

// Enough for the model to know which work is meant.
const PATHS_NAMED = 30;

const schema = z.object({
  untoldUndos: z._default(z.array(z.looseObject({ number: z.int(), undoes: z.boolean(), text: z.string() })), []),
});
type UndoNote = SliceOf<typeof schema>;

export interface Restored {
  type: 'turn-restored';
  number: number;
  /** False for a redo. */
  undoes: boolean;
  paths: string[];
}

/** It does not quote the turn's prompt, which a model might take as an order to do that again. */
function sentenceFor({ number, undoes, paths }: Restored): string {
  const names = paths.slice(0, PATHS_NAMED).map((path) => JSON.stringify(plainLine(path)));
  if (paths.length > PATHS_NAMED) names.push(`and ${paths.length - PATHS_NAMED} more`);
  const what = undoes ? 'undid' : 'reversed their undo of';
  return `The user ${what} the changes that your turn ${number} made to these files: ${names.join(', ')}.`;
}

/** What the agent has yet to be told. */
export function noteOf({ untoldUndos }: UndoNote): string | null {
  if (untoldUndos.length === 0) return null;
  const sentences = untoldUndos.map(({ text }) => text).join(' ');
  return `Note from nsq: ${sentences} Commits were not changed. Read those files again before you rely on them.`;
}

/** The undos and redos that the agent does not know of. It would otherwise build on work that is gone. */
export const undoNote: Part<
  UndoNote,
  Restored | { type: 'hunk-restored'; path: string } | { type: 'note-told'; note: string }
> = {
  schema,
  on(slice, event) {
    if (event.type === 'note-told') {
      return { untoldUndos: slice.untoldUndos.filter(({ text }) => !event.note.includes(text)) };
    }
    if (event.type === 'hunk-restored') {
      const text = `The user took out or put back a part of your changes to ${JSON.stringify(plainLine(event.path))}.`;
      const others = slice.untoldUndos.filter((undo) => undo.text !== text);
      return { untoldUndos: [...others, { number: 0, undoes: true, text }] };
    }
    if (event.type !== 'turn-restored' || event.paths.length === 0) return slice;
    const others = slice.untoldUndos.filter(({ number }) => number !== event.number);
    // An undo and its redo come to nothing.
    if (others.length < slice.untoldUndos.length) return { untoldUndos: others };
    return { untoldUndos: [...others, { number: event.number, undoes: event.undoes, text: sentenceFor(event) }] };
  },
  describe: () => ({}),
};
