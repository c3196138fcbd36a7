import { keyName, parseKey } from '../../protocol/keys';

/** Keys that are pressed one after another, each by its `keyName`. Mostly there is one. */
export type Chord = string[];

/** The keys of a CLI's input box, as its user has set them. Of several chords for an action, nsq presses the first. */
export interface KeyBindings {
  submit: Chord[];
  newline: Chord[];
  interrupt: Chord[];
  /** Opens the draft in the user's editor. */
  editor: Chord[];
  /** Null without vim mode. Some CLIs go back to insert mode after each prompt. */
  vim: { insertsAfterSubmit: boolean } | null;
}

export const USUAL_KEYS: KeyBindings = {
  submit: [['Enter']],
  newline: [['S-Enter'], ['M-Enter'], ['C-j']],
  interrupt: [['Escape']],
  editor: [['C-g'], ['C-x', 'C-e']],
  vim: null,
};

/** Reads `ctrl+x ctrl+s` and `page-up` alike. Null for a key that a terminal cannot send, such as one with Command. */
export function parseChord(spelling: string): Chord | null {
  const keys = spelling
    .trim()
    .split(/\s+/)
    .map((word) => parseKey(word.replace(/page-/i, 'page')));
  return keys.every((key) => key !== null) ? keys.map(keyName) : null;
}

export function isSameChord(a: Chord, b: Chord): boolean {
  return a.join(' ') === b.join(' ');
}
