// A list of records that outlives its writer, for whoever has been handed its descriptor. The file has no name, and
// lies in memory where the system has a folder for that, so writing it waits for nothing and leaves nothing behind.
//
// It begins with the position of its first record. A record is its length, its type and its bytes.
import { closeSync, fstatSync, ftruncateSync, openSync, readSync, statfsSync, unlinkSync } from 'node:fs';
import { writeSync, writevSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../errors/refusal';
import { Scope } from '../lifetime/scope';
import { hideFromJobs } from './jobs';
import { makePrivateFolder, PRIVATE_FILE } from './private-folder';

const MEMORY_FOLDER = '/dev/shm';
// A container has 64 MB there, which others need too.
const SPARE_MEMORY_BYTES = 256 << 20;
const START_BYTES = 8;
const HEAD_BYTES = 5;
/** As a type it ends the list, and as the first position it voids it. */
const NONE = 0;

export interface JournalRecord {
  /** From 1 to 255. */
  type: number;
  bytes: Buffer;
}

function openNameless(folder: string): number {
  const file = join(folder, `nsq-${process.pid}-${Math.random().toString(36).slice(2)}`);
  const fd = openSync(file, 'wx+', PRIVATE_FILE);
  unlinkSync(file);
  return fd;
}

function openInMemory(): number | null {
  try {
    const { bavail, bsize } = statfsSync(MEMORY_FOLDER);
    return bavail * bsize > SPARE_MEMORY_BYTES ? openNameless(MEMORY_FOLDER) : null;
  } catch {
    return null;
  }
}

function framed({ type, bytes }: JournalRecord): Buffer[] {
  const head = Buffer.allocUnsafe(HEAD_BYTES);
  head.writeUInt32LE(bytes.length);
  head[HEAD_BYTES - 1] = type;
  return [head, bytes];
}

const lengthOf = (pieces: Buffer[]): number => pieces.reduce((sum, { length }) => sum + length, 0);

export class JournalFile {
  private readonly scope = new Scope();
  private start = NONE;
  private end = START_BYTES;

  constructor(readonly fd: number) {
    this.scope.defer(() => closeSync(fd));
    this.scope.defer(hideFromJobs(fd));
  }

  /** `folder` is used where there is none in memory. Null if there is no room or no descriptor for it. */
  static create(folder: string): JournalFile | null {
    try {
      const fd = openInMemory();
      if (fd === null) makePrivateFolder(folder);
      return new JournalFile(fd ?? openNameless(folder));
    } catch (error) {
      if (codeOf(error) === undefined) throw error;
      return null;
    }
  }

  /** False until the first `replace`, and from a write that fails until the next. Then it reads as empty. */
  get isWhole(): boolean {
    return this.start !== NONE;
  }

  /** Up to the first that a crash has cut short. What is appended next follows them. */
  read(): JournalRecord[] {
    const all = Buffer.allocUnsafe(fstatSync(this.fd).size);
    readSync(this.fd, all, 0, all.length, 0);
    this.start = all.length < START_BYTES ? NONE : all.readDoubleLE(0);
    if (!this.isWhole) return [];
    const records: JournalRecord[] = [];
    for (this.end = this.start; this.end + HEAD_BYTES <= all.length;) {
      const from = this.end + HEAD_BYTES;
      const to = from + all.readUInt32LE(this.end);
      const type = all[from - 1] ?? NONE;
      if (type === NONE || to > all.length) break;
      records.push({ type, bytes: all.subarray(from, to) });
      this.end = to;
    }
    ftruncateSync(this.fd, this.end);
    return records;
  }

  append(record: JournalRecord): void {
    if (this.isWhole) this.attempt(() => (this.end = this.write(framed(record), this.end)));
  }

  /** A crash at any moment leaves the old records, or these. */
  replace(records: JournalRecord[]): void {
    const pieces = [...records.flatMap(framed), Buffer.alloc(HEAD_BYTES, NONE)];
    const fitsInFront = (): boolean => !this.isWhole || START_BYTES + lengthOf(pieces) <= this.start;
    const writeAt = (position: number): void => {
      this.end = this.write(pieces, position) - HEAD_BYTES;
      this.setStart(position);
      ftruncateSync(this.fd, this.end);
    };
    this.attempt(() => {
      // The gap reads as the end of the old records.
      if (!fitsInFront()) writeAt(this.end + HEAD_BYTES);
      if (fitsInFront()) writeAt(START_BYTES);
    });
  }

  close(): void {
    this.scope.close();
  }

  /** Returns the position after them. */
  private write(pieces: Buffer[], position: number): number {
    const length = lengthOf(pieces);
    if (writevSync(this.fd, pieces, position) < length) throw new Error('There is no room.');
    return position + length;
  }

  private setStart(position: number): void {
    const bytes = Buffer.allocUnsafe(START_BYTES);
    bytes.writeDoubleLE(position);
    writeSync(this.fd, bytes, 0, START_BYTES, 0);
    this.start = position;
  }

  /** Records with one missing would mislead their reader, so a failure drops them all. */
  private attempt(write: () => unknown): void {
    if (this.scope.closed) return;
    try {
      write();
    } catch {
      this.start = NONE;
      ftruncateSync(this.fd, 0);
    }
  }
}
