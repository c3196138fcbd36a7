import type { UserInput } from '../../protocol/keys';
import type { DriverPort } from '../adapter';
import { keepFields } from './kept';
import { type Chord, isSameChord, type KeyBindings, USUAL_KEYS } from './key-bindings';

const RECALL_KEYS = new Set(['Up', 'C-p', 'C-r', 'C-y', 'C-v']);
const MOVE_KEYS = /^(?:(?:[CM]-)?(?:Left|Right)|Home|C-a|C-b|M-b|Tab)$/;
const VIM_INSERTS = /^[iaIAsScCoO]$/;
// In an empty box these keys of vim's normal mode leave it empty.
const VIM_ADDS_NOTHING = /^[iaIAsSChlwbe0$^xXdD]$/;
// What a recalled prompt is taken to hold at most, when it has to be cleared.
const UNSEEN_LINES = 50;

/** What the user has left in a CLI's input box, as far as their keys tell. In doubt there is a draft. */
export class Draft {
  bindings: KeyBindings = USUAL_KEYS;
  /** Vim's normal mode, where letters are commands. */
  inNormalMode = false;
  private text = '';
  /** The box may hold more than `text`, or the cursor may not be at its end. */
  private uncertain = false;
  /** An editor was opened. Keys may go to that, so none of them is known to empty the box. */
  private edited = false;
  private lastKey = '';

  constructor(port?: Pick<DriverPort, 'keep'>) {
    if (!port) return;
    keepFields(port, 'draft', this, () => ({
      bindings: this.bindings,
      inNormalMode: this.inNormalMode,
      text: this.text,
      uncertain: this.uncertain,
      edited: this.edited,
    }));
  }

  get present(): boolean {
    return this.edited || this.uncertain || this.text !== '';
  }

  /** Its last word may be one that the CLI offers to complete: a command, a file or a skill. */
  get completes(): boolean {
    return this.edited || this.uncertain || /(?:^|\s)[/@$]\S*$/.test(this.text);
  }

  /** No fewer than the box holds. */
  get lines(): number {
    return this.text.split('\n').length + (this.uncertain || this.edited ? UNSEEN_LINES : 0);
  }

  /** The CLI has put this in the box. */
  restore(text: string): void {
    this.text += text;
  }

  /** It has turned out not to be there. */
  withdraw(text: string): void {
    this.text = this.text.replace(text, '');
  }

  /** The CLI has taken a prompt, so what came from an editor has left the box. */
  promptTaken(): void {
    this.edited = false;
  }

  /** The key that submits has been pressed. */
  submitted(): void {
    this.emptied();
    if (this.bindings.vim?.insertsAfterSubmit) this.inNormalMode = false;
  }

  clear(): void {
    this.emptied();
    this.edited = false;
  }

  take(input: UserInput): void {
    if (input.type === 'paste') this.text += input.text.replace(/\r\n?/g, '\n');
    if (input.type !== 'key') return;
    this.press(input.key, input.text);
    this.lastKey = input.key;
  }

  private emptied(): void {
    this.text = '';
    this.uncertain = false;
  }

  private press(key: string, text: string | null): void {
    const { submit, newline, editor, vim } = this.bindings;
    const isOneOf = (chords: Chord[]): boolean =>
      chords.some((chord) => isSameChord(chord, [this.lastKey, key].slice(-chord.length)));
    if (key === 'Enter' && this.text.endsWith('\\')) this.text += '\n';
    else if (isOneOf(submit)) this.submitted();
    else if (isOneOf(newline)) this.text += '\n';
    else if (isOneOf(editor)) this.edited = true;
    else if (key === 'C-c') this.emptied();
    else if (vim && key === 'Escape') this.inNormalMode = true;
    else if (vim && this.inNormalMode && text !== null) this.command(text);
    else if (key === 'BSpace') this.text = this.text.replace(/.$/su, '');
    else if (key === 'C-u') this.text = this.text.replace(/(?:[^\n]+|\n)$/, '');
    else if (key === 'C-w') this.text = this.text.replace(/\w*\s*$/, '');
    else if (RECALL_KEYS.has(key) || (this.text !== '' && MOVE_KEYS.test(key))) this.uncertain = true;
    else if (text !== null) this.text += text;
  }

  private command(letter: string): void {
    if (VIM_INSERTS.test(letter)) this.inNormalMode = false;
    if (letter === 'd' && this.lastKey === 'd' && this.lines === 1) this.emptied();
    else if (letter === 'A' || letter === 'd') return;
    else if (this.text !== '' || !VIM_ADDS_NOTHING.test(letter)) this.uncertain = true;
  }
}
