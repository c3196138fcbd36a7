import type { SocketConstructorOpts } from 'node:net';

/** Each read is dealt with before the next, so all readers share this, and nothing queues. */
export const readBuffer = Buffer.allocUnsafeSlow(64 << 10);

/** Options for a tty stream whose reads skip the stream machinery and its allocation. The bytes last for the call. */
export function readingInto(take: (bytes: Buffer) => void): SocketConstructorOpts {
  const callback = (length: number): void => take(readBuffer.subarray(0, length));
  return { onread: { buffer: readBuffer, callback } } as SocketConstructorOpts;
}
