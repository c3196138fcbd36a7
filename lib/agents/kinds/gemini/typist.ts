import { Refusal } from '../../../errors/refusal';
import type { DriverCore } from '../../driver/core';
import { draftInTheWay } from '../../driver/input-box';
import { comesTrue } from '../../driver/interruption';
import { keepFields } from '../../driver/kept';
import { isCommand, PROMPT_HOOKS_TAKE_MS } from '../../driver/receipts';
import type { Conversation } from './conversation';
import type { PaneView } from './pane-view';
import type { Keys } from './settings';
import type { Turns } from './turns';

const EMPTIES_WITHIN_MS = 5000;
const PRESS_AGAIN_MS = 1500;
const NOT_IN_TURN = 'commands cannot be queued';

interface Typing {
  prompt: string;
  step: 'pasted' | 'drawn' | 'pressed';
  /** It was submitted during a turn. */
  isQueued?: boolean;
}

interface Parts {
  view: PaneView;
  turns: Turns;
  conversation: Conversation;
  keys(): Keys;
}

/**
 * Gemini CLI submits what it has last drawn in its box, so a key that comes with the paste submits nothing, or the text
 * before. Each step waits for the one before it to show: an empty box, the paste, the key, an empty box again.
 */
export class Typist {
  private typing: Typing | null = null;
  private pressedMs = -Infinity;

  constructor(
    private readonly core: DriverCore,
    private readonly parts: Parts,
  ) {
    keepFields(core.port, 'gemini-typist', this, () => ({ typing: this.typing }));
  }

  /** Resolves once the box is empty. The CLI can put text there with no key, such as a prompt that was too long. */
  async clearBox(force: boolean): Promise<void> {
    const { box } = this.core;
    const { view } = this.parts;
    const isEmpty = (): boolean => (view.readLine(), view.boxIsEmpty);
    if (view.sign === '!')
      throw new Refusal(
        'shell-mode',
        'It is in its shell mode, which would run the prompt as a command. Escape leaves that.',
      );
    box.makeRoom(force);
    if (isEmpty() || (await comesTrue(isEmpty, EMPTIES_WITHIN_MS))) return;
    if (!force) throw draftInTheWay();
    // As after a prompt has been recalled, nothing is known of its size.
    box.draft.take({ type: 'key', key: 'Up', text: null });
    box.makeRoom(force);
    if (!(await comesTrue(isEmpty, EMPTIES_WITHIN_MS))) throw draftInTheWay();
  }

  enter(prompt: string): void {
    this.parts.conversation.expectPrompt(prompt);
    this.core.box.paste(prompt);
    // It offers to complete a command, and Enter would run what it offers. A key that moves the cursor closes the list.
    if (isCommand(prompt)) this.core.port.press('End');
    this.typing = { prompt, step: 'pasted' };
    this.parts.view.wake();
  }

  look(): void {
    const { typing } = this;
    const { receipts } = this.core;
    const { view, turns } = this.parts;
    if (!typing) return;
    if (!receipts.awaits(typing.prompt)) return void (this.typing = null);
    const holdsText = view.lineIsInBox && !view.boxIsEmpty;
    if (typing.step === 'pasted') {
      if (holdsText) typing.step = 'drawn';
    } else if (typing.step === 'pressed' && (view.boxIsEmpty || (!view.inBox && !turns.running))) this.taken(typing);
    else if (holdsText && view.inBox) this.press(typing);
  }

  private press(typing: Typing): void {
    const { port, box, receipts } = this.core;
    const { turns, conversation, view } = this.parts;
    if (typing.step === 'pressed' && performance.now() - this.pressedMs < PRESS_AGAIN_MS) return;
    const { prompt } = typing;
    if (typing.step === 'pressed' && turns.running && port.screenText().includes(NOT_IN_TURN)) {
      box.takeOut(prompt);
      return void receipts.refuse(
        new Refusal('command-in-turn', 'Gemini CLI takes that command only when it is at rest.'),
      );
    }
    const { queue, submit } = this.parts.keys();
    // During a turn a dialog may open at any moment, and Enter would approve it.
    const mayAsk = turns.running && view.title !== 'ready';
    if (!turns.running) conversation.submitted(prompt);
    box.press((mayAsk ? queue[0] : undefined) ?? submit[0] ?? []);
    box.draft.submitted();
    typing.step = 'pressed';
    typing.isQueued = turns.running;
    this.pressedMs = performance.now();
  }

  /** The record tells nothing of a command, nor of a prompt in the CLI's own queue. */
  private taken({ prompt, isQueued }: Typing): void {
    const { turns, view } = this.parts;
    this.typing = null;
    if (isCommand(prompt) || isQueued) this.core.receipts.accept();
    else if (view.title === null) turns.begin();
    else this.core.receipts.notice(PROMPT_HOOKS_TAKE_MS);
  }
}
