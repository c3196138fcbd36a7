import type { Scope } from '../../lifetime/scope';
import { Timer } from '../../lifetime/timer';
import { TYPING_PAUSE_MS } from './stray-keys';

/**
 * Where a letter is a command, tells one that was meant from one that is part of a sentence. The first letter of a
 * sentence follows a pause like any command, so only what comes after it can tell:
 *
 *   pause, y, pause      a command, carried out at the end of the second pause
 *   pause, y, o, u       prose: the y was still held when the o came
 *   pause, b, y, pause   prose: the b only scrolled, and the y came too soon after it
 */
export class ProseGuard {
  private readonly held: Timer;
  private lastLetterAt = -Infinity;

  constructor(scope: Scope) {
    this.held = new Timer(scope);
  }

  /** Forgets the command that was held. False if there was none. */
  cancel(): boolean {
    const wasHeld = this.held.pending;
    this.held.cancel();
    return wasHeld;
  }

  /** For a letter that has acted at once, since it changes nothing. */
  noteHarmless(now: number): void {
    this.lastLetterAt = now;
  }

  /** Runs the command after a pause, unless it is cancelled. False if it is prose already. */
  hold(now: number, command: () => void): boolean {
    if (now - this.lastLetterAt < TYPING_PAUSE_MS) return false;
    this.holdAnyway(command);
    return true;
  }

  /** For a letter that the leader has set apart from those before it. */
  holdAnyway(command: () => void): void {
    this.held.set(TYPING_PAUSE_MS, command);
  }
}
