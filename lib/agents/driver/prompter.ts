import type { Receipt } from '../adapter';
import type { DriverCore } from './core';
import type { KeyBindings } from './key-bindings';
import { isCommand } from './receipts';

interface PromptHabits {
  /** The user's own keys. They are read again before each use, since a CLI takes a change of them at once. */
  readKeys?(): Promise<KeyBindings>;
  /** Puts the prompt in the input box and submits it, in place of `InputBox.enter`. */
  enter?(prompt: string): void;
}

/** Types prompts into a CLI's input box with the user's own keys, and follows each to its receipt. */
export class Prompter {
  constructor(
    private readonly core: DriverCore,
    private readonly habits: PromptHabits = {},
  ) {
    // The last host ended while it was typing this.
    if (core.entering !== null) {
      core.receipts.inherit(core.entering);
      core.turns.expect(core.entering);
    }
    core.entering = null;
    // The driver has all its parts only once its constructor has run.
    queueMicrotask(() => void this.refreshKeys());
  }

  async submit(prompt: string, force: boolean): Promise<Receipt> {
    const { core, habits } = this;
    const { port, box } = core;
    await this.refreshKeys();
    box.makeRoom(force);
    // With no hook to carry it, the note is typed.
    const note = core.hasNoHooks && !isCommand(prompt) ? port.note() : null;
    const text = note === null ? prompt : `${prompt}\n\n${note}`;
    core.entering = text;
    port.save();
    try {
      if (habits.enter) habits.enter(text);
      else box.enter(text);
    } finally {
      core.entering = null;
    }
    const receipt = await this.awaitReceipt(text);
    if (receipt.doubt !== null) box.takeOut(text);
    else if (note !== null) port.noteTold(note);
    return receipt;
  }

  /** Follows a prompt that has just been typed, or sent by another channel. */
  async awaitReceipt(prompt: string): Promise<Receipt> {
    const { port, turns, receipts, box } = this.core;
    const wasExpecting = port.summary().turnExpected;
    turns.expect(prompt);
    let isTaken = false;
    try {
      const receipt = await receipts.follow(prompt);
      isTaken = receipt.doubt === null;
      return receipt;
    } finally {
      box.stopWatching();
      if (!isTaken && !wasExpecting) turns.stopExpecting();
    }
  }

  /** Of a prompt that the last host typed. */
  receiptOf(prompt: string): Promise<Receipt> | null {
    const { receipts, box, turns } = this.core;
    const inherited = receipts.takeInherited(prompt)?.then((receipt) => {
      if (receipt.doubt === null) return receipt;
      // That host may have ended before it had written the prompt, or the key after it.
      box.takeOut(prompt);
      turns.stopExpecting();
      return receipt;
    });
    return inherited ?? null;
  }

  async refreshKeys(): Promise<void> {
    if (this.habits.readKeys) this.core.box.keys = await this.habits.readKeys();
  }
}
