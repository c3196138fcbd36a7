import { Scope } from './scope';
import type { Listenable } from './signal';

/** The first value that `check` gives, now or after a change. Rejects if `check` throws or the signal aborts. */
export async function until<T>(
  changed: Listenable<unknown>,
  check: () => T | undefined,
  signal?: AbortSignal,
): Promise<T> {
  const scope = new Scope();
  try {
    return await new Promise<T>((resolve, reject) => {
      const look = (): void => {
        if (scope.closed) return;
        try {
          const value = check();
          if (value === undefined) return signal?.throwIfAborted();
          resolve(value);
        } catch (error) {
          reject(error instanceof Error ? error : new Error(String(error)));
        }
        // At once: a check may act, as typing a prompt does, and must not run again on the change that this causes.
        scope.close();
      };
      scope.defer(changed.listen(look));
      signal?.addEventListener('abort', look);
      scope.defer(() => signal?.removeEventListener('abort', look));
      look();
    });
  } finally {
    scope.close();
  }
}

/** Runs a job with a signal that aborts with `reason` after that time, or when `outer` does. */
export async function within<T>(
  ms: number,
  reason: () => Error,
  outer: AbortSignal | undefined,
  job: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const follow = (): void => controller.abort(outer?.reason);
  // A longer delay overflows, and fires at once.
  const timer = setTimeout(() => controller.abort(reason()), Math.min(ms, 2 ** 31 - 1));
  if (outer?.aborted) follow();
  outer?.addEventListener('abort', follow);
  try {
    return await job(controller.signal);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener('abort', follow);
  }
}
