// Whether a turn touched what checkpoints leave out. Their bytes are not known, so this goes by their times.
import { utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { JobTimeout, runJob } from '../../system/jobs';
import { asInput, type RawName, rawNamesIn } from '../files';
import { entryCovering } from './checkpoint';
import type { Differences } from './differences';
import type { CheckpointStore } from './store';

// Time for some million files. After that, all of them may have changed.
const TIMEOUT_MS = 20_000;
const FIND_NEWER = 'exec find "$@" -cnewer "$0" -print0';

/** In a process of its own, since an ignored folder can be huge. */
async function newerThan(marker: string, top: string, entries: RawName[]): Promise<RawName[]> {
  if (entries.length === 0) return [];
  try {
    const { stdout } = await runJob({
      file: 'xargs',
      args: ['-0', '/bin/sh', '-c', FIND_NEWER, marker],
      cwd: top,
      env: { PATH: process.env.PATH ?? '/usr/bin:/bin' },
      input: asInput(entries.map((entry) => `./${entry.replace(/\/$/, '')}`)),
      timeoutMs: TIMEOUT_MS,
      lowPriority: true,
    });
    const all = new Set(entries);
    return rawNamesIn(stdout).flatMap((path) => entryCovering(all, path.slice(2)) ?? `${path.slice(2)}/`);
  } catch (error) {
    if (error instanceof JobTimeout) return entries;
    throw error;
  }
}

/** The files and folders that are not saved, and that have gone or changed since that moment. */
export function leftOutChanges(
  store: CheckpointStore,
  top: string,
  { leftOut }: Differences,
  sinceMs: number,
): Promise<RawName[]> {
  return store.git.inScratchFolder(async (folder) => {
    const marker = join(folder, 'marker');
    await writeFile(marker, '');
    await utimes(marker, sinceMs / 1000, sinceMs / 1000);
    const remaining = new Set(leftOut.to);
    const gone = leftOut.from.filter((entry) => !remaining.has(entry));
    const changed = await newerThan(marker, top, leftOut.to);
    return [...new Set([...gone, ...changed])].sort();
  });
}
