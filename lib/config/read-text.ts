import { readFile, stat } from 'node:fs/promises';
import { codeOf, messageOf, Refusal } from '../errors/refusal';
import { unlessStalled } from '../system/stalling-paths';
import { plainLine } from '../text/plain';
import { decode } from './parse';

// Far more than anyone reads before they trust it, and little enough to find the line of a mistake at once.
const MAX_KILOBYTES = 64;

/** The text of one of a repository's own files of settings. Null if there is none. */
export async function readProjectText(file: string): Promise<string | null> {
  try {
    const stats = await unlessStalled(file, () => stat(file));
    if (!stats.isFile() || stats.size > MAX_KILOBYTES * 1024)
      throw new Error(`it is not a text file of under ${MAX_KILOBYTES} kB`);
    return decode(await unlessStalled(file, () => readFile(file)));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return null;
    const cause = `${plainLine(file)} cannot be read: ${messageOf(error)}.`;
    throw new Refusal('unreadable-file', `${cause} Fix it, or move it away.`);
  }
}
