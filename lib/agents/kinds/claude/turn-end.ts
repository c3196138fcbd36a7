import { Timer } from '../../../lifetime/timer';
import type { DriverPort } from '../../adapter';
import { keepFields } from '../../driver/kept';
import type { TurnSignals } from '../../driver/turn-signals';

// Its spinner moves for as long as a hook runs. This ends the turn if the transcript never does.
const STILL_SCREEN_MS = 3000;

// The user's own Stop hooks run beside nsq's, and one of them can send the turn back, however long it takes:
//
//   Stop, summary              the turn is over
//   Stop, feedback, summary    it goes on
//   Stop, dequeue, summary     a queued prompt has begun the next
//
// Reports know which it was. Without them, the turn ends at the summary that the transcript has for those hooks.

/** Tells when Claude Code's turn is really over. */
export class TurnEnd {
  private readonly stillness: Timer;
  /** Stop hooks whose summary has yet to be read. */
  private openStops = 0;
  private goesOn = false;

  constructor(
    port: DriverPort,
    private readonly turns: TurnSignals,
  ) {
    this.stillness = new Timer(port.scope);
    keepFields(port, 'turn-end', this, () => ({ openStops: this.openStops, goesOn: this.goesOn }));
    if (this.openStops > 0) this.awaitStillness();
  }

  turnBegan(): void {
    this.openStops = 0;
    this.goesOn = false;
    this.stillness.cancel();
  }

  stopHookRan({ awaitsSummary }: { awaitsSummary: boolean }): void {
    if (!awaitsSummary) return this.turns.endSoon();
    this.openStops++;
    this.awaitStillness();
  }

  /** What follows the Stop hook is more work. */
  workGoesOn(): void {
    if (this.openStops === 0) return;
    this.goesOn = true;
  }

  summaryRead(): void {
    if (this.openStops === 0) return;
    const { goesOn } = this;
    this.goesOn = false;
    if (--this.openStops > 0) return;
    this.stillness.cancel();
    if (!goesOn) this.turns.endSoon();
  }

  output(): void {
    if (this.stillness.pending) this.awaitStillness();
  }

  private awaitStillness(): void {
    this.stillness.set(STILL_SCREEN_MS, () => {
      this.turnBegan();
      this.turns.end();
    });
  }
}
