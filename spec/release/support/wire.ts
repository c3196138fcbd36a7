// The released framing, written out apart from lib/protocol, so that a change there cannot go unseen here.
import { connect } from 'node:net';

const HEADER_BYTES = 5;
const JSON_FRAME = 'J'.charCodeAt(0);
const LAST_REPLIES = ['result', 'refused', 'released', 'pong'];

/** One connection's messages, without a terminal's bytes. */
export interface Exchange {
  sent: Message[];
  received: Message[];
}

export type Message = { type: string } & Record<string, unknown>;

function frameOf(message: Message): Buffer {
  const json = Buffer.from(JSON.stringify(message));
  const header = Buffer.alloc(HEADER_BYTES, JSON_FRAME);
  header.writeUInt32BE(json.length, 1);
  return Buffer.concat([header, json]);
}

/** The whole frames at the start of these bytes. Null stands for one that holds a terminal's bytes. */
export function framesIn(bytes: Buffer): (Message | null)[] {
  const frames = [];
  for (let start = 0; start + HEADER_BYTES <= bytes.length;) {
    const end = start + HEADER_BYTES + bytes.readUInt32BE(start + 1);
    if (end > bytes.length) break;
    frames.push(bytes[start] === JSON_FRAME ? JSON.parse(bytes.toString('utf8', start + HEADER_BYTES, end)) : null);
    start = end;
  }
  return frames;
}

/** Sends these on one connection, and gives the replies. `onStreaming` is called when events or frames come. */
export async function exchange(path: string, sent: Message[], onStreaming?: () => void): Promise<Message[]> {
  const socket = connect(path);
  socket.write(Buffer.concat(sent.map(frameOf)));
  const chunks: Buffer[] = [];
  let frames: (Message | null)[] = [];
  for await (const chunk of socket) {
    chunks.push(chunk);
    frames = framesIn(Buffer.concat(chunks));
    if (frames.some((frame) => frame === null || frame.type === 'event')) onStreaming?.();
    if (frames.some((frame) => LAST_REPLIES.includes(frame?.type))) break;
  }
  return frames.filter(Boolean);
}
