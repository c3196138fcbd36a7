import { closeSync } from 'node:fs';
import { ReadStream } from 'node:tty';
import { Signal } from '../lifetime/signal';
import type { Size } from '../protocol/program';
import type { Terminal } from '../protocol/terminal';
import { readingInto } from '../system/reading';

// A terminal that takes no more output must not keep its launcher waiting.
const FLUSH_PATIENCE_MS = 1000;

/** A terminal that the host has open itself. Whoever owns it has put it in raw mode, and reports its size. */
export class TtyTerminal implements Terminal {
  readonly input = new Signal<Buffer>();
  readonly resized = new Signal();
  readonly drained = new Signal();
  readonly closed = new Signal();
  private readonly stream: ReadStream;
  private open = true;

  constructor(
    private readonly fd: number,
    public size: Size,
    private readonly onReleased: (message: string) => void,
  ) {
    // Unlike a tty.WriteStream, this writes without blocking.
    this.stream = new ReadStream(fd, { writable: true, ...readingInto((bytes) => this.input.emit(bytes)) }).resume();
    this.stream.on('drain', () => this.drained.emit());
    this.stream.on('error', () => this.release(''));
    this.stream.on('end', () => this.release(''));
  }

  resize(size: Size): void {
    this.size = size;
    this.resized.emit();
  }

  write(data: string | Uint8Array): boolean {
    return this.open && this.stream.write(data);
  }

  release(message: string): void {
    if (!this.open) return;
    this.open = false;
    this.stream.pause();
    const patience = setTimeout(() => this.stream.destroy(), FLUSH_PATIENCE_MS);
    const wasReopened = (this.stream as { _handle?: { fd: number } })._handle?.fd !== this.fd;
    const finish = (): void => {
      clearTimeout(patience);
      // libuv opens a tty anew where it can, and then closes only its own descriptor.
      if (wasReopened && this.fd > 2) closeSync(this.fd);
      this.onReleased(message);
    };
    if (this.stream.closed) finish();
    else this.stream.once('close', finish).write('', () => this.stream.destroy());
    this.closed.emit();
  }
}
