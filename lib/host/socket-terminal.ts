import type { Socket } from 'node:net';
import { Signal } from '../lifetime/signal';
import { bytesFrame } from '../protocol/frames';
import type { Size } from '../protocol/program';
import type { Terminal } from '../protocol/terminal';

/** A terminal behind a relay. */
export class SocketTerminal implements Terminal {
  readonly input = new Signal<Buffer>();
  readonly resized = new Signal();
  readonly drained = new Signal();
  readonly closed = new Signal();
  private open = true;

  constructor(
    private readonly socket: Socket,
    public size: Size,
    private readonly onReleased: (message: string) => void,
  ) {
    socket.on('drain', () => this.drained.emit());
  }

  resize(size: Size): void {
    this.size = size;
    this.resized.emit();
  }

  write(data: string | Uint8Array): boolean {
    return this.open && this.socket.write(bytesFrame(data));
  }

  release(message: string): void {
    if (!this.open) return;
    this.open = false;
    this.onReleased(message);
    this.closed.emit();
  }
}
