// node-pty's binding, without its stream wrapper: that loses the end of a program's output, allocates for each read,
// sends each key through the thread pool, and spins while a program does not read.
import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { resolve } from 'node:path';
import { ReadStream } from 'node:tty';
import { loadNativeModule } from 'node-pty/lib/utils.js';
import { codeOf } from '../errors/refusal';
import { Scope } from '../lifetime/scope';
import { Timer } from '../lifetime/timer';
import type { Program, Size } from '../protocol/program';
import { hideFromJobs } from '../system/jobs';
import { processes } from '../system/process-table';
import { readBuffer, readingInto } from '../system/reading';
import { descriptorOf, stopBlocking } from '../system/stream-handle';
import { canStartWaiter, listenToWaiter, startWaiter } from './waiter';

// Several of the largest pastes that anyone makes.
const MAX_UNREAD_INPUT_BYTES = 8 << 20;
// Long enough for the event loop to serve everyone else.
const BACKLOG_REST_MS = 1;
// A master cannot be polled for room from Node. The wait doubles up to this while the program reads nothing.
const MAX_RETRY_MS = 250;
// More than a kernel holds for one PTY. Whatever comes beyond it is from a child that outlived the program.
const MAX_LAST_OUTPUT_BYTES = 1 << 20;
const SAME_USER = -1;
// For a program that has neither this host nor a waiter as its parent.
const LOOK_FOR_EXIT_MS = 1000;
const UNKNOWN_EXIT_CODE = 255;

const binding = loadNativeModule('pty');

function macSpawnHelper(): string {
  if (process.platform !== 'darwin') return '';
  // The binding lies beside the bundle or, when the source itself runs, above node-pty's own code.
  const bundled = binding.dir.startsWith('./');
  return resolve(bundled ? import.meta.dirname : 'node_modules/node-pty/lib', binding.dir, 'spawn-helper');
}

interface PtyListener {
  /** Each read, before it is offered. The bytes are valid only during the call. */
  read(bytes: Buffer): void;
  /** Returns how many it took, and is offered the rest again soon. The bytes are valid only during the call. */
  output(bytes: Buffer): number;
  /** After the last output. A signal gives 128 plus its number. */
  exit(code: number): void;
}

/** What another host needs to take a PTY over. */
export interface PtyHandle {
  pid: number;
  terminal: string;
  descriptors: { master: number; slave: number | null; waiter: number | null };
}

type PtySource = { program: Program; size: Size; outlivesHost: boolean } | PtyHandle;

/** One process on its own pseudo-terminal. */
export class Pty {
  /** Null until `started` has resolved. */
  pid: number | null = null;
  /** Resolves to the pid, or to null if the process never got as far as its terminal. */
  readonly started: Promise<number | null>;
  /** The path of the program's side. */
  readonly terminal: string;
  private readonly fd: number;
  private readonly scope = new Scope();
  private readonly retry = new Timer(this.scope);
  private readonly rest = new Timer(this.scope);
  private readonly exitLook = new Timer(this.scope);
  private readonly reader: ReadStream;
  private slave: number | null = null;
  private waiter: Socket | null = null;
  private resolveStarted: (pid: number | null) => void = () => undefined;
  private unread: Buffer[] = [];
  private unreadBytes = 0;
  /** Output that the listener has yet to take. Nothing more is read meanwhile. */
  private backlog: Buffer | null = null;
  private exitCode: number | null = null;

