// A host with no file descriptor left could not even take the call that stops an agent. So it holds some in reserve,
// lets go of them when it runs short, and launches nothing until it has them back.
import { closeSync, openSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { isOutOfDescriptors, outOfDescriptors } from '../errors/system-errors';

// Enough for a client, a look at the process table and a save, all at once.
const RESERVED = 12;
// A pane takes four, and its launch and the next keeper a few more for a moment.
const NEEDED_FREE = 12;
// Longer than a look at a repository takes on a loaded machine.
const PATIENCE_MS = 5000;
const RETRY_MS = 50;

let reserve: number[] = [];

function closeAll(descriptors: number[]): void {
  for (const fd of descriptors) closeSync(fd);
}

/** Empty if there are not that many. */
function take(count: number): number[] {
  const taken: number[] = [];
  try {
    while (taken.length < count) taken.push(openSync('/dev/null', 'r'));
    return taken;
  } catch (error) {
    closeAll(taken);
    if (isOutOfDescriptors(error)) return [];
    throw error;
  }
}

/** Holds the reserve if there is room beside it, and else frees it for use. False if it is freed. */
export function balanceReserve(): boolean {
  if (reserve.length === 0) reserve = take(RESERVED);
  const free = take(NEEDED_FREE);
  closeAll(free);
  if (free.length === 0) closeAll(reserve.splice(0));
  return reserve.length > 0;
}

export function checkSpareDescriptors(): void {
  if (!balanceReserve()) throw outOfDescriptors();
}

/** For what `stop` cannot do without. Other work, such as git's, may have the freed reserve for a moment. */
export async function whenDescriptorsAllow<T>(work: () => Promise<T>): Promise<T> {
  for (let waitedMs = 0; ; waitedMs += RETRY_MS) {
    try {
      return await work();
    } catch (error) {
      if (!isOutOfDescriptors(error) || waitedMs >= PATIENCE_MS) throw error;
      closeAll(reserve.splice(0));
      await delay(RETRY_MS);
    }
  }
}
