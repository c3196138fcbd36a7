import { Signal } from '../../lifetime/signal';
import { Timer } from '../../lifetime/timer';
import { until } from '../../lifetime/until';
import type { Occurrence, Reported } from '../../status/facts';
import type { DriverPort } from '../adapter';
import { emit } from './emit';

// The first turn of a cold CLI on a loaded machine.
const TURN_BEGINS_WITHIN_MS = 30_000;
// A slash command may be handled with no turn, and a queued prompt follows its turn at once or has joined it.
const FOLLOW_UP_WITHIN_MS = 2000;
// Long enough for the hook of a queued prompt, or a report that the hook has overtaken.
const END_HOLD_MS = 250;
// Longer than a command such as /clear takes, and shorter than its turn is expected for.
const START_HOLD_MS = 1500;

/** The turns of one launch, and the timers around them. */
export class TurnSignals {
  private readonly lapse: Timer;
  private readonly starting: Timer;
  private readonly ending: Timer;
  private readonly changed = new Signal();
  private isReady = false;
  private patienceMs = TURN_BEGINS_WITHIN_MS;

  constructor(private readonly port: DriverPort) {
    this.lapse = new Timer(port.scope);
    this.starting = new Timer(port.scope);
    this.ending = new Timer(port.scope);
    port.scope.defer(() => this.changed.emit());
  }

  /** False from the hook that ends a turn, though the status may not show that yet. */
  get running(): boolean {
    return this.port.summary().turnRunning && !this.ending.pending;
  }

  /** Resolves once a prompt that has just been sent has begun its turn, or is known to begin none. */
  async begun(): Promise<void> {
    await until(this.changed, () => (this.lapse.pending && !this.port.scope.closed ? undefined : true));
  }

  /** False if the turn still runs after that time. */
  stopsWithin(ms: number): Promise<boolean> {
    const stopped = (): true | undefined => (this.running && !this.port.scope.closed ? undefined : true);
    return until(this.changed, stopped, AbortSignal.timeout(ms)).catch(() => false);
  }

  ready(): void {
    if (this.isReady) return;
    this.isReady = true;
    this.emit({ type: 'ready' });
  }

  expect(prompt: string): void {
    const mayStartNoTurn = /^\s*[/!]/.test(prompt) || this.running;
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

  say(text: string | null | undefined): void {
    if (text) this.emit({ type: 'message', text });
  }

  /** For a CLI that cannot say whether another turn follows at once. */
  endSoon(): void {
    this.confirmStart();
    this.ending.set(END_HOLD_MS, () => this.end());
  }

  end(): void {
    this.conclude({ type: 'turn-ended' });
  }

  fail(error: string | null): void {
    this.conclude({ type: 'turn-failed', error });
  }

  interrupt(): void {
    this.conclude({ type: 'turn-interrupted' });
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
    if (state === 'idle') this.starting.cancel();
    this.confirmStart();
    if (state !== 'working' && this.ending.pending) this.end();
    this.emit({ type: 'reported', state, text });
  }

  private confirmStart(): void {
    if (!this.starting.pending) return;
    this.starting.cancel();
    this.reported('working', null);
  }

  private conclude(occurrence: Occurrence): void {
    this.ending.cancel();
    this.emit(occurrence);
  }

  private emit(occurrence: Occurrence): void {
    emit(this.port, occurrence);
    const { turnExpected, turnRunning } = this.port.summary();
    if (turnExpected && this.isReady && !turnRunning) this.lapse.setIfIdle(this.patienceMs, () => this.stopExpecting());
    else this.lapse.cancel();
    this.changed.emit();
  }
}
