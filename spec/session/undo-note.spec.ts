import { expect, it } from 'vitest';
import { currentMoment } from '../../lib/lifetime/clock';
import { noteOf, undoNote } from '../../lib/session/agent/parts/undo-note';

const after = (...events) =>
  events.reduce((slice, event) => undoNote.on(slice, event, currentMoment()), { untoldUndos: [] });
const restored = (number: number, undoes: boolean, paths = ['a.txt']) => ({
  type: 'turn-restored',
  number,
  undoes,
  paths,
});

it('says nothing of an undo that was redone before the agent heard of it', () => {
  expect(noteOf(after(restored(1, true), restored(1, false)))).toBeNull();
});

it('keeps an undo that came after the note was read', () => {
  const note = noteOf(after(restored(2, true)));
  const rest = noteOf(after(restored(2, true), restored(1, true), { type: 'note-told', note }));
  expect(rest).toContain('turn 1');
  expect(rest).not.toContain('turn 2');
});

it('keeps the names of files as text on one line', () => {
  expect(noteOf(after(restored(1, true, ['a\n\x1b[201~"b'])))).toContain(String.raw`"a \\x1b[201~\"b"`);
});
