import { Refusal } from '../../errors/refusal';
import type { UserInput } from '../../protocol/keys';
import type { DriverCore } from './core';
import { emit } from './emit';
import { comesTrue, INTERRUPT_WORKS_WITHIN_MS, interruptUntil } from './interruption';
import type { Chord } from './key-bindings';
import type { Prompter } from './prompter';

// An Escape that only leaves vim's insert mode has no effect to wait for.
const LEAVES_INSERT_MODE_WITHIN_MS = 1000;
// A hook tells of an interrupt before the CLI's screen has taken it in. With a prompt in its own queue, it never rests.
const RESTS_WITHIN_MS = 1000;

// An interrupt and a prompt must not cross:
//
//   prompt, interrupt    too soon, the interrupt misses the turn, or the CLI drops the prompt unrecorded
//   interrupt, prompt    too soon, the CLI runs the prompt and puts it back in its input box as well

/** `stopTurn` resolves to false if there was nothing to interrupt. */
export function interruptBetweenPrompts(core: DriverCore, stopTurn: () => Promise<boolean>): Promise<boolean> {
  return core.box.holdDuring(async () => {
    await core.receipts.answered();
    await core.turns.begun();
    const isInterrupted = await stopTurn();
    if (isInterrupted) emit(core.port, { type: 'interrupt-confirmed' });
    return isInterrupted;
  });
}

interface InterruptHabits {
  /** Is told of each key that is pressed, as if the user had typed it. */
  input(input: UserInput): void;
  /** The keys that turn down the dialog that is open, where that is not Escape. */
  dismissal?(): Chord;
}

/** Interrupts a turn with the user's own key for that. */
export class KeyInterrupter {
  constructor(
    private readonly core: DriverCore,
    private readonly prompter: Pick<Prompter, 'refreshKeys'>,
    private readonly habits: InterruptHabits,
  ) {}

  /** There is nothing to interrupt. */
  private get rests(): boolean {
    return !this.core.port.summary().turnRunning && this.core.requests.all.length === 0;
  }

  interrupt(): Promise<boolean> {
    return interruptBetweenPrompts(this.core, () => this.stopTurn());
  }

  private async stopTurn(): Promise<boolean> {
    const { port, turns, box, requests } = this.core;
    await this.prompter.refreshKeys();
    // At a trust dialog, which no hook tells of, Escape would quit.
    if (this.rests) return false;
    const before = turns.interruptions;
    const isOver = (): boolean => this.rests || port.scope.closed;
    const wasInserting = !box.draft.inNormalMode;
    await interruptUntil(
      () => isOver() || turns.interruptions > before,
      () => this.press(),
    );
    await comesTrue(isOver, RESTS_WITHIN_MS);
    if (wasInserting && !requests.dialogOpen) box.resumeInserting();
    return true;
  }

  /** Returns how long its effect may take. */
  private press(): number {
    const { box, requests } = this.core;
    const chord = requests.dialogOpen ? (this.habits.dismissal?.() ?? ['Escape']) : box.keys.interrupt[0];
    if (!chord) throw new Refusal('no-interrupt-key', 'Its settings leave no key that nsq can press to interrupt it.');
    const wasInserting = !box.draft.inNormalMode;
    box.press(chord);
    for (const key of chord) this.habits.input({ type: 'key', key, text: null });
    return wasInserting && box.draft.inNormalMode ? LEAVES_INSERT_MODE_WITHIN_MS : INTERRUPT_WORKS_WITHIN_MS;
  }
}
