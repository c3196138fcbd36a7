import { Signal } from '../lifetime/signal';
import { bytesFrame } from '../protocol/frames';
import type { Size } from '../protocol/program';
import type { Terminal } from '../protocol/terminal';
import type { Peer } from './peer';

/** A terminal behind a relay. */
export class SocketTerminal implements Terminal {
  readonly input = new Signal<Buffer>();
  readonly resized = new Signal();
  readonly drained = new Signal();
  readonly closed = new Signal();
  private open = true;

  constructor(
    private readonly peer: Peer,
    public size: Size,
  ) {
    peer.socket.on('drain', () => this.drained.emit());
    peer.scope.defer(() => this.release(''));
  }

  resize(size: Size): void {
    this.size = size;
    this.resized.emit();
  }

  write(data: string | Uint8Array): boolean {
    return this.open && this.peer.socket.write(bytesFrame(data));
  }

  release(message: string): void {
    if (!this.open) return;
    this.open = false;
    this.peer.finish({ type: 'released', message });
    this.closed.emit();
  }
}
