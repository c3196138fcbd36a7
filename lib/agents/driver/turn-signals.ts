import { Signal } from '../../lifetime/signal';
import { Timer } from '../../lifetime/timer';
import { until } from '../../lifetime/until';
import type { Occurrence, Reported } from '../../status/facts';
import type { DriverPort } from '../adapter';
import { emit } from './emit';
import { keepFields } from './kept';
import { isCommand } from './receipts';

// The first turn of a cold CLI on a loaded machine.
const TURN_BEGINS_WITHIN_MS = 30_000;
// A slash command may be handled with no turn, and a queued prompt follows its turn at once or has joined it.
const FOLLOW_UP_WITHIN_MS = 2000;
// Long enough for the hook of a queued prompt, or a report that the hook has overtaken.
const END_HOLD_MS = 250;
// Longer than a command such as /clear takes, and shorter than its turn is expected for.
const START_HOLD_MS = 1500;
// A CLI at work keeps its screen moving. If it rests this long after a report of the end, the proof was lost.
const STILL_SCREEN_MS = 3000;

/** The turns of one launch, and the timers around them. */
export class TurnSignals {
  private readonly lapse: Timer;
  private readonly starting: Timer;
  private readonly ending: Timer;
  private readonly stillness: Timer;
  readonly changed = new Signal();
  /** Grows when the CLI cuts a turn short. It may go straight on to a queued prompt. */
  interruptions = 0;
  /** A hook or the record told of this turn's start, so one of them has to bear out a report of its end. */
  private endNeedsProof = false;
  /** An interrupt can leave no other sign than a report, which is believed if there was a key or a dialog to cause it. */
  mayBeInterrupted = false;
  /** The report of the end that waits for its proof. */
  private keptBack: { state: Reported; text: string | null } = { state: 'done', text: null };
  private isReady = false;
  private patienceMs = TURN_BEGINS_WITHIN_MS;

  constructor(private readonly port: DriverPort) {
    this.lapse = new Timer(port.scope);
    this.starting = new Timer(port.scope);
    this.ending = new Timer(port.scope);
    this.stillness = new Timer(port.scope);
    port.scope.defer(() => this.changed.emit());
    keepFields(port, 'turns', this, () => ({
      interruptions: this.interruptions,
      endNeedsProof: this.endNeedsProof,
      mayBeInterrupted: this.mayBeInterrupted,
      keptBack: this.keptBack,
      isReady: this.isReady,
      patienceMs: this.patienceMs,
    }));
    const pending = port.keep('turn-timers', () => ({
      lapse: this.lapse.pending,
      starting: this.starting.pending,
      ending: this.ending.pending,
      stillness: this.stillness.pending,
    }));
    if (pending?.lapse) this.lapse.set(this.patienceMs, () => this.stopExpecting());
    if (pending?.starting) this.reportedTentatively();
    if (pending?.ending) this.ending.set(END_HOLD_MS, () => this.end());
    if (pending?.stillness) this.awaitStillness();
  }

  /** False from the hook that ends a turn, though the status may not show that yet. */
  get running(): boolean {
    return this.port.summary().turnRunning && !this.ending.pending;
  }

  /** Resolves once a prompt that has just been sent has begun its turn, or is known to begin none. */
  async begun(): Promise<void> {
    await until(this.changed, () => (this.lapse.pending && !this.port.scope.closed ? undefined : true));
  }

  ready(): void {
    if (this.isReady) return;
    this.isReady = true;
    this.emit({ type: 'ready' });
  }

  expect(prompt: string): void {
    const mayStartNoTurn = isCommand(prompt) || this.running;
    this.patienceMs = mayStartNoTurn ? FOLLOW_UP_WITHIN_MS : TURN_BEGINS_WITHIN_MS;
    this.lapse.cancel();
    this.emit({ type: 'turn-expected', prompt });
  }

