import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

/** The path of a program on this machine's PATH, or null. */
export function findProgram(name: string): string | null {
  const folders = name.includes('/') ? [''] : process.env.PATH.split(delimiter);
  return folders.map((folder) => resolve(folder, name)).find(existsSync) ?? null;
}
