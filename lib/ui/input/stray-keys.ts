// Longer than the gaps within a typed sentence, and shorter than it takes to read a request.
export const TYPING_PAUSE_MS = 500;
// Someone who is known to be in a sentence may stop for this long between its words.
const PROSE_PAUSE_MS = 1000;

/** Keeps keys that were meant for one thing from landing on the next: once tripped, it drops them until a pause. */
export class StrayKeyFilter {
  private lastKeyAt = -Infinity;
  private reason: string | null = null;
  private evenAfterLeader = false;
  private typing = false;
  private pauseMs = TYPING_PAUSE_MS;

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
    this.pauseMs = TYPING_PAUSE_MS;
  }

  /** A sentence is being typed where letters are commands. */
  tripForProse(now: number): void {
    this.trip('That looks like typing, and here each letter is a command');
    this.pauseMs = PROSE_PAUSE_MS;
    this.lastKeyAt = now;
  }

  /** Whether a key that came now would be dropped. */
  isDropping(now: number): boolean {
    return this.reason !== null && now - this.lastKeyAt < this.pauseMs;
  }

  /** As `trip`, where a single key decides, and a finger may be on its way to it. */
  tripForNextKey(reason: string, now: number): void {
    this.trip(reason);
    this.evenAfterLeader = true;
    this.lastKeyAt = now;
  }

  /** The user has chosen where keys go. */
  rest(): void {
    this.lastKeyAt = -Infinity;
  }

  /** The leader and Escape show that the user has stopped typing, but not that they have read what has changed. */
  typingStopped(): void {
    if (this.reason === null || !this.evenAfterLeader) this.rest();
  }

  /** Counts a key, and gives the reason if it must be dropped. */
  check(now: number): string | null {
    if (!this.isDropping(now)) this.reason = null;
    this.lastKeyAt = now;
    this.typing = true;
    return this.reason;
  }
}
