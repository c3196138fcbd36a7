import type { FileLane } from '../../agents/files/file-lane';
import { readPart } from '../../agents/files/regular-files';
import { JsonLines, MAX_LINE_BYTES, READ_BYTES } from '../../agents/transcript/json-lines';

/** Gives each whole line from `offset` on that has one of the markers. Resolves to where the next line begins. */
export async function readLinesFrom(
  { path, offset, files }: { path: string; offset: number; files: FileLane },
  markers: readonly string[],
  onLine: (line: unknown) => void,
): Promise<number> {
  const lines = new JsonLines(MAX_LINE_BYTES, markers);
  for (let end = offset; ;) {
    const part = await files.run(path, () => readPart(path, end, READ_BYTES));
    // It has been written anew, and what it has again is known by its ids.
    if (part && part.size < end) return 0;
    if (!part || part.bytes.length === 0) return end - lines.pendingBytes;
    for (const line of lines.take(part.bytes)) onLine(line);
    end += part.bytes.length;
    if (end === part.size) return end - lines.pendingBytes;
  }
}
