import { Refusal } from '../errors/refusal';

// A frame is its kind in one byte, its length in four, and then JSON or a terminal's bytes.
const HEADER_BYTES = 5;
const JSON_FRAME = 0x4a;
const BYTES_FRAME = 0x42;

function frame(kind: number, payload: string | Uint8Array): Buffer {
  const length = Buffer.byteLength(payload);
  const buffer = Buffer.allocUnsafe(HEADER_BYTES + length);
  buffer[0] = kind;
  buffer.writeUInt32BE(length, 1);
  if (typeof payload === 'string') buffer.write(payload, HEADER_BYTES);
  else buffer.set(payload, HEADER_BYTES);
  return buffer;
}

export const messageFrame = (message: object): Buffer => frame(JSON_FRAME, JSON.stringify(message));
export const bytesFrame = (bytes: string | Uint8Array): Buffer => frame(BYTES_FRAME, bytes);

interface FrameListener {
  message(message: unknown): void;
  bytes(bytes: Buffer): void;
}

/** Puts frames together from reads of any size. `feed` throws on anything that is not one. */
export class FrameReader {
  private chunks: Buffer[] = [];
  private held = 0;
  private needed = HEADER_BYTES;

  constructor(
    private readonly listener: FrameListener,
    private readonly maxBytes = Infinity,
  ) {}

  feed(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.held += chunk.length;
    if (this.held < this.needed) return;
    let rest = this.chunks.length === 1 ? chunk : Buffer.concat(this.chunks);
    while (rest.length >= (this.needed = this.frameLength(rest))) {
      const payload = rest.subarray(HEADER_BYTES, this.needed);
      if (rest[0] === BYTES_FRAME) this.listener.bytes(payload);
      else this.listener.message(JSON.parse(payload.toString()));
      rest = rest.subarray(this.needed);
    }
    this.chunks = rest.length > 0 ? [rest] : [];
    this.held = rest.length;
  }

  private frameLength(buffer: Buffer): number {
    if (buffer.length < HEADER_BYTES) return HEADER_BYTES;
    if (buffer[0] !== JSON_FRAME && buffer[0] !== BYTES_FRAME) {
      throw new Refusal('bad-message', 'That is not an nsq message. Use the `nsq` command to reach this socket.');
    }
    const length = buffer.readUInt32BE(1);
    if (length > this.maxBytes) {
      throw new Refusal(
        'too-large',
        `The message is ${length} bytes, and the limit is ${this.maxBytes}. Send less at once.`,
      );
    }
    return HEADER_BYTES + length;
  }
}
