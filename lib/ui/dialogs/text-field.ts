import { type Keystroke, typedText } from '../../panes/input/keys';
import { glyphsOf, widthOf } from '../../panes/width';
import { plainText } from '../../text/plain';
import { hotkey } from '../input/keymap';

const WORD_BEFORE = /[\p{L}\p{N}]+[^\p{L}\p{N}]*$/u;
const WORD_AFTER = /^[^\p{L}\p{N}]*[\p{L}\p{N}]+/u;
const BLANK_DELIMITED_BEFORE = /\S+\s*$/;
// How far a motion or the drawing looks, so that a pasted megabyte costs nothing.
const REACH = 2000;

const shown = (text: string): string => plainText(text).replaceAll('\n', '↵').replaceAll('\t', ' ');

/** Text that edits as readline does. */
export class TextField {
  private before: string;
  private after = '';
  private killed = '';

  constructor(
    text = '',
    private readonly keepsNewlines = false,
  ) {
    this.before = text;
  }

  get text(): string {
    return this.before + this.after;
  }

  set text(text: string) {
    this.before = text;
    this.after = '';
  }

  /** Counted in UTF-16 units from the start. */
  get cursor(): number {
    return this.before.length;
  }

  set cursor(at: number) {
    this.move(at - this.cursor);
  }

  paste(text: string): void {
    const lines = text.replace(/\r\n?/g, '\n');
    this.before += this.keepsNewlines ? lines : lines.replace(/\n+$/, '').replaceAll('\n', ' ');
  }

  /** False if it is no editing key. */
  key(key: Keystroke): boolean {
    const character = typedText(key);
    if (character !== null) this.before += character;
    return character !== null || this.edit(hotkey(key));
  }

  /** The part around the cursor that fits, padded to `width`, and the cursor's column in it. */
  view(width: number): { text: string; cursor: number } {
    let room = width - 1;
    const head = glyphsOf(shown(this.before.slice(-REACH)))
      .reverse()
      .filter((glyph) => (room -= glyph.width) >= 0)
      .reverse();
    const cursor = head.reduce((sum, glyph) => sum + glyph.width, 0);
    room = width - cursor;
    const tail = glyphsOf(shown(this.after.slice(0, REACH))).filter((glyph) => (room -= glyph.width) >= 0);
    const text = [...head, ...tail].map((glyph) => glyph.text).join('');
    return { text: text + ' '.repeat(Math.max(0, width - widthOf(text))), cursor };
  }

  private edit(name: string): boolean {
    const [behind, ahead] = [this.before.slice(-REACH), this.after.slice(0, REACH)];
    const back = (pattern: RegExp): number => -(pattern.exec(behind)?.[0].length ?? behind.length);
    const characterBack = -(glyphsOf(behind).at(-1)?.text.length ?? behind.length);
    const characterOn = glyphsOf(ahead)[0]?.text.length ?? ahead.length;
    const wordOn = WORD_AFTER.exec(ahead)?.[0].length ?? ahead.length;
    const lineStart = this.before.lastIndexOf('\n') + 1 - this.before.length;
    const lineEnd = this.after.includes('\n') ? this.after.indexOf('\n') : this.after.length;
    const edits: [keys: string[], run: () => unknown][] = [
      [['Left', 'C-b'], () => this.move(characterBack)],
      [['Right', 'C-f'], () => this.move(characterOn)],
      [['M-b', 'C-Left', 'M-Left'], () => this.move(back(WORD_BEFORE))],
      [['M-f', 'C-Right', 'M-Right'], () => this.move(wordOn)],
      [['Home', 'C-a'], () => this.move(lineStart)],
      [['End', 'C-e'], () => this.move(lineEnd)],
      [['BSpace', 'S-BSpace', 'C-h'], () => this.remove(characterBack)],
      [['Delete', 'C-d'], () => this.remove(characterOn)],
      [['C-w'], () => this.kill(back(BLANK_DELIMITED_BEFORE))],
      [['M-BSpace', 'C-BSpace'], () => this.kill(back(WORD_BEFORE))],
      [['M-d'], () => this.kill(wordOn)],
      [['C-u'], () => this.kill(lineStart || characterBack)],
      [['C-k'], () => this.kill(lineEnd || characterOn)],
      [['C-y'], () => (this.before += this.killed)],
      [this.keepsNewlines ? ['S-Enter', 'M-Enter', 'C-j'] : [], () => (this.before += '\n')],
    ];
    const run = edits.find(([keys]) => keys.includes(name))?.[1];
    run?.();
    return run !== undefined;
  }

  private move(by: number): void {
    const { text } = this;
    const at = this.before.length + by;
    this.before = text.slice(0, at);
    this.after = text.slice(at);
  }

  private remove(by: number): string {
    if (by < 0) this.move(by);
    const removed = this.after.slice(0, Math.abs(by));
    this.after = this.after.slice(Math.abs(by));
    return removed;
  }

  private kill(by: number): void {
    this.killed = this.remove(by) || this.killed;
  }
}
