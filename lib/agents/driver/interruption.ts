import { Refusal } from '../../errors/refusal';

// A list that is open may take the first attempt, and so may vim's insert mode.
const ATTEMPTS = 3;
// Also longer than the time in which a CLI takes two Escapes for one command of their own.
export const INTERRUPT_WORKS_WITHIN_MS = 2500;
const LOOK_EVERY_MS = 25;

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

export async function comesTrue(isTrue: () => boolean, withinMs: number): Promise<boolean> {
  for (let waitedMs = 0; waitedMs < withinMs && !isTrue(); waitedMs += LOOK_EVERY_MS) await pause(LOOK_EVERY_MS);
  return isTrue();
}

/** `attempt` tries once, and gives the time to wait for the effect. Refuses if the turn goes on after them all. */
export async function interruptUntil(
  hasStopped: () => boolean,
  attempt: (number: number) => Promise<number> | number,
): Promise<void> {
  for (let number = 0; number < ATTEMPTS; number++) {
    if (await comesTrue(hasStopped, await attempt(number))) return;
  }
  throw new Refusal('not-interrupted', 'It was asked to stop, and its turn goes on. Look at its pane.');
}
