import xterm from '@xterm/headless';
import { type IPty, spawn } from 'node-pty';
import { expect } from 'vitest';

export const LEADER = '\x1d';

export interface TerminalOptions {
  cols: number;
  rows: number;
  cwd: string;
  env: Record<string, string>;
}

/** The terminal that a user sits at: a real PTY, and an emulator to read its screen from. */
export class UserTerminal {
  readonly xterm: InstanceType<typeof xterm.Terminal>;
  readonly pty: IPty;
  readonly exited: Promise<number>;
  /** All that the program has written. */
  raw = '';
  private running = true;

  constructor([file, ...args]: string[], { cols, rows, cwd, env }: TerminalOptions) {
    this.xterm = new xterm.Terminal({ cols, rows, allowProposedApi: true });
    this.pty = spawn(file, args, { cols, rows, cwd, env, name: env.TERM });
    this.pty.onData((data) => {
      this.raw += data;
      this.xterm.write(data);
    });
    // Its replies to queries.
    this.xterm.onData((data) => this.type(data));
    this.exited = new Promise((resolve) =>
      this.pty.onExit(({ exitCode, signal }) => {
        this.running = false;
        this.xterm.write('', () => resolve(signal ? 128 + signal : exitCode));
      }),
    );
  }

  lines(): string[] {
    const buffer = this.xterm.buffer.active;
    return Array.from({ length: this.xterm.rows }, (_, row) =>
      buffer.getLine(buffer.baseY + row).translateToString(true),
    );
  }

  screen(): string {
    return this.lines().join('\n');
  }

  type(data: string): void {
    if (this.running) this.pty.write(data);
  }

  /** The leader, then these keys. */
  command(keys: string): void {
    this.type(LEADER + keys);
  }

  resize(cols: number, rows: number): void {
    this.xterm.resize(cols, rows);
    this.pty.resize(cols, rows);
  }

  async until(text: string | RegExp): Promise<void> {
    await expect.poll(() => this.screen()).toMatch(text);
  }

  async untilGone(text: string | RegExp): Promise<void> {
    await expect.poll(() => this.screen()).not.toMatch(text);
  }

  /** As closing the window does. */
  async close(): Promise<void> {
    if (this.running) (this.pty as IPty & { destroy(): void }).destroy();
    await this.exited;
  }
}
