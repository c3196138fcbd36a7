// Node has no public way to the descriptor under a socket or a terminal.
interface WithHandle {
  _handle?: { fd: number; setBlocking(blocking: boolean): void } | null;
}

/** Null once it has closed. */
export function descriptorOf(stream: object): number | null {
  return (stream as WithHandle)._handle?.fd ?? null;
}

/** On macOS, libuv makes each descriptor that it passes to a child blocking, for the parent too. */
export function stopBlocking(stream: object): void {
  (stream as WithHandle)._handle?.setBlocking(false);
}
