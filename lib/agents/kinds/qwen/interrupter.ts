import type { DriverCore } from '../../driver/core';
import { interruptBetweenPrompts } from '../../driver/interrupter';
import { interruptUntil, pause } from '../../driver/interruption';
import { settlementOf } from '../../driver/requests';
import type { Answers } from './answers';
import type { Composer } from './composer';
import type { Asking } from './dialogs';
import type { Turns } from './turns';

// A second Ctrl+C within a second of the first makes it quit.
const QUITS_WITHIN_MS = 1500;
// It is slow to tell of its rest on a loaded machine.
const RESTS_WITHIN_MS = 5000;

/** Interrupts with Ctrl+C, since Escape does nothing over a draft, and otherwise puts the prompt back in the input box. */
export class Interrupter {
  private lastCtrlCMs = -Infinity;

  constructor(
    private readonly core: DriverCore<Asking>,
    private readonly parts: { turns: Turns; answers: Answers; composer: Composer },
  ) {}

  private get rests(): boolean {
    const { port, requests } = this.core;
    return port.scope.closed || (!port.summary().turnRunning && requests.all.length === 0);
  }

  interrupt(): Promise<boolean> {
    return interruptBetweenPrompts(this.core, async () => {
      if (this.rests) return false;
      await this.refuseAll();
      while (performance.now() < this.lastCtrlCMs + QUITS_WITHIN_MS) await pause(QUITS_WITHIN_MS / 10);
      if (!this.rests) await this.stopTurn();
      return true;
    });
  }

  ctrlCPressed(): void {
    this.lastCtrlCMs = performance.now();
  }

  /** That ends the turn, unless it is a subagent that asks, or another call has been granted. */
  private async refuseAll(): Promise<void> {
    const { requests } = this.core;
    const refusals = requests.all
      .filter(({ answered }) => !answered)
      .map(async ({ request }) => {
        await requests.confirmed(
          await this.parts.answers.send(request, { type: 'no' }, settlementOf({ type: 'no' }, 'pane')),
        );
      });
    await Promise.allSettled(refusals);
  }

  private async stopTurn(): Promise<void> {
    const { port, turns, box } = this.core;
    const before = turns.interruptions;
    const hadDraft = this.parts.composer.holdsDraft;
    await interruptUntil(
      () => this.rests || turns.interruptions > before,
      (attempt) => {
        this.parts.turns.cutShort();
        // A menu may have taken the first key. Or Qwen Code has stalled, and would read a second Ctrl+C with the first.
        if (attempt < 2) port.press(attempt === 0 ? 'C-c' : 'Escape');
        if (attempt === 1 && !hadDraft) box.mayHoldLeftover = true;
        return RESTS_WITHIN_MS;
      },
    ).finally(() => this.ctrlCPressed());
    // What waited in its own queue has been dropped, and goes back to nsq's.
    turns.stopExpecting();
    // Ctrl+C has emptied the box too, and this undoes that.
    if (hadDraft) port.press('C-z');
  }
}
