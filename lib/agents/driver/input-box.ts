import { Refusal } from '../../errors/refusal';
import { Timer } from '../../lifetime/timer';
import type { UserInput } from '../../protocol/keys';
import type { DriverPort } from '../adapter';
import { Draft } from './draft';
import { emit } from './emit';
import { keepFields } from './kept';
import type { Chord, KeyBindings } from './key-bindings';

// Back to the start of the line, the break before it, on to the end of the line, the break after it.
const ERASE_LINE = ['C-u', 'BSpace', 'C-k', 'Delete'];
// Some boxes erase a long line one row at a time. This is a narrow pane's row.
const ROW_CHARS = 40;
// A longer paste stands in the box as one short placeholder.
const MAX_ERASED_ROWS = 200;
// More than a CLI keeps in a queue of its own, in practice.
const REMEMBERED_PROMPTS = 20;
const REMEMBERED_TAIL_CHARS = 1000;
// Time for a CLI to read a prompt and draw its box again.
const LOOK_EVERY_MS = 300;

function rowsOf(prompt: string): number {
  return prompt.split('\n').length + Math.floor(prompt.length / ROW_CHARS);
}

export function pasted(text: string): string {
  return `\x1b[200~${text}\x1b[201~`;
}

export function draftInTheWay(): Refusal {
  return new Refusal('draft-in-input', 'There is a draft in its input box.');
}

function boxIsCovered(): Refusal {
  return new Refusal('input-covered', 'A dialog is over its input box, so nothing was sent.');
}

/** A CLI's input box: what the user has left in it, the keys that work it, and whether it can be typed in. */
export class InputBox {
  readonly draft: Draft;
  /** As `performance.now()` tells it. */
  lastTypingMs = -Infinity;
  /** The CLI may have put a prompt of nsq's back. The screen cannot tell where the cursor is hidden. */
  mayHoldLeftover = false;
  private readonly pauseEnds: Timer;
  private readonly look: Timer;
  private hasDrawn = false;
  /** The CLI has been seen to keep the terminal's cursor in its box. */
  private showsCursor = false;
  private holds = 0;
  /** The latest prompts of nsq's. */
  private entered: { tail: string; rows: number }[] = [];

  constructor(
    private readonly port: DriverPort,
    private readonly isBlocked: () => boolean,
  ) {
    this.pauseEnds = new Timer(port.scope);
    this.look = new Timer(port.scope);
    this.draft = new Draft(port);
    const isTakenOver = keepFields(port, 'input-box', this, () => ({
      mayHoldLeftover: this.mayHoldLeftover,
      entered: this.entered,
      showsCursor: this.showsCursor,
    }));
    // Each host's `performance.now()` counts from its own start.
    const typedAtMs = port.keep('typed-at', () => performance.timeOrigin + this.lastTypingMs) ?? -Infinity;
    this.lastTypingMs = Math.min(typedAtMs - performance.timeOrigin, performance.now());
    // The last host's pauses and holds have ended with it.
    if (isTakenOver) this.showCover();
  }

  get keys(): KeyBindings {
    return this.draft.bindings;
  }

  set keys(bindings: KeyBindings) {
    this.draft.bindings = bindings;
  }

  /** What would be lost here with the process. No channel tells of the CLI's own menus, but in some CLIs they take the cursor away. */
  get unsavedWork(): string | null {
    if (this.showsCursor && this.port.lineBeforeCursor() === null) return 'a menu open';
    return this.draft.present ? 'a draft in its input box' : null;
  }

  /** What the user has typed into it. */
  take(input: UserInput): void {
    if (input.type === 'key' && input.key === 'Enter') this.noteCursor();
    this.draft.take(input);
    if (input.type !== 'click') this.lastTypingMs = performance.now();
  }

  output(): void {
    this.hasDrawn = true;
  }

  press(chord: Chord): void {
    for (const key of chord) this.port.press(key);
  }

  /** Refuses if a prompt could not go into it alone. `force` erases a draft. */
  makeRoom(force: boolean): void {
    if (this.port.scope.closed || !this.port.summary().ready) throw boxIsCovered();
    if (this.keys.submit.length === 0) {
      throw new Refusal('no-submit-key', 'Its settings leave no key that nsq can press to submit a prompt. Bind one.');
    }
    if (!this.draft.present) return this.eraseLeftover();
    if (!force) throw draftInTheWay();
    // A CLI may have put back more than nsq has heard of.
    this.erase(this.draft.lines + this.enteredRows);
    this.draft.clear();
  }