  constructor(
    source: PtySource,
    private readonly listener: PtyListener,
  ) {
    this.started = new Promise((resolve) => (this.resolveStarted = resolve));
    this.scope.defer(() => this.resolveStarted(null));
    const { master, terminal } = this.open(source);
    this.fd = master;
    this.terminal = terminal;
    this.scope.defer(hideFromJobs(master));
    const take = (bytes: Buffer): void => {
      listener.read(bytes);
      this.offer(bytes);
    };
    this.reader = new ReadStream(master, readingInto(take));
    this.stopBlocking();
    // A read fails only when the other side is gone, which the exit reports.
    this.reader.on('error', () => {}).resume();
    this.scope.defer(() => this.reader.destroy());
    try {
      if ('program' in source && this.pid === null) this.follow(startWaiter(source.program, terminal));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Null while it starts, and once it has closed. */
  get handle(): PtyHandle | null {
    const { pid, terminal, slave } = this;
    if (pid === null || this.reader.destroyed) return null;
    return { pid, terminal, descriptors: { master: this.fd, slave, waiter: this.waiter && descriptorOf(this.waiter) } };
  }

  /** Output has been read that the listener has yet to take. */
  get hasBacklog(): boolean {
    return this.backlog !== null;
  }

  /** What waits behind the kernel's buffer. */
  get unreadInput(): Buffer {
    return Buffer.concat(this.unread);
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

  /** Call it after the descriptors have been passed to a child. */
  stopBlocking(): void {
    stopBlocking(this.reader);
    if (this.waiter) stopBlocking(this.waiter);
  }

  /** Offers the whole backlog now. */
  catchUp(): void {
    while (this.backlog !== null && !this.scope.closed) this.proceed();
  }

  private open(source: PtySource): { master: number; terminal: string } {
    if ('descriptors' in source) return this.adopt(source);
    if (!source.outlivesHost || !canStartWaiter()) return this.fork(source.program, source.size);
    const { master, slave, pty } = binding.module.open(source.size.cols, source.size.rows);
    this.holdOpen(slave);
    return { master, terminal: pty };
  }

  private fork({ file, args, cwd, env }: Program, { cols, rows }: Size): { master: number; terminal: string } {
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
    this.setPid(child.pid);
    try {
      this.holdOpen(openSync(child.pty, constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK));
    } catch {
      // Out of descriptors, or the program is gone already. It runs all the same.
    }
    return { master: child.fd, terminal: child.pty };
  }

  private adopt({ pid, terminal, descriptors: { master, slave, waiter } }: PtyHandle): {
    master: number;
    terminal: string;
  } {
    this.setPid(pid);
    if (slave !== null) this.holdOpen(slave);
    if (waiter === null) this.exitLook.set(0, () => void this.lookForExit());
    else {
      this.scope.defer(hideFromJobs(waiter));
      this.follow(new Socket({ fd: waiter, readable: true, writable: false }));
    }
    return { master, terminal };
  }

  private setPid(pid: number): void {
    this.pid = pid;
    this.resolveStarted(pid);
  }

  /** While the slave side is open there is no hang-up, which libuv would take for the end with output still unread. */
  private holdOpen(slave: number): void {
    this.slave = slave;
    this.scope.defer(() => closeSync(slave));
    this.scope.defer(hideFromJobs(slave));
  }

  private follow(waiter: Socket): void {
    this.waiter = waiter;
    this.scope.defer(() => waiter.destroy());
    listenToWaiter(waiter, {
      pid: (pid) => this.setPid(pid),
      exit: (code) => this.finish(code),
      closed: () => void this.lookForExit(),
    });
  }

  private async lookForExit(): Promise<void> {
    if (this.scope.closed || this.exitCode !== null) return;
    const found = await processes.some(this.pid === null ? [] : [this.pid]).catch(() => null);
    if (found?.length === 0) this.finish(UNKNOWN_EXIT_CODE);
    else this.exitLook.set(LOOK_FOR_EXIT_MS, () => void this.lookForExit());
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
    const pieces: Buffer[] = [];
    for (let total = 0; total < MAX_LAST_OUTPUT_BYTES;) {
      const length = this.readNow();
      if (length === 0) break;
      pieces.push(Buffer.from(readBuffer.subarray(0, length)));
      total += length;
    }
    if (pieces.length > 0) this.listener.read(Buffer.concat(pieces));
    if (this.backlog) pieces.unshift(this.backlog);
    this.backlog = pieces.length > 0 ? Buffer.concat(pieces) : null;
    this.exitCode = code;
    this.proceed();
  }
}
