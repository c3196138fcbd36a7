import type { Scope } from '../../lifetime/scope';
import { Timer } from '../../lifetime/timer';
import { StepQueue } from '../../lifetime/step-queue';
import type { DriverPort } from '../adapter';
import type { FileLane } from '../files/file-lane';
import { readPart, regularFileSize } from '../files/regular-files';
import { JsonLines, READ_BYTES } from './json-lines';

// The lines that tell of a status are short. A longer one is a file or an image, and is skipped unparsed.
const MAX_LINE_BYTES = 1024 * 1024;
// Whoever waits for a read waits for this many pieces at most. The rest follows by itself.
const MAX_PIECES_AT_ONCE = 32;
// The file is polled, because setting a watch on a stalled mount blocks the thread. Lines that matter come just after a
// hook, a report or a key, so the wait between polls is a share of the time since the last of those.
const POLL = { minMs: 40, maxMs: 1000, shareOfQuiet: 1 / 4 };
// Many times longer than any CLI's record lags. After that an agent at rest costs no wake-ups.
const STOP_AT_REST_AFTER_MS = 10_000;

interface TailOptions {
  scope: Scope;
  files: FileLane;
  /** Whether a line that matters may come with nothing to announce it, as during a turn. */
  isBusy(): boolean;
  onLine(line: unknown): void;
}

interface Followed {
  readonly path: string;
  readonly lines: JsonLines;
  /** Null until the file's size is known. */
  offset: number | null;
}

/** Where the next line begins. */
interface TailPlace {
  path: string;
  offset: number | null;
  maxLineBytes: number;
}

/** Follows what is appended to a file of JSON lines. What was there before is left out, unless it is asked for. */
export class JsonTail {
  private file: Followed | null = null;
  private readonly reads = new StepQueue();
  private readonly nextPoll: Timer;
  private expectedAtMs = 0;
  private maxLineBytes = MAX_LINE_BYTES;

  constructor(private readonly options: TailOptions) {
    this.nextPoll = new Timer(options.scope);
  }

  get following(): boolean {
    return this.file !== null;
  }

  /** Keeps its place for the next host, and goes on from where the last one was. */
  keptAs(name: string, port: Pick<DriverPort, 'keep'>): this {
    const kept = port.keep(name, () => this.place);
    if (kept) this.resumeAt(kept);
    return this;
  }

  get place(): TailPlace | null {
    if (!this.file) return null;
    const { path, offset, lines } = this.file;
    return {
      path,
      offset: offset === null ? null : Math.max(0, offset - lines.pendingBytes),
      maxLineBytes: this.maxLineBytes,
    };
  }

  resumeAt({ path, offset, maxLineBytes }: TailPlace): void {
    this.maxLineBytes = maxLineBytes;
    this.file = { path, lines: new JsonLines(maxLineBytes), offset };
    this.expectLines();
  }

  /** Every line that is written after this resolves will be taken in. A file that stalls is not waited for long. */
  async follow(path: string): Promise<void> {
    if (path === this.file?.path) return;
    this.file = { path, lines: new JsonLines(this.maxLineBytes), offset: null };
    this.expectLines();
    await this.read();
  }

  /** For a file that is found only after lines that matter have been written to it. */
  followFromStart(path: string): void {
    this.resumeAt({ path, offset: 0, maxLineBytes: this.maxLineBytes });
  }

  /** Takes in what has been written by now. A file that stalls is not waited for long. */
  async read(): Promise<void> {
    const { file } = this;
    if (!file) return;
    await this.reads.run(async () => {
      let hasMore = true;
      for (let piece = 0; hasMore && piece < MAX_PIECES_AT_ONCE; piece++) hasMore = await this.readPiece(file);
      if (hasMore) this.nextPoll.set(0, () => void this.read());
      else this.pollLater();
    });
  }

  /** The CLI has just done something that it may be about to write down. */
  expectLines(): void {
    if (!this.file) return;
    const nowMs = performance.now();
    // A burst of calls must not keep putting the poll off.
    if (this.nextPoll.pending && nowMs - this.expectedAtMs < POLL.minMs * 2) return;
    this.expectedAtMs = nowMs;
    this.nextPoll.set(POLL.minMs, () => void this.read());
  }

  /** The line that holds this prompt is not to be skipped, however long it is. */
  expectPrompt(prompt: string): void {
    this.maxLineBytes = Math.max(this.maxLineBytes, MAX_LINE_BYTES + Buffer.byteLength(JSON.stringify(prompt)));
    if (this.file) this.file.lines.maxLineBytes = this.maxLineBytes;
    this.expectLines();
  }

  private pollLater(): void {
    const quietMs = performance.now() - this.expectedAtMs;
    if (quietMs > STOP_AT_REST_AFTER_MS && !this.options.isBusy()) return;
    const waitMs = Math.min(POLL.maxMs, Math.max(POLL.minMs, quietMs * POLL.shareOfQuiet));
    this.nextPoll.setIfIdle(waitMs, () => void this.read());
  }

  private follows(file: Followed): boolean {
    return file === this.file && !this.options.scope.closed;
  }

  /** True if there is more. */
  private async readPiece(file: Followed): Promise<boolean> {
    const { files } = this.options;
    const { path, offset } = file;
    if (!this.follows(file)) return false;
    if (offset === null) {
      // A CLI names its record before it creates it.
      file.offset = await files.run(path, async () => (await regularFileSize(path)) ?? 0);
      return false;
    }
    const part = await files.run(path, () => readPart(path, offset, READ_BYTES));
    if (!part || !this.follows(file)) return false;
    file.offset = Math.min(offset + part.bytes.length, part.size);
    for (const line of file.lines.take(part.bytes)) this.options.onLine(line);
    return part.bytes.length === READ_BYTES;
  }
}
