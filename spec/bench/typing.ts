import { setTimeout as delay } from 'node:timers/promises';
import type { Run } from './run';

/** A program that sends each key back itself, as an editor does. */
export const ECHO = 'stty raw -echo; exec cat';
// A fast typist, and longer than a frame.
const KEY_GAP_MS = 25;

/** Letters that nothing else on the screen has, so that each echo is known by its bytes. */
export const rareLetters = (count: number, from = 0) =>
  Array.from({ length: count }, (_, index) => String.fromCodePoint(0x100 + from + index));

/** Types into the first pane, and returns the milliseconds to each echo. */
export async function echoes({ terminal }: Run, count = 150, from = 0): Promise<number[]> {
  const letters = rareLetters(count, from);
  const delays: number[] = [];
  for (const letter of letters) {
    await delay(KEY_GAP_MS + Math.random() * 10);
    delays.push(await terminal.delayOf(letter, () => terminal.type(letter)));
  }
  await terminal.shows(...letters);
  return delays;
}
