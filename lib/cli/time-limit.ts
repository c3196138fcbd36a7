/** `timeoutMs` is read each time that the arguments are sent, so a host that takes over gets only the time left. */
export function withTimeLimit<Args extends object>(args: Args, ms: number | undefined): Args & { timeoutMs?: number } {
  if (ms === undefined) return args;
  const beganMs = performance.now();
  return {
    ...args,
    get timeoutMs() {
      return Math.max(0, ms - Math.floor(performance.now() - beganMs));
    },
  };
}
