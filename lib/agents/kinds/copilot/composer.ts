import { messageOf, Refusal } from '../../../errors/refusal';
import { Timer } from '../../../lifetime/timer';
import { plainLine } from '../../../text/plain';
import type { DriverCore } from '../../driver/core';
import { draftInTheWay } from '../../driver/input-box';
import { comesTrue } from '../../driver/interruption';
import { isCommand } from '../../driver/receipts';

// The mark before its text depends on the terminal's colours, and its sidebar may be to the left of that.
const START_OF_ROW = /^>$|(?:^|\s)[❯┃]$/;
const START_OF_TEXT = /^>$|(?:^|\s)[❯┃](?:\s|$)/;
const EDGE_OF_BOX = /[▄▀─]{8}/;
const LOOK_EVERY_MS = 20;
// It does nothing in a dialog, and leaves vim's normal mode.
const PROBE = 'A';
const ONLY_PROBES = /[❯┃] A+$/;
const KEY_WORKS_WITHIN_MS = 1000;
const BOX_RETURNS_WITHIN_MS = 5000;
const REFUSAL_SHOWS_WITHIN_MS = 2000;
const COMMAND_ANSWERS_WITHIN_MS = 300;
const HOOK_MAY_WAIT_MS = 1500;
const DIALOG_SHOWS_WITHIN_MS = 500;
const SIGNED_OUT = 'You must be logged in';

/**
 * Copilot's input box. Nothing tells when it takes keys: they are lost while it starts, cancels or clears, and a dialog
 * that has just opened takes an Enter for a yes. But the terminal's cursor is shown only where text can be typed.
 */
export class Composer {
  private readonly next: Timer;
  private isEntering = false;
  private dialogDueUntilMs = 0;

  constructor(private readonly core: DriverCore) {
    this.next = new Timer(core.port.scope);
  }

  get hasCursor(): boolean {
    return this.core.port.lineBeforeCursor() !== null;
  }

  /** It has been drawn, with text in it or not. */
  get isUp(): boolean {
    return this.core.port.takesPastes() && START_OF_TEXT.test(this.core.port.lineBeforeCursor() ?? '');
  }

  get isEmpty(): boolean {
    const { port } = this.core;
    if (!START_OF_ROW.test(port.lineBeforeCursor() ?? '')) return false;
    // Text that fills its last row has the cursor at the start of another.
    const rows = port.screenText().split('\n');
    const [top = 0, bottom = 0] = [...rows.keys()].filter((row) => EDGE_OF_BOX.test(rows[row] ?? '')).slice(-2);
    return bottom - top <= 2;
  }

  get holdsText(): boolean {
    return this.hasCursor && !this.isEmpty;
  }

  /** Refuses while a menu is open, or text that no key accounts for is in the box. `force` makes a draft of that. */
  async check(force: boolean): Promise<void> {
    const { port, box } = this.core;
    const isCovered = (): boolean => !port.summary().ready;
    const isClear = (): boolean => (box.draft.present || force ? this.hasCursor : this.isEmpty || this.showsProbe);
    if (!isClear()) await comesTrue(() => isClear() || isCovered(), BOX_RETURNS_WITHIN_MS);
    if (isCovered()) return;
    if (!this.hasCursor)
      throw new Refusal('menu-open', 'A menu is open in its pane, so nothing was sent. Close it first.');
    if (this.isEmpty || this.showsProbe || box.draft.present) return;
    if (!force) throw draftInTheWay();
    box.draft.take({ type: 'key', key: 'Up', text: null });
  }

  /** Each step waits until the box shows the last. A paste cannot be repeated safely, so a letter goes ahead of it. */
  enter(prompt: string, then: () => void = () => this.awaitSign(prompt)): void {
    const { box } = this.core;
    this.isEntering = true;
    const submitted = (): void => {
      this.isEntering = false;
      then();
    };
    const submit = (): void => {
      box.take({ type: 'key', key: 'Enter', text: null });
      const isTaken = (): boolean => !this.holdsText || box.draft.present;
      if (!isCommand(prompt)) return this.pressUntil('Enter', isTaken, submitted, () => true);
      // A second Enter could choose in the menu that the command opens.
      this.next.set(COMMAND_ANSWERS_WITHIN_MS, () =>
        this.once(
          () => this.holdsText,
          () => {
            this.core.port.press('Enter');
            this.once(isTaken, submitted);
          },
        ),
      );
    };
    const paste = (): void => {
      box.paste(prompt);
      this.once(() => this.holdsText, submit);
    };
    const erase = (): void =>
      this.pressUntil(
        'C-u',
        () => this.isEmpty,
        paste,
        () => this.showsProbe,
      );
    box.resumeInserting();
    this.pressUntil(
      PROBE,
      () => this.showsProbe,
      erase,
      () => this.isEmpty,
    );
  }

  /** The prompt's fate is known, or its sender has given up. */
  stop(): void {
    this.next.cancel();
    this.isEntering = false;
  }

  /** A permission may be asked for as soon as this resolves, so no Enter of nsq's is to be on its way then. */
  async makeWayForDialog(): Promise<void> {
    await comesTrue(() => !this.isEntering, HOOK_MAY_WAIT_MS);
    this.dialogDueUntilMs = performance.now() + DIALOG_SHOWS_WITHIN_MS;
  }

  private get showsProbe(): boolean {
    return ONLY_PROBES.test(this.core.port.lineBeforeCursor() ?? '');
  }

  /** A dialog's text field has the cursor too. */
  private once(isSo: () => boolean, then: () => void): void {
    try {
      if (!this.core.requests.dialogOpen && performance.now() >= this.dialogDueUntilMs && isSo()) then();
      else this.next.set(LOOK_EVERY_MS, () => this.once(isSo, then));
    } catch (error) {
      this.core.receipts.doubt(messageOf(error));
    }
  }

  /** Presses the key, and again now and then while `isDue`. */
  private pressUntil(key: string, hasWorked: () => boolean, then: () => void, isDue: () => boolean): void {
    let pressedMs = -Infinity;
    this.once(() => {
      if (hasWorked()) return true;
      if (!isDue() || performance.now() - pressedMs < KEY_WORKS_WITHIN_MS) return false;
      pressedMs = performance.now();
      this.core.port.press(key);
      return false;
    }, then);
  }

  /** Copilot tells nothing of a command, nor of a prompt during a turn until the model is free to take that. */
  private awaitSign(prompt: string): void {
    const { port, receipts, turns } = this.core;
    if (!isCommand(prompt) && !turns.running) return this.watchForSignOut();
    const command = /^\s*(\/\S+)/.exec(prompt)?.[1];
    const judge = (): void => {
      if (!command || !port.screenText().includes(`Unknown command: ${command}`)) return receipts.accept();
      const cause = `Copilot did not take ${plainLine(command, 60)} as a command, so nothing was sent.`;
      receipts.refuse(new Refusal('unknown-command', `${cause} To send it as a prompt, put a word before it.`));
    };
    this.next.set(command ? COMMAND_ANSWERS_WITHIN_MS : 0, judge);
  }

  /** Signed out, it has its input box as usual, and says why it drops a prompt only on its screen. */
  private watchForSignOut(): void {
    const { port, receipts, notices } = this.core;
    this.next.set(REFUSAL_SHOWS_WITHIN_MS, () => {
      if (notices.hooksHeard) return;
      if (port.screenText().includes(SIGNED_OUT)) receipts.doubt('It is not signed in: type /login in its pane.');
      else this.watchForSignOut();
    });
  }
}
