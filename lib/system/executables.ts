import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

// What execvp searches when PATH is not set.
const DEFAULT_PATH = '/usr/bin:/bin';

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The file that a shell with this PATH and folder would run, or null. */
export function findExecutable(command: string, path: string | undefined, cwd: string): string | null {
  const folders = command.includes('/') ? [''] : (path ?? DEFAULT_PATH).split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, command)).find(isExecutable) ?? null;
}
