import xterm from '@xterm/headless';
import { Signal } from '../../lib/lifetime/signal';
import { until, within } from '../../lib/lifetime/until';
import { Pty } from '../../lib/panes/pty';

export const SIZE = { cols: 200, rows: 50 };
const PATIENCE_MS = 120_000;

/** The terminal that every multiplexer draws on. Times are taken as bytes arrive, before this parses them. */
export class BenchTerminal {
  readonly started = performance.now();
  readonly exited: Promise<void>;
  bytes = 0;
  private readonly xterm = new xterm.Terminal({ ...SIZE, scrollback: 0, allowProposedApi: true });
  private readonly pty: Pty;
  private readonly arrived = new Signal<Buffer>();
  private readonly parsed = new Signal();
  private arrivedAt = 0;
  private parsedAt = 0;

  constructor([file, ...args]: string[], cwd: string, env: Record<string, string>) {
    let exit: () => void;
    this.exited = new Promise((resolve) => (exit = resolve));
    this.pty = new Pty(
      { program: { file, args, cwd, env }, size: SIZE, outlivesHost: false },
      {
        read: () => {},
        output: (shared) => {
          const at = (this.arrivedAt = performance.now());
          const chunk = Buffer.from(shared);
          this.bytes += chunk.length;
          this.arrived.emit(chunk);
          this.xterm.write(chunk, () => {
            this.parsedAt = at;
            this.parsed.emit();
          });
          return chunk.length;
        },
        exit: () => exit(),
      },
    );
    this.xterm.onData((reply) => this.pty.write(reply));
  }

  screen(): string {
    const buffer = this.xterm.buffer.active;
    return Array.from({ length: SIZE.rows }, (_, row) => buffer.getLine(row).translateToString(true)).join('\n');
  }

  type(text: string): void {
    this.pty.write(text);
  }

  /** When the bytes arrived that put all of these on the screen. */
  shows(...texts: string[]): Promise<number> {
    const late = () => new Error(`The screen never showed ${texts.join(', ')}:\n${this.screen()}`);
    const check = () => {
      const screen = this.screen();
      return texts.every((text) => screen.includes(text)) ? this.parsedAt : undefined;
    };
    return within(PATIENCE_MS, late, undefined, (signal) => until(this.parsed, check, signal));
  }

  /** Milliseconds from `cause` until the bytes of a character that is not on the screen yet. */
  async delayOf(character: string, cause: () => void): Promise<number> {
    const wanted = Buffer.from(character);
    let seenAt: number;
    let tail = Buffer.alloc(0);
    const stop = this.arrived.listen((chunk) => {
      if (Buffer.concat([tail, chunk]).includes(wanted)) seenAt ??= this.arrivedAt;
      tail = chunk.subarray(1 - wanted.length);
    });
    const late = () => new Error(`"${character}" never came:\n${this.screen()}`);
    let causedAt: number;
    await within(PATIENCE_MS, late, undefined, (signal) => {
      const seen = until(this.arrived, () => seenAt, signal);
      causedAt = performance.now();
      cause();
      return seen;
    }).finally(stop);
    return seenAt - causedAt;
  }

  close(): void {
    this.pty.close();
  }
}
