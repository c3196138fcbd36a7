import { unlessStalled } from '../../system/stalling-paths';
import { readPart, regularFileSize } from '../files/regular-files';
import { parseJson } from './json-lines';

// The CLIs write their settings again with each turn, so this reaches back far enough.
const TAIL_BYTES = 4 * 1024 * 1024;

/**
 * What `read` makes of the last line of a CLI's record that it can read. Only lines with `marker` in them are parsed.
 * Null if there is none, or the record cannot be read.
 */
export async function latestIn<T>(
  path: string | null,
  marker: string,
  read: (line: unknown) => T | undefined,
): Promise<T | null> {
  if (path === null) return null;
  const readTail = async (): Promise<Buffer> => {
    const size = (await regularFileSize(path)) ?? 0;
    return (await readPart(path, Math.max(0, size - TAIL_BYTES))).bytes;
  };
  const tail = await unlessStalled(path, readTail).catch(() => '');
  for (const line of tail.toString().split('\n').reverse()) {
    const found = line.includes(marker) ? read(parseJson(line)) : undefined;
    if (found !== undefined) return found;
  }
  return null;
}
