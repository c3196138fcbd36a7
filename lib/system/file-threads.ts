/** Node's own four would be used up by the panes of one mount that stalls. An idle thread costs a few kB. */
export const FILE_THREADS = 32;

/** Call before the first asynchronous file call, which is when Node starts its threads. */
export function startFileThreads(): void {
  const inherited = process.env.UV_THREADPOOL_SIZE;
  process.env.UV_THREADPOOL_SIZE = String(FILE_THREADS);
  process.getBuiltinModule('node:fs').access('/', () => undefined);
  // Panes inherit this environment.
  if (inherited === undefined) delete process.env.UV_THREADPOOL_SIZE;
  else process.env.UV_THREADPOOL_SIZE = inherited;
}
