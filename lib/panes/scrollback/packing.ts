// A row as bytes: printable ASCII stands for itself, and these codes for everything else.
import * as cell from '../cells';
import type { Decoration } from '../cells';

const EMPTY = 0;
/** Then the two style words. */
const STYLE = 1;
/** Then the content word, in three bytes. */
const CONTENT = 2;
/** Then the width, and an index into the extras. */
const CLUSTER = 3;
/** Then an index into the extras. It applies to the style before it. */
const DECORATION = 4;
/** Only as a row's first byte. */
const CONTINUES = 5;

export const MAX_BYTES_PER_CELL = 20;

type Extra = string | Decoration;

/** Where the cells that are being packed keep what does not fit in them. */
export interface ExtraSource {
  cluster(column: number, content: number): string;
  decoration(column: number, background: number): Decoration;
}

export const FRAME_EXTRAS: ExtraSource = {
  cluster: (_, content) => cell.textOf(content),
  decoration: (_, background) => cell.decorationOf(background)!,
};

/** Rows that lie one after another. Row `n` is the bytes from `ends[n - 1]` to `ends[n]`. */
export interface Block {
  bytes: Buffer;
  ends: number[];
  extras: Extra[];
}

function startOf(block: Block, row: number): number {
  return row === 0 ? 0 : block.ends[row - 1]!;
}

export function usedBytes(block: Block): number {
  return startOf(block, block.ends.length);
}

export function continuesAbove(block: Block, row: number): boolean {
  const start = startOf(block, row);
  return start < block.ends[row]! && block.bytes[start] === CONTINUES;
}

/** The number of cells up to the last one that shows anything. */
export function usedCells(cells: Uint32Array, count: number): number {
  let at = count * cell.WORDS;
  while (at > 0 && cells[at - 3] === cell.EMPTY && cells[at - 1] === 0) at -= cell.WORDS;
  return at / cell.WORDS;
}

function putWord(bytes: Buffer, at: number, word: number): number {
  bytes[at] = word;
  bytes[at + 1] = word >> 8;
  bytes[at + 2] = word >> 16;
  bytes[at + 3] = word >> 24;
  return at + 4;
}

/** The block must have room for `MAX_BYTES_PER_CELL` a cell, and one more. */
export function packRow(
  block: Block,
  cells: Uint32Array,
  count: number,
  continues: boolean,
  source: ExtraSource,
): void {
  const { bytes, extras } = block;
  let at = usedBytes(block);
  let foreground = 0;
  let background = 0;
  let decoration: Decoration | null = null;
  if (continues) bytes[at++] = CONTINUES;
  for (let column = 0, word = 0; column < count; column++, word += cell.WORDS) {
    const content = cells[word]!;
    if (cells[word + 1] !== foreground || cells[word + 2] !== background) {
      foreground = cells[word + 1]!;
      background = cells[word + 2]!;
      decoration = null;
      bytes[at++] = STYLE;
      at = putWord(bytes, putWord(bytes, at, foreground), background);
    }
    if (background & cell.DECORATED) {
      const next = source.decoration(column, background);
      if (!decoration || !sameDecoration(decoration, next)) {
        bytes[at++] = DECORATION;
        at = putWord(bytes, at, indexOfExtra(extras, next));
        decoration = next;
      }
    }
    const code = content - cell.NARROW;
    if (code === 0 || (code >= 0x20 && code < 0x80)) {
      bytes[at++] = code;
      continue;
    }
    if (content & cell.CLUSTER) {
      bytes[at++] = CLUSTER;
      bytes[at++] = content >> cell.WIDTH_SHIFT;
      at = putWord(bytes, at, indexOfExtra(extras, source.cluster(column, content)));
    } else {
      at = putWord(bytes, at, (content << 8) | CONTENT);
    }
    if (content >= cell.WIDE) {
      column++;
      word += cell.WORDS;
    }
  }
  block.ends.push(at);
}

/** A repeat of the last one is not kept again: a few bytes of output can ask for many. */
function indexOfExtra(extras: Extra[], extra: Extra): number {
  const last = extras.at(-1);
  const areDecorations = typeof last === 'object' && typeof extra === 'object';
  const repeats = areDecorations ? sameDecoration(last, extra) && last.background === extra.background : last === extra;
  if (!repeats) extras.push(extra);
  return extras.length - 1;
}

function sameDecoration(one: Decoration, other: Decoration): boolean {
  return one.link === other.link && one.underline === other.underline && one.underlineColour === other.underlineColour;
}

/** The most cells that this row can unpack to. */
export function cellsAtMost(block: Block, row: number): number {
  return block.ends[row]! - startOf(block, row);
}

/** Writes the row's cells from the word `to` on, and returns the word after the last. */
export function unpackRow(block: Block, row: number, cells: Uint32Array, to: number): number {
  const { bytes, extras } = block;
  let foreground = 0;
  let background = 0;
  for (let at = startOf(block, row), end = block.ends[row]!; at < end;) {
    const code = bytes[at++]!;
    let content = cell.NARROW | code;
    if (code < 0x20 && code !== EMPTY) {
      if (code === CONTENT) {
        content = bytes.readUIntLE(at, 3);
        at += 3;
      } else if (code === CLUSTER) {
        content = cell.clusterContent(extras[bytes.readUInt32LE(at + 1)] as string, bytes[at]!);
        at += 5;
      } else {
        if (code === STYLE) {
          foreground = bytes.readUInt32LE(at);
          background = bytes.readUInt32LE(at + 4);
          at += 8;
        } else if (code === DECORATION) {
          background = cell.decoratedBackground(background, extras[bytes.readUInt32LE(at)] as Decoration);
          at += 4;
        }
        continue;
      }
    }
    for (let halves = content >= cell.WIDE ? 2 : 1; halves > 0; halves--, content = 0) {
      cells[to++] = content;
      cells[to++] = foreground;
      cells[to++] = background;
    }
  }
  return to;
}
