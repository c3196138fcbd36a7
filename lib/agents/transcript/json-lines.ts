import { closeSync, createReadStream, type FSWatcher, openSync, readSync, statSync, watch } from 'node:fs';
import type { Scope } from '../../lifetime/scope';
import { Timer } from '../../lifetime/timer';

const NEWLINE = 0x0a;
// The lines that tell of a status are short. A longer one is a file or an image, and is skipped unparsed.
const MAX_LINE_BYTES = 1024 * 1024;
// One read at a time, so that a huge line cannot hold up the screen.
const READ_BYTES = 256 * 1024;
// A CLI names its record before it creates it.
const MISSING_RETRY_MS = 100;

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Every line of a file, parsed. One that is not JSON comes as undefined. */
export async function* readJsonLines(path: string): AsyncGenerator<unknown> {
  const { createInterface } = process.getBuiltinModule('node:readline');
  for await (const line of createInterface({ input: createReadStream(path) })) yield parseJson(line);
}

/** Follows what is appended to a file of JSON lines. It never reads what was there before. */
export class JsonTail {
  private path: string | null = null;
  private offset = 0;
  /** The start of a line whose end has not been written, or null while a long one is being skipped. */
  private partial: Buffer | null = Buffer.alloc(0);
  private watcher: FSWatcher | null = null;
  private readonly next: Timer;

  constructor(
    private readonly scope: Scope,
    private readonly onLine: (line: unknown) => void,
  ) {
    this.next = new Timer(scope);
    scope.defer(() => this.watcher?.close());
  }

  follow(path: string): void {
    if (path === this.path || this.scope.closed) return;
    this.watcher?.close();
    this.watcher = null;
    this.path = path;
    this.partial = Buffer.alloc(0);
    try {
      this.offset = statSync(path).size;
    } catch {
      this.offset = 0;
    }
    this.read();
  }

  /** Takes in what has been written by now. */
  read(): void {
    if (this.path === null || this.scope.closed) return;
    this.watcher ??= this.watch(this.path);
    const chunk = this.chunkOf(this.path);
    this.offset += chunk.length;
    if (chunk.length === READ_BYTES) this.next.set(0, () => this.read());
    else if (!this.watcher) this.next.set(MISSING_RETRY_MS, () => this.read());
    this.split(chunk);
  }

  /** Null if the file is not there yet, or the system has no watches left. */
  private watch(path: string): FSWatcher | null {
    try {
      return watch(path, () => this.read()).on('error', () => (this.watcher = null));
    } catch {
      return null;
    }
  }

  private chunkOf(path: string): Buffer {
    let file: number | undefined;
    try {
      const { size } = statSync(path);
      this.offset = Math.min(this.offset, size);
      const buffer = Buffer.allocUnsafe(Math.min(READ_BYTES, size - this.offset));
      file = openSync(path, 'r');
      return buffer.subarray(0, readSync(file, buffer, 0, buffer.length, this.offset));
    } catch {
      return Buffer.alloc(0);
    } finally {
      if (file !== undefined) closeSync(file);
    }
  }

  private split(chunk: Buffer): void {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      const line = this.partial && Buffer.concat([this.partial, chunk.subarray(start, end)]);
      this.partial = Buffer.alloc(0);
      if (line) this.onLine(parseJson(line.toString()));
    }
    const rest = this.partial && Buffer.concat([this.partial, chunk.subarray(start)]);
    this.partial = rest && rest.length <= MAX_LINE_BYTES ? rest : null;
  }
}
