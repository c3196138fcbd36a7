import { access, constants, stat } from 'node:fs/promises';
import { delimiter, resolve } from 'node:path';
import { unlessStalled } from './stalling-paths';

// What execvp searches when PATH is not set.
const DEFAULT_PATH = '/usr/bin:/bin';

async function isExecutable(file: string): Promise<boolean> {
  await access(file, constants.X_OK);
  return (await stat(file)).isFile();
}

/** The file that a shell with this PATH and folder would run, or null. A folder that has stalled is passed over. */
export async function findExecutable(command: string, path: string | undefined, cwd: string): Promise<string | null> {
  const folders = command.includes('/') ? [''] : (path ?? DEFAULT_PATH).split(delimiter);
  for (const file of folders.map((folder) => resolve(cwd, folder, command))) {
    if (await unlessStalled(file, () => isExecutable(file)).catch(() => false)) return file;
  }
  return null;
}
