// Lets long work in the background keep out of the way of a key's echo.
import { setTimeout as delay } from 'node:timers/promises';

/** For this long after a key, the user counts as typing. */
export const TYPING_MS = 500;
// Many times what one piece of that work takes, so that most keys find the thread free.
const REST_MS = 40;

let lastKeyMs = -Infinity;

export function noteTyping(): void {
  lastKeyMs = performance.now();
}

/** Call it between two pieces of the work. */
export async function giveWayToTyping(): Promise<void> {
  if (performance.now() - lastKeyMs < TYPING_MS) await delay(REST_MS);
}