  /** Pastes the prompt and submits it. */
  enter(prompt: string): void {
    this.paste(prompt);
    this.press(this.keys.submit[0] ?? []);
    this.draft.submitted();
  }

  /** For a CLI that needs a moment between the paste and the key that submits it. */
  paste(prompt: string): void {
    this.lastTypingMs = performance.now();
    this.noteCursor();
    // After a last word such as @file, Enter would pick a completion. The space ends the word.
    this.port.write(pasted(`${prompt} `));
    this.mayHoldLeftover = false;
    const tail = prompt.slice(-REMEMBERED_TAIL_CHARS).replace(/\s+/g, '');
    this.entered = [...this.entered, { tail, rows: rowsOf(prompt) }].slice(-REMEMBERED_PROMPTS);
  }

  /** Takes a prompt of nsq's out again. Where the user has typed too, or a dialog is open, it becomes their draft. */
  takeOut(prompt: string): void {
    if (this.draft.present || !this.port.summary().ready) return this.draft.restore(prompt);
    this.erase(Math.min(rowsOf(prompt), MAX_ERASED_ROWS));
  }

  /** In vim mode, leaves it in insert mode with the cursor at the end. */
  resumeInserting(): void {
    if (!this.keys.vim || !this.draft.inNormalMode) return;
    this.port.press('A');
    this.draft.inNormalMode = false;
  }

  /**
   * For what a CLI takes with no word on any channel. Call it before typing: `then` runs once the CLI has drawn its box
   * as empty as it is now or, with `orMenu`, has put something in its place.
   */
  whenEmptied({ orMenu }: { orMenu: boolean }, then: () => void): void {
    const empty = this.port.lineBeforeCursor();
    if (empty === null) return;
    this.hasDrawn = false;
    const check = (): void => {
      const line = this.port.lineBeforeCursor();
      if (this.hasDrawn && (line === empty || (orMenu && line === null))) then();
      else this.look.set(LOOK_EVERY_MS, check);
    };
    this.look.set(LOOK_EVERY_MS, check);
  }

  stopWatching(): void {
    this.look.cancel();
  }

  /** Keeps the next prompt from being typed for that long. */
  pause(ms: number, then?: () => void): void {
    this.pauseEnds.set(ms, () => {
      this.resume();
      then?.();
    });
    this.showCover();
  }

  resume(): void {
    this.pauseEnds.cancel();
    this.showCover();
  }

  /** Keeps the next prompt from being typed until the work is done. */
  async holdDuring<T>(work: () => Promise<T>): Promise<T> {
    this.holds++;
    this.showCover();
    try {
      return await work();
    } finally {
      this.holds--;
      this.showCover();
    }
  }

  /** Tells whether anything keeps a prompt from being typed now. */
  showCover(): void {
    const covered = this.isBlocked() || this.pauseEnds.pending || this.holds > 0;
    emit(this.port, { type: 'input-covered', covered });
  }

  private noteCursor(): void {
    this.showsCursor ||= this.port.lineBeforeCursor() !== null;
  }

  /** A CLI can put prompts back with no word of it, as when a turn breaks off. They have arrived, or are held. */
  private eraseLeftover(): void {
    const line = this.port.lineBeforeCursor() ?? '';
    const text = line.replace(/^[>❯›»]/, '').replace(/\s+/g, '');
    const isSeen = text !== '' && this.entered.some(({ tail }) => tail.endsWith(text));
    if (isSeen || this.mayHoldLeftover) this.erase(this.enteredRows);
  }

  private get enteredRows(): number {
    const rows = this.entered.reduce((sum, each) => sum + each.rows, 0);
    return Math.min(rows, MAX_ERASED_ROWS);
  }

  private erase(rows: number): void {
    // In normal mode this begins to insert. In insert mode it is one more letter to erase.
    if (this.keys.vim) this.port.press('A');
    this.draft.inNormalMode = false;
    for (let row = 0; row < rows; row++) this.press(ERASE_LINE);
  }
}
