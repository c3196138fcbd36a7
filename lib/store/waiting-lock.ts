import { setTimeout as delay } from 'node:timers/promises';
import { releaseLock, takeLock } from './lock';

const POLL_MS = 100;

/** Runs `work` once no other host holds the lock in this folder. `onWait` is called if there is a wait. */
export async function withLock<T>(
  folder: string,
  signal: AbortSignal,
  work: () => Promise<T>,
  onWait?: () => void,
): Promise<T> {
  for (let tries = 0; !(await takeLock(folder)); tries++) {
    if (tries === 0) onWait?.();
    await delay(POLL_MS);
    signal.throwIfAborted();
  }
  try {
    return await work();
  } finally {
    releaseLock(folder);
  }
}
