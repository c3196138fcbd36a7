import { unlessStalled } from '../../system/stalling-paths';
import { readPart } from '../files/regular-files';

const NEWLINE = 0x0a;
/** Parsing this much does not hold up the screen. */
export const READ_BYTES = 256 * 1024;
// Longer than a message with several images.
export const MAX_LINE_BYTES = 64 * 1024 * 1024;

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Parses lines out of the pieces of a file. One that is not JSON comes as undefined, and one too long is skipped. */
export class JsonLines {
  /** The start of a line whose end has not come. */
  private pieces: Buffer[] = [];
  private lineBytes = 0;

  /** With `markers`, a line that has none of them is skipped too. */
  constructor(
    public maxLineBytes: number,
    private readonly markers?: readonly string[],
  ) {}

  /** How much it has taken of a line whose end has not come. */
  get pendingBytes(): number {
    return this.lineBytes;
  }

  *take(bytes: Buffer): Generator<unknown> {
    let start = 0;
    for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, start)) {
      this.add(bytes.subarray(start, end));
      const line = this.lineBytes > this.maxLineBytes ? null : Buffer.concat(this.pieces);
      this.pieces = [];
      this.lineBytes = 0;
      start = end + 1;
      if (line && (this.markers?.some((marker) => line.includes(marker)) ?? true)) yield parseJson(line.toString());
    }
    if (start < bytes.length) this.add(bytes.subarray(start));
  }

  private add(piece: Buffer): void {
    this.lineBytes += piece.length;
    if (this.lineBytes > this.maxLineBytes) this.pieces = [];
    else this.pieces.push(piece);
  }
}

/** Every line of a file, parsed. */
export async function* readJsonLines(path: string): AsyncGenerator<unknown> {
  const lines = new JsonLines(MAX_LINE_BYTES);
  for (let offset = 0; ;) {
    const { bytes } = await unlessStalled(path, () => readPart(path, offset, READ_BYTES));
    if (bytes.length === 0) break;
    offset += bytes.length;
    yield* lines.take(bytes);
  }
  // The last line may have no end.
  yield* lines.take(Buffer.of(NEWLINE));
}
