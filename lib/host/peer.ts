import type { Socket } from 'node:net';
import { Scope } from '../lifetime/scope';
import { bytesFrame, messageFrame } from '../protocol/frames';
import type { HostMessage } from '../protocol/messages';

/** One client on the socket. */
export class Peer {
  /** Closes when the client has gone. */
  readonly scope = new Scope();
  readonly closed: Promise<void>;

  constructor(readonly socket: Socket) {
    // A client that vanishes is no error; `close` follows.
    socket.on('error', () => undefined);
    this.closed = new Promise((resolve) => {
      socket.once('close', () => {
        resolve();
        this.scope.close();
      });
    });
  }

  /** Aborts when the client has gone. */
  gone(): AbortSignal {
    const controller = new AbortController();
    this.scope.defer(() => controller.abort());
    return controller.signal;
  }

  send(message: HostMessage): void {
    if (this.socket.writable) this.socket.write(messageFrame(message));
  }

  /** Resolves once the system has taken them, or the client has gone. */
  sendBytes(bytes: Buffer): Promise<void> {
    return new Promise((resolve) => this.socket.write(bytesFrame(bytes), () => resolve()));
  }

  finish(message: HostMessage): void {
    if (this.socket.writable) this.socket.end(messageFrame(message));
  }
}
