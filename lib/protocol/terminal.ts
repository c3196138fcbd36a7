import type { Listenable } from '../lifetime/signal';
import type { Size } from './program';

/** A user's terminal, as the host sees it: a tty, or a relay at the other end of the socket. */
export interface Terminal {
  readonly size: Size;
  /** The bytes are valid only during the call. */
  readonly input: Listenable<Buffer>;
  readonly resized: Listenable;
  readonly drained: Listenable;
  /** The terminal hung up, or was released. */
  readonly closed: Listenable;
  /** False means: write no more until `drained`. */
  write(data: string | Uint8Array): boolean;
  /** Gives the terminal back with every mode reset, and prints the message under the shell's last line. */
  release(message: string): void;
}
