import { EMPTY, WIDE, WORDS } from '../cells';
import * as packing from './packing';
import type { Block, ExtraSource } from './packing';

const ROWS_PER_BLOCK = 256;
// A longer line is taken in part, so that a megabyte on one line does not make each resize slow.
const MAX_WHOLE_LINE_ROWS = 500;
// One line can fill the whole scrollback. The room that joining it took is not kept.
const MAX_KEPT_SCRATCH_WORDS = 1 << 18;
const NO_BYTES = Buffer.alloc(0);

/** Rows of cells, oldest first. All scrollback is read through this. */
export interface Rows {
  readonly length: number;
  /** Its cells, without the empty ones at its end. Valid until the next call. */
  cells(row: number): Uint32Array;
  /** It is the rest of the row above, wrapped. */
  continues(row: number): boolean;
}

export interface ScrollbackPosition {
  epoch: number;
  forgottenRows: number;
}

export interface SavedScrollback {
  blocks: Block[];
  dropped: number;
}

let scratch = new Uint32Array(0);

/** The gap that a wide character leaves when it wraps is no part of the line. */
function withoutGap(words: number): number {
  return words > 0 && scratch[words - WORDS] === EMPTY ? words - WORDS : words;
}

let lastEpoch = 0;

function emptyBlock(): Block {
  return { bytes: NO_BYTES, ends: [], extras: [] };
}

/** The rows that have left a pane's screen, at about a byte a character where the emulator needs twelve a cell. */
export class Scrollback implements Rows {
  private full: Block[] = [];
  private open = emptyBlock();
  /** Rows at the start of the first block that are over the limit. */
  private dropped = 0;
  private forgottenBlocks = 0;
  private epoch = ++lastEpoch;

  constructor(private readonly limit: number) {}

  get length(): number {
    return this.full.length * ROWS_PER_BLOCK + this.open.ends.length - this.dropped;
  }

  /** While `epoch` stays the same, rows are only added at the end, and forgotten at the start. */
  get position(): ScrollbackPosition {
    return { epoch: this.epoch, forgottenRows: this.forgottenBlocks * ROWS_PER_BLOCK + this.dropped };
  }

  push(cells: Uint32Array, count: number, continues: boolean, extras: ExtraSource = packing.FRAME_EXTRAS): void {
    const { open } = this;
    const needed = packing.usedBytes(open) + count * packing.MAX_BYTES_PER_CELL + 1;
    if (needed > open.bytes.length) open.bytes = resized(open.bytes, Math.ceil(needed * 1.5));
    packing.packRow(open, cells, count, continues, extras);
    if (open.ends.length === ROWS_PER_BLOCK) {
      this.full.push({ ...open, bytes: resized(open.bytes, packing.usedBytes(open)) });
      this.open = { bytes: open.bytes, ends: [], extras: [] };
    }
    if (this.length > this.limit && ++this.dropped === ROWS_PER_BLOCK) {
      this.full.shift();
      this.forgottenBlocks++;
      this.dropped = 0;
    }
  }

  /** Takes away the newest lines, whole, until they make `count` rows at that width or there are no more. */
  takeLast(count: number, cols: number): Rows {
    this.epoch = ++lastEpoch;
    let first = this.length;
    for (let lines = 0; first > 0 && lines < count;) if (!this.continues(--first)) lines++;
    const tail = this.rewrapped(cols, first, Infinity);
    const block = this.blockOf(first);
    this.full.length = Math.floor((first + this.dropped) / ROWS_PER_BLOCK);
    this.open = copyOf(block, (first + this.dropped) % ROWS_PER_BLOCK);
    let kept = Math.max(0, tail.length - count);
    while (kept > 0 && tail.continues(kept) && tail.length - kept < count + MAX_WHOLE_LINE_ROWS) kept--;
    const taken = new Scrollback(Infinity);
    for (let row = 0; row < tail.length; row++) {
      const cells = tail.cells(row);
      (row < kept ? this : taken).push(cells, cells.length / WORDS, tail.continues(row));
    }
    return taken;
  }

  clear(): void {
    this.epoch = ++lastEpoch;
    this.full = [];
    this.open = emptyBlock();
    this.dropped = 0;
  }

  save(): SavedScrollback {
    return { blocks: [...this.full, copyOf(this.open, this.open.ends.length)], dropped: this.dropped };
  }

  restore({ blocks, dropped }: SavedScrollback): void {
    this.epoch = ++lastEpoch;
    // Copies, so that what they were read from can be freed.
    this.full = blocks.map((block) => copyOf(block, block.ends.length));
    this.open = this.full.pop() ?? emptyBlock();
    this.dropped = dropped;
  }

  /** A copy with no limit, which later output leaves alone. Full blocks never change, so they are shared. */
  fork(): Scrollback {
    const fork = new Scrollback(Infinity);
    fork.full = [...this.full];
    fork.open = copyOf(this.open, this.open.ends.length);
    fork.dropped = this.dropped;
    return fork;
  }

  cells(row: number): Uint32Array {
    const cells = this.joined(row, row + 1);
    const wraps = row + 1 < this.length && this.continues(row + 1);
    return wraps ? cells.subarray(0, withoutGap(cells.length)) : cells;
  }

  continues(row: number): boolean {
    return packing.continuesAbove(this.blockOf(row), (row + this.dropped) % ROWS_PER_BLOCK);
  }

  /** The same lines from a row on, wrapped at another width. */
  rewrapped(cols: number, from = 0, limit = this.limit): Scrollback {
    const scrollback = new Scrollback(limit);
    for (let first = from, end; first < this.length; first = end) {
      for (end = first + 1; end < this.length && this.continues(end);) end++;
      const line = this.joined(first, end);
      let at = 0;
      do {
        let count = Math.min(cols, (line.length - at) / WORDS);
        if (count === cols && line[at + (count - 1) * WORDS]! >= WIDE) count--;
        scrollback.push(line.subarray(at), count, at > 0);
        at += count * WORDS;
      } while (at < line.length);
    }
    if (scratch.length > MAX_KEPT_SCRATCH_WORDS) scratch = new Uint32Array(0);
    return scrollback;
  }

  private joined(first: number, end: number): Uint32Array {
    let words = 0;
    for (let row = first; row < end; row++) {
      const block = this.blockOf(row);
      const index = (row + this.dropped) % ROWS_PER_BLOCK;
      const needed = words + packing.cellsAtMost(block, index) * WORDS;
      if (needed > scratch.length) {
        const larger = new Uint32Array(needed * 2);
        larger.set(scratch);
        scratch = larger;
      }
      words = packing.unpackRow(block, index, scratch, withoutGap(words));
    }
    return scratch.subarray(0, words);
  }

  private blockOf(row: number): Block {
    return this.full[Math.floor((row + this.dropped) / ROWS_PER_BLOCK)] ?? this.open;
  }
}

function resized(bytes: Buffer, length: number): Buffer {
  const copy = Buffer.allocUnsafeSlow(length);
  bytes.copy(copy);
  return copy;
}

function copyOf(block: Block, rows: number): Block {
  const ends = block.ends.slice(0, rows);
  return { bytes: resized(block.bytes, ends.at(-1) ?? 0), ends, extras: [...block.extras] };
}
