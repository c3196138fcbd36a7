// A path from a user or an agent may name a FIFO, a device or a folder. Opening one of those can block for ever, or
// have effects of its own, so only regular files are opened. Call these inside `unlessStalled`.
import { constants, type FileHandle, open, stat } from 'node:fs/promises';
import { codeOf } from '../../errors/refusal';

// In case it is replaced between the look and the opening.
const NEVER_WAIT = constants.O_NONBLOCK | constants.O_NOCTTY;

/** Null if there is nothing. Rejects if there is something other than a regular file. */
export async function regularFileSize(path: string): Promise<number | null> {
  try {
    const stats = await stat(path);
    if (!stats.isFile()) throw new Error(`${path} is not a regular file`);
    return stats.size;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    throw error;
  }
}

async function withFile<T>(path: string, flags: number, work: (file: FileHandle) => Promise<T>): Promise<T> {
  const file = await open(path, flags | NEVER_WAIT, 0o600);
  try {
    return await work(file);
  } finally {
    await file.close();
  }
}

/** The bytes from `offset` on, and the file's size. One that is not there is empty. */
export async function readPart(
  path: string,
  offset = 0,
  maxBytes = Infinity,
): Promise<{ bytes: Buffer; size: number }> {
  const size = (await regularFileSize(path)) ?? 0;
  const length = Math.min(maxBytes, size - offset);
  if (length <= 0) return { bytes: Buffer.alloc(0), size };
  const buffer = Buffer.allocUnsafe(length);
  const { bytesRead } = await withFile(path, constants.O_RDONLY, (file) => file.read(buffer, 0, length, offset));
  return { bytes: buffer.subarray(0, bytesRead), size };
}

export async function appendText(path: string, text: string): Promise<void> {
  await regularFileSize(path);
  await withFile(path, constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT, (file) => file.writeFile(text));
}
