import type { FileLane } from './file-lane';
import { readPart } from './regular-files';

/** A settings file of a CLI. It is empty if it cannot be read, which is for the CLI itself to complain of. */
export async function settingsText(files: FileLane, path: string): Promise<string> {
  return (await files.run(path, () => readPart(path)))?.bytes.toString() ?? '';
}
