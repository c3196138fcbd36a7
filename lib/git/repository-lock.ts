const lastInLine = new Map<string, Promise<unknown>>();

function unlessAborted(turn: Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    const cancel = (): void => reject(signal?.reason as Error);
    signal?.addEventListener('abort', cancel);
    void turn.then(() => {
      signal?.removeEventListener('abort', cancel);
      resolve();
    });
  });
}

/**
 * Runs the changes to one repository in turn, since two at once would fight over its locks and over a free branch name.
 * `onWait` is called if there is a wait. Work that is cancelled while it waits rejects at once, and never runs.
 */
export async function withRepositoryLock<T>(
  repository: string,
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
  onWait?: () => void,
): Promise<T> {
  signal?.throwIfAborted();
  const ahead = lastInLine.get(repository);
  const result = (async (): Promise<T> => {
    if (ahead) {
      onWait?.();
      await unlessAborted(ahead, signal);
    }
    return work();
  })();
  // One that leaves the line early must not let the next overtake those ahead.
  const done = Promise.allSettled([ahead, result]).then(() => {
    if (lastInLine.get(repository) === done) lastInLine.delete(repository);
  });
  lastInLine.set(repository, done);
  return result;
}
