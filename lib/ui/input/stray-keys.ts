// Longer than the gaps within a typed sentence, and shorter than it takes to read a request.
export const TYPING_PAUSE_MS = 500;

/** Keeps keys that were meant for one thing from landing on the next: once tripped, it drops them until a pause. */
export class StrayKeyFilter {
  private lastKeyAt = -Infinity;
  private reason: string | null = null;
  private evenAfterLeader = false;
  private typing = false;

  /** False after the Enter that submits a prompt: a request that follows it surprises nobody. */
  get midSentence(): boolean {
    return this.typing;
  }

  promptSubmitted(): void {
    this.typing = false;
  }

  /** What the keys go to has changed. If the user is not typing, that comes to nothing. */
  trip(reason: string): void {
    this.reason = reason;
    this.evenAfterLeader = false;
  }

  /** As `trip`, where a single key decides, and a finger may be on its way to it. */
  tripForNextKey(reason: string, now: number): void {
    this.reason = reason;
    this.evenAfterLeader = true;
    this.lastKeyAt = now;
  }

  /** The user has chosen where keys go. */
  rest(): void {
    this.lastKeyAt = -Infinity;
  }

  /** The leader shows that the user has stopped typing, but not that they have read what has changed. */
  leaderPressed(): void {
    if (this.reason === null || !this.evenAfterLeader) this.rest();
  }

  /** Counts a key, and gives the reason if it must be dropped. */
  check(now: number): string | null {
    if (now - this.lastKeyAt >= TYPING_PAUSE_MS) this.reason = null;
    this.lastKeyAt = now;
    this.typing = true;
    return this.reason;
  }
}
