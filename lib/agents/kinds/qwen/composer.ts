import { Refusal } from '../../../errors/refusal';
import { Timer } from '../../../lifetime/timer';
import type { UserInput } from '../../../protocol/keys';
import type { DriverCore } from '../../driver/core';
import { comesTrue } from '../../driver/interruption';
import { keepFields } from '../../driver/kept';
import type { KeyBindings } from '../../driver/key-bindings';
import { isCommand } from '../../driver/receipts';
import { FileLane } from '../../files/file-lane';
import { readSettings } from './settings';
import type { SideChannel } from './side-channel';

const KEYS: KeyBindings = {
  submit: [['Enter'], ['C-q']],
  newline: [['S-Enter'], ['C-Enter'], ['C-j']],
  interrupt: [['C-c']],
  editor: [['C-x']],
  vim: null,
};
// It takes a second or more to read a paste of this length, so a longer prompt goes by the side channel.
const MAX_PASTED_CHARS = 50_000;
// Escape puts the prompt of the turn back, and Ctrl+Z is undo.
const BRINGS_BACK = ['Escape', 'C-z'];
const TAKES_SUGGESTION = ['Tab', 'Right'];
const LOOK_EVERY_MS = 300;
const BOX_RETURNS_WITHIN_MS = 5000;
// Its report of rest follows a command that is quick. One that is slow counts as taken after this.
const COMMAND_VERDICT_MS = 3000;
// A new Qwen Code shows its input box within this of its first hook, on a loaded machine too.
const BOX_OPENS_WITHIN_MS = 6000;

/** Qwen Code's input box. It has the terminal's cursor whenever it takes keys, and no dialog or menu ever has. */
export class Composer {
  private readonly files = new FileLane();
  private readonly look: Timer;
  private readonly opening: Timer;
  private awaitsOpening = false;
  /** A key may have put text in the box that was never typed. */
  private mayHoldText = false;
  /** The user has typed nothing since nsq's last prompt, so that is all that can come back. */
  private isUntouched = true;
  private hasDrawn = false;

  constructor(
    private readonly core: DriverCore,
    private readonly channel: SideChannel,
  ) {
    const { port, box } = core;
    this.look = new Timer(port.scope);
    this.opening = new Timer(port.scope);
    const isTakenOver = keepFields(port, 'qwen-composer', this, () => ({
      awaitsOpening: this.awaitsOpening,
      mayHoldText: this.mayHoldText,
      isUntouched: this.isUntouched,
    }));
    if (port.keep('qwen-opening', () => this.opening.pending)) this.awaitOpening();
    if (!isTakenOver) box.keys = KEYS;
  }

  get holdsDraft(): boolean {
    return this.core.box.draft.present || (this.mayHoldText && this.line !== null && !this.isEmpty);
  }

  /** What stands before the cursor, with the mark of the box. Null while the box is not in view. */
  private get line(): string | null {
    return this.core.port.lineBeforeCursor();
  }

  private get isEmpty(): boolean {
    return /^[>*!]$/.test(this.line ?? '');
  }

  async readKeys(): Promise<KeyBindings> {
    const { usesVim } = await readSettings(this.core.spec, this.files);
    const { box } = this.core;
    // It starts in normal mode.
    if (usesVim && !box.keys.vim) box.draft.inNormalMode = true;
    return { ...KEYS, vim: usesVim ? { insertsAfterSubmit: false } : null };
  }

  /** It is ready once its box is in view. */
  watchForOpening(): void {
    this.awaitsOpening = true;
    this.output();
  }

  /** It has started, so a box that does not come is behind a question, such as whether the folder is trusted. */
  awaitOpening(): void {
    const { port, requests } = this.core;
    this.watchForOpening();
    this.opening.set(BOX_OPENS_WITHIN_MS, () => {
      const id = /\btrust\b/i.test(port.screenText()) ? 'trust' : '';
      requests.showReported({ state: 'blocked', id, kind: 'question', app: null, text: null });
    });
  }

  opened(): void {
    if (this.awaitsOpening) this.core.requests.showReported(undefined);
    this.awaitsOpening = false;
    this.opening.cancel();
    this.core.silentStart.end();
    this.core.turns.ready();
  }

  output(): void {
    this.hasDrawn = true;
    if (this.awaitsOpening) this.look.setIfIdle(LOOK_EVERY_MS / 3, () => this.line && this.opened());
  }

  take(input: UserInput): void {
    const { box } = this.core;
    const key = input.type === 'key' ? input.key : '';
    const bringsBack = BRINGS_BACK.includes(key);
    if (bringsBack && this.isUntouched) box.mayHoldLeftover = true;
    else if (bringsBack || TAKES_SUGGESTION.includes(key)) {
      this.mayHoldText = true;
      box.pause(LOOK_EVERY_MS * 2);
    } else if (key === 'Enter' || key === 'C-c') this.mayHoldText = false;
    this.isUntouched &&= bringsBack || input.type === 'click';
    box.take(input);
  }

  /** Refuses unless what is typed next goes to the box, as a prompt. */
  async reach(): Promise<void> {
    const { box } = this.core;
    let line: string | null = null;
    if (!(await comesTrue(() => (line = this.line) !== null, BOX_RETURNS_WITHIN_MS)))
      throw new Refusal('menu-open', 'A menu is over its input box, so nothing was sent. Close it in its pane.');
    if (String(line).startsWith('!'))
      throw new Refusal(
        'shell-mode',
        'It is in shell mode, where a prompt would run as a command. Leave that in its pane.',
      );
    // As after recalling history, the box holds more than the keys tell.
    if (this.mayHoldText && this.holdsDraft) box.draft.take({ type: 'key', key: 'Up', text: null });
    this.mayHoldText = false;
  }

  /** Qwen Code tells nothing of a prompt during a turn until the model is free to take it. Only its box is empty again. */
  enter(prompt: string): void {
    const { port, box, receipts } = this.core;
    // If it cannot be written, no sign of it comes, and it is held.
    if (prompt.length > MAX_PASTED_CHARS && this.channel.isHeard) this.channel.submit(prompt).catch(() => undefined);
    else {
      box.resumeInserting();
      box.enter(prompt);
    }
    this.isUntouched = true;
    this.hasDrawn = false;
    const check = (): void => {
      if (!receipts.awaits(prompt)) return;
      const isEmptied = this.hasDrawn && this.isEmpty;
      if (isCommand(prompt) && (isEmptied || this.line === null)) receipts.notice(COMMAND_VERDICT_MS);
      else if (isEmptied && port.summary().turnRunning) receipts.accept();
      else this.look.set(LOOK_EVERY_MS, check);
    };
    if (isCommand(prompt) || port.summary().turnRunning) this.look.set(LOOK_EVERY_MS, check);
  }

  /** The prompt has begun a turn of its own, and hooks of the user's may still block it. */
  stopWatching(): void {
    this.look.cancel();
  }
}
