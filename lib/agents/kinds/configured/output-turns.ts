import { Timer } from '../../../lifetime/timer';
import type { DriverPort } from '../../adapter';
import { keepFields } from '../../driver/kept';
import type { TurnSignals } from '../../driver/turn-signals';

// Longer than a program takes to show a key, or to draw itself at a new size.
const ECHO_MS = 1000;

/** Guesses the turns of a CLI that reports nothing: once it has had a prompt, output is work and silence is its end. */
export class OutputTurns {
  private readonly silence: Timer;
  private lastOutputMs = -Infinity;
  private echoUntilMs = -Infinity;
  /** Until then, what it prints is its start-up. */
  private hasHadPrompt = false;
  private isInterrupted = false;

  constructor(
    private readonly port: DriverPort,
    private readonly turns: TurnSignals,
    private readonly silenceMs: number,
  ) {
    this.silence = new Timer(port.scope);
    keepFields(port, 'output-turns', this, () => ({
      hasHadPrompt: this.hasHadPrompt,
      isInterrupted: this.isInterrupted,
    }));
    if (port.keep('output-silence', () => this.silence.pending)) this.awaitSilence();
  }

  prompted(): void {
    this.hasHadPrompt = true;
    this.isInterrupted = false;
    this.echoUntilMs = -Infinity;
  }

  /** What it prints next is only a key that was typed, or its screen at a new size. */
  expectEcho(): void {
    this.echoUntilMs = performance.now() + ECHO_MS;
  }

  interrupted(): void {
    this.isInterrupted = true;
    this.awaitSilence();
  }

  output(): void {
    const isWork = this.hasHadPrompt && performance.now() > this.echoUntilMs;
    if (isWork && !this.turns.running) this.turns.start();
    this.awaitSilence();
  }

  awaitSilence(): void {
    this.lastOutputMs = performance.now();
    this.silence.setIfIdle(this.silenceMs, () => this.checkSilence());
  }

  /** The CLI has begun to report. */
  stop(): void {
    this.silence.cancel();
  }

  // The timer is not moved for each piece of output: it looks back when it fires.
  private checkSilence(): void {
    const remainingMs = this.lastOutputMs + this.silenceMs - performance.now();
    if (remainingMs > 0) return this.silence.set(remainingMs, () => this.checkSilence());
    // A program may set its terminal up long before it draws anything.
    if (!this.port.summary().heard && this.port.screenText().trim() === '') return;
    this.turns.ready();
    if (!this.turns.running) return;
    if (this.isInterrupted) this.turns.interrupt();
    else this.turns.end();
    this.isInterrupted = false;
  }
}
