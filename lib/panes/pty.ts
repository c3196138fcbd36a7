// node-pty's binding, without its stream wrapper: that loses the end of a program's output, allocates for each read,
// sends each key through the thread pool, and spins while a program does not read.
import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { resolve } from 'node:path';
import { ReadStream } from 'node:tty';
import { loadNativeModule } from 'node-pty/lib/utils.js';
import { codeOf } from '../errors/refusal';
import { Scope } from '../lifetime/scope';
import { Timer } from '../lifetime/timer';
import type { Program, Size } from '../protocol/program';
import { hideFromJobs } from '../system/jobs';
import { readBuffer, readingInto } from '../system/reading';

// Several of the largest pastes that anyone makes.
const MAX_UNREAD_INPUT_BYTES = 8 << 20;
// Long enough for the event loop to serve everyone else.
const BACKLOG_REST_MS = 1;
// A master cannot be polled for room from Node. The wait doubles up to this while the program reads nothing.
const MAX_RETRY_MS = 250;
// More than a kernel holds for one PTY. Whatever comes beyond it is from a child that outlived the program.
const MAX_LAST_OUTPUT_BYTES = 1 << 20;
const SAME_USER = -1;

const binding = loadNativeModule('pty');

function macSpawnHelper(): string {
  if (process.platform !== 'darwin') return '';
  // The binding lies beside the bundle or, when the source itself runs, above node-pty's own code.
  const bundled = binding.dir.startsWith('./');
  return resolve(bundled ? import.meta.dirname : 'node_modules/node-pty/lib', binding.dir, 'spawn-helper');
}

interface PtyListener {
  /** Returns how many it took, and is offered the rest again soon. The bytes are valid only during the call. */
  output(bytes: Buffer): number;
  /** After the last output. A signal gives 128 plus its number. */
  exit(code: number): void;
}

/** One process on its own pseudo-terminal. */
export class Pty {
  readonly pid: number;
  /** The path of the program's side. */
  readonly terminal: string;
  private readonly fd: number;
  private readonly scope = new Scope();
  private readonly retry = new Timer(this.scope);
  private readonly rest = new Timer(this.scope);
  private readonly reader: ReadStream;
  private unread: Buffer[] = [];
  private unreadBytes = 0;
  /** Output that the listener has yet to take. Nothing more is read meanwhile. */
  private backlog: Buffer | null = null;
  private exitCode: number | null = null;

  constructor(
    { file, args, cwd, env }: Program,
    { cols, rows }: Size,
    private readonly listener: PtyListener,
  ) {
    const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    const onExit = (code: number, signal: number): void => this.finish(signal ? 128 + signal : code);
    const helper = macSpawnHelper();
    const child = binding.module.fork(
      file,
      args,
      variables,
      cwd,
      cols,
      rows,
      SAME_USER,
      SAME_USER,
      true,
      helper,
      onExit,
    );
    this.pid = child.pid;
    this.terminal = child.pty;
    this.fd = child.fd;
    this.scope.defer(hideFromJobs(child.fd));
    this.holdOpen(child.pty);
    this.reader = new ReadStream(
      child.fd,
      readingInto((bytes) => this.offer(bytes)),
    );
    // A read fails only when the other side is gone, which the exit reports.
    this.reader.on('error', () => {}).resume();
    this.scope.defer(() => this.reader.destroy());
  }

  /** The kernel's buffer is full, and more input waits behind it. */
  get hasUnreadInput(): boolean {
    return this.unreadBytes > 0;
  }

  /** False if the data was dropped, whole. */
  write(data: string | Buffer): boolean {
    const bytes = typeof data === 'string' ? Buffer.from(data) : data;
    if (this.reader.destroyed || this.unreadBytes + bytes.length > MAX_UNREAD_INPUT_BYTES) return false;
    this.unreadBytes += bytes.length;
    if (this.unread.push(bytes) === 1) this.flush(1);
    return true;
  }

  /** Reads nothing for a moment. A program that fills the kernel's buffer meanwhile waits, and loses nothing. */
  pauseFor(ms: number): void {
    this.reader.pause();
    this.rest.set(ms, () => this.proceed());
  }

  resize({ cols, rows }: Size): void {
    if (!this.reader.destroyed) binding.module.resize(this.fd, cols, rows, 0, 0);
  }

  /** Hangs up on the process. Its exit is not reported. */
  close(): void {
    this.scope.close();
  }

  /** While the slave side is open there is no hang-up, which libuv would take for the end with output still unread. */
  private holdOpen(slavePath: string): void {
    try {
      const slave = openSync(slavePath, constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK);
      this.scope.defer(() => closeSync(slave));
    } catch {
      // Out of descriptors, or the program is gone already. It runs all the same.
    }
  }

  private flush(retryMs: number): void {
    if (this.unread.length > 1) this.unread = [Buffer.concat(this.unread)];
    const bytes = this.unread[0]!;
    let written = 0;
    try {
      written = this.reader.destroyed ? bytes.length : writeSync(this.fd, bytes);
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') written = bytes.length;
    }
    this.unreadBytes -= written;
    this.unread = written < bytes.length ? [bytes.subarray(written)] : [];
    if (this.unreadBytes === 0) return;
    const waitMs = written > 0 ? 1 : Math.min(retryMs * 2, MAX_RETRY_MS);
    this.retry.set(waitMs, () => this.flush(waitMs));
  }

  private readNow(): number {
    try {
      return this.reader.destroyed ? 0 : readSync(this.fd, readBuffer);
    } catch {
      return 0;
    }
  }

  private offer(bytes: Buffer): void {
    const taken = this.listener.output(bytes);
    if (taken === bytes.length) return;
    this.backlog = Buffer.from(bytes.subarray(taken));
    if (!this.rest.pending) this.pauseFor(BACKLOG_REST_MS);
  }

  /** Goes on with the backlog, and after that with reading or with the exit. */
  private proceed(): void {
    const { backlog, exitCode } = this;
    this.backlog = null;
    if (backlog) this.offer(backlog);
    if (this.backlog !== null || this.scope.closed) return;
    if (exitCode !== null) {
      this.close();
      // Out of the binding's callback, which would swallow an exception.
      queueMicrotask(() => this.listener.exit(exitCode));
    } else if (!this.rest.pending) {
      this.reader.resume();
    }
  }

  private finish(code: number): void {
    if (this.scope.closed) return;
    const pieces = this.backlog ? [this.backlog] : [];
    for (let total = 0; total < MAX_LAST_OUTPUT_BYTES;) {
      const length = this.readNow();
      if (length === 0) break;
      pieces.push(Buffer.from(readBuffer.subarray(0, length)));
      total += length;
    }
    this.backlog = pieces.length > 0 ? Buffer.concat(pieces) : null;
    this.exitCode = code;
    this.proceed();
  }
}
