// Carries out a plan in the user's folder. Each file is replaced whole, so one that is cut off is as it was or as it
// should be, and the same plan can be made again.
import { constants } from 'node:fs';
import { chmod, copyFile, mkdir, readdir, readFile, rename, rm, rmdir, symlink, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../../errors/refusal';
import { causeOf } from '../../errors/system-errors';
import { unlessStalled } from '../../system/stalling-paths';
import { plainLine } from '../../text/plain';
import { foldersOf, fromRawName, lstatOrNull, nullIfMissing, pathIn, type RawName, stampsOf } from '../files';
import type { Difference, Entry } from './differences';
import { withObjectsAsFiles } from './restore-plan';
import type { CheckpointStore } from './store';

// Always the same, so that one which was left behind can be found.
const DRAFT_NAME = '.nsq-restoring';

interface Restoration {
  top: string;
  steps: Difference[];
  /** Of each file, from before the checkpoint that the plan was made for. */
  stamps: Map<RawName, string | null>;
  /** A folder that is left empty goes, unless it is older than this. */
  foldersMadeSinceMs: number;
}

const parentOf = (name: RawName): RawName => name.slice(0, name.lastIndexOf('/') + 1);

/** For after a restore of these files that was cut off. */
export async function removeDrafts(top: string, names: RawName[]): Promise<void> {
  for (const folder of new Set(names.map(parentOf))) {
    const draft = pathIn(top, folder + DRAFT_NAME);
    await unlessStalled(draft.toString(), () => unlink(draft).catch(nullIfMissing));
  }
}

/** Fails at the first file in it. */
async function removeEmptyFolder(path: Buffer): Promise<void> {
  for (const name of await readdir(path, 'buffer'))
    await removeEmptyFolder(Buffer.concat([path, Buffer.from('/'), name]));
  await rmdir(path);
}

async function isAsPlanned({ top, stamps }: Restoration, { name, from }: Difference): Promise<boolean> {
  if (from) return (await stampsOf(top, [name])).get(name) === stamps.get(name);
  return (await lstatOrNull(pathIn(top, name)))?.isDirectory() ?? true;
}

async function put(top: string, name: RawName, entry: Entry | null, objects: string): Promise<void> {
  const path = pathIn(top, name);
  if (!entry) return unlessStalled(path.toString(), () => unlink(path));
  const isFolder = (await lstatOrNull(path))?.isDirectory();
  const source = join(objects, entry.object);
  const draft = pathIn(top, parentOf(name) + DRAFT_NAME);
  await unlessStalled(path.toString(), async () => {
    await mkdir(pathIn(top, parentOf(name)), { recursive: true });
    await rm(draft, { force: true });
    try {
      if (entry.permissions === null) await symlink(await readFile(source), draft);
      else {
        // First, so that a private file is never open to others.
        await chmod(source, entry.permissions | 0o400);
        await copyFile(source, draft, constants.COPYFILE_EXCL);
        await chmod(draft, entry.permissions);
      }
      if (isFolder) await removeEmptyFolder(path);
      await rename(draft, path);
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
  });
}

async function removeEmptiedFolders({ top, steps, foldersMadeSinceMs }: Restoration): Promise<void> {
  const folders = new Set(steps.flatMap(({ name, to }) => (to ? [] : foldersOf(name))));
  for (const folder of [...folders].sort().reverse()) {
    const path = pathIn(top, folder);
    const madeMs = (await lstatOrNull(path))?.birthtimeMs;
    // Zero is a file system that does not know.
    if (madeMs === undefined || (madeMs > 0 && madeMs < foldersMadeSinceMs)) continue;
    await unlessStalled(path.toString(), () => rmdir(path).catch(() => undefined));
  }
}

/** Resolves to whether all went back. */
async function takeBack(top: string, done: Difference[], objects: string): Promise<boolean> {
  let allWentBack = true;
  for (const { name, from } of done.toReversed()) {
    await put(top, name, from, objects).catch(() => (allWentBack = false));
  }
  return allWentBack;
}

/** If a file cannot be written, those before it are put back. The refusal is `restore-unfinished` if that fails too. */
export function restore(store: CheckpointStore, restoration: Restoration): Promise<void> {
  const { top, steps } = restoration;
  // Deletions come first, since a file may have to make way for a folder, or a folder for a file.
  const ordered = [...steps.filter(({ to }) => !to), ...steps.filter(({ to }) => to)];
  const entries = steps.flatMap(({ from, to }) => [from, to]);
  return withObjectsAsFiles(store, entries, async (objects) => {
    for (const [index, step] of ordered.entries()) {
      const { name, to } = step;
      try {
        if (!(await isAsPlanned(restoration, step))) throw new Error('something else has just changed it');
        await put(top, name, to, objects);
      } catch (error) {
        // Node adds the call and its paths, which here are nsq's own.
        const reason = causeOf(error).replace(/, \w+ '[^]*/, '');
        const cause = `${plainLine(fromRawName(name))} could not be written: ${plainLine(reason)}.`;
        const wentBack = await takeBack(top, ordered.slice(0, index), objects);
        if (wentBack) throw new Refusal('restore-failed', `${cause} Nothing was changed. Fix that, and try again.`);
        throw new Refusal('restore-unfinished', `${cause} Only some files were changed. Fix that, and try again.`);
      }
    }
    await removeEmptiedFolders(restoration);
  });
}