  queue(prompt?: string): void {
    this.patienceMs = FOLLOW_UP_WITHIN_MS;
    this.emit({ type: 'prompt-queued', prompt });
  }

  stopExpecting(): void {
    if (this.port.summary().turnExpected) this.emit({ type: 'expectation-lapsed' });
  }

  start(prompt?: string): void {
    this.confirmStart();
    this.ending.cancel();
    this.emit({ type: 'turn-started', prompt });
  }

  /** Any program in the pane can print a report, so a report alone does not end this turn. */
  requireProofOfEnd(): void {
    this.endNeedsProof = true;
  }

  /** A hook or the record says that the work is over. A report of that, if one has been kept back, now counts. */
  endProved(): void {
    this.endNeedsProof = false;
    if (this.stillness.pending) this.reported(this.keptBack.state, this.keptBack.text);
  }

  /** A key has been pressed that may interrupt, or a dialog has closed. */
  allowInterrupt(): void {
    this.mayBeInterrupted = true;
  }

  /** Whether a report of that state would count now. */
  believes(state: Reported): boolean {
    return state === 'working' || !this.endNeedsProof || !this.running || (state === 'idle' && this.mayBeInterrupted);
  }

  output(): void {
    if (this.stillness.pending) this.awaitStillness();
  }

  say(text: string | null | undefined): void {
    if (text) this.emit({ type: 'message', text });
  }

  /** For a CLI that cannot say whether another turn follows at once. */
  endSoon(): void {
    this.confirmStart();
    this.ending.set(END_HOLD_MS, () => this.end());
    // It has ended well, whatever a report has claimed.
    this.keptBack = { state: 'done', text: null };
    this.endProved();
  }

  end(): void {
    this.conclude({ type: 'turn-ended' });
  }

  fail(error: string | null): void {
    this.conclude({ type: 'turn-failed', error });
  }

  interrupt(): void {
    this.interruptions++;
    this.conclude({ type: 'turn-interrupted' });
  }

  /** As `interrupt`, where the CLI goes straight on to a queued prompt. So it proves no report of an end. */
  cutShort(): void {
    this.interruptions++;
    this.emit({ type: 'turn-interrupted' });
  }

  /** The user has turned down what the last turn ended with, so there is nothing new to see. */
  dismiss(): void {
    this.conclude({ type: 'turn-dismissed' });
  }

  /** For a report of work that no hook has borne out yet, and that may be over in a moment with nothing done. */
  reportedTentatively(): void {
    this.starting.setIfIdle(START_HOLD_MS, () => this.reported('working', null));
  }

  reported(state: Reported, text: string | null): void {
    if (!this.believes(state)) {
      this.keptBack = { state, text };
      return this.awaitStillness();
    }
    this.stillness.cancel();
    if (state !== 'working') this.endNeedsProof = this.mayBeInterrupted = false;
    if (state === 'idle') this.starting.cancel();
    this.confirmStart();
    if (state !== 'working' && this.ending.pending) this.end();
    this.emit({ type: 'reported', state, text });
  }

  private awaitStillness(): void {
    this.stillness.set(STILL_SCREEN_MS, () => {
      // A dialog stands still too.
      if (this.port.summary().requests.length > 0) return;
      this.endNeedsProof = false;
      this.reported(this.keptBack.state, this.keptBack.text);
    });
  }

  private confirmStart(): void {
    if (!this.starting.pending) return;
    this.starting.cancel();
    this.reported('working', null);
  }

  private conclude(occurrence: Occurrence): void {
    this.ending.cancel();
    this.emit(occurrence);
    this.endProved();
  }

  private emit(occurrence: Occurrence): void {
    emit(this.port, occurrence);
    const { turnExpected, turnRunning } = this.port.summary();
    if (turnExpected && this.isReady && !turnRunning) this.lapse.setIfIdle(this.patienceMs, () => this.stopExpecting());
    else this.lapse.cancel();
    this.changed.emit();
  }
}
