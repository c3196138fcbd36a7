// Works out how to make some changes in a folder that has moved on since. Nothing here touches that folder.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { filesBelow, foldersOf, type RawName } from '../files';
import { setIndexEntries } from '../uncommitted';
import { type Look, lookAtAll } from './change-times';
import { type Checkpoint, entryCovering } from './checkpoint';
import { type Difference, differencesBetween, type Entry, isSameEntry } from './differences';
import type { CheckpointStore } from './store';

interface RestoreOrder {
  top: string;
  /** The checkpoint that the changes start from. */
  base: Checkpoint;
  changes: Difference[];
  /** The folder as it is. */
  now: Checkpoint;
  /** What merging gave for each file in an earlier try that was cut off. A file that has it is not merged twice. */
  merged: ReadonlyMap<RawName, string>;
}

export interface RestorePlan {
  /** From each file as it is now. */
  steps: Difference[];
  /** The object of each file that had changed since, with both changes in it. */
  merged: Map<RawName, string>;
  conflicts: RawName[];
}

/** Runs `work` with a folder that has each of these objects as a file, under its id. */
export function withObjectsAsFiles<T>(
  store: CheckpointStore,
  entries: (Entry | null)[],
  work: (folder: string) => Promise<T>,
): Promise<T> {
  return store.git.inScratchFolder(async (scratch) => {
    const folder = join(scratch, 'files');
    await mkdir(folder);
    const git = store.git.with({ GIT_INDEX_FILE: join(scratch, 'index'), GIT_WORK_TREE: folder }).movedTo(folder);
    const objects = new Set(entries.flatMap((entry) => entry?.object ?? []));
    await setIndexEntries(
      git,
      [...objects].map((object) => `100644 ${object}\t${object}`),
    );
    await git.text('checkout-index', '--all');
    return work(folder);
  });
}

/** The side that changed. Undefined if both did, in different ways. */
function either<T>(base: T, ours: T, theirs: T): T | undefined {
  if (ours === base || ours === theirs) return theirs;
  return theirs === base ? ours : undefined;
}

function mergeLines(store: CheckpointStore, sides: [ours: Entry, base: Entry, theirs: Entry]): Promise<string | null> {
  return withObjectsAsFiles(store, sides, async (folder) => {
    const files = sides.map(({ object }) => join(folder, object));
    // It refuses a binary file, too.
    const { code, stdout } = await store.git.attempt('merge-file', '--stdout', '--quiet', ...files);
    return code === 0 ? store.git.withInput(stdout).line('hash-object', '-w', '--stdin') : null;
  });
}

/** The file with the change made, and its later changes kept. Undefined on a conflict. */
async function resultOf(
  store: CheckpointStore,
  { from, to }: Difference,
  current: Entry | null,
  mergedEarlier: string | undefined,
): Promise<Entry | null | undefined> {
  if (isSameEntry(current, from) || isSameEntry(current, to)) return to;
  if (!from || !to || !current) return undefined;
  if (from.permissions === null || to.permissions === null || current.permissions === null) return undefined;
  if (current.object === mergedEarlier) return current;
  const permissions = either(from.permissions, current.permissions, to.permissions);
  const object = either(from.object, current.object, to.object) ?? (await mergeLines(store, [current, from, to]));
  if (permissions === undefined || object === null) return undefined;
  return { mode: permissions & 0o100 ? '100755' : '100644', object, permissions };
}

/** The files to write that something else is in the way of: a file where a folder must be, or a folder with files. */
async function blockedAmong(top: string, steps: Difference[]): Promise<RawName[]> {
  const deleted = new Set(steps.filter(({ to }) => !to).map(({ name }) => name));
  const created = steps.filter(({ from }) => !from).map(({ name }) => name);
  const looks = await lookAtAll(top, new Set(created.flatMap((name) => [name, ...foldersOf(name)])));
  const isFolder = (look: Look | undefined): boolean => typeof look === 'object' && look.isDirectory();
  const blocked: RawName[] = [];
  for (const name of created) {
    const first = [...foldersOf(name), name].find((each) => !isFolder(looks.get(each)));
    const inTheWay = first === undefined ? await filesBelow(top, name) : [first];
    if (inTheWay.some((each) => looks.get(each) !== 'missing' && !deleted.has(each))) blocked.push(name);
  }
  return blocked;
}

export async function planRestore(store: CheckpointStore, order: RestoreOrder): Promise<RestorePlan> {
  const since = await differencesBetween(store, order.base, order.now);
  const later = new Map([...since.files, ...since.unknown].map(({ name, to }) => [name, to]));
  const leftOut = new Set(since.leftOut.to);
  const plan: RestorePlan = { steps: [], merged: new Map(), conflicts: [] };
  for (const change of order.changes) {
    const { name } = change;
    const current = later.has(name) ? (later.get(name) ?? null) : change.from;
    // It is there and is not saved, so what it holds could be neither merged nor brought back.
    const mayBeUnsaved = current === null && entryCovering(leftOut, name) !== undefined;
    const isUnsaved = mayBeUnsaved && (await lookAtAll(order.top, [name])).get(name) !== 'missing';
    const result = isUnsaved ? undefined : await resultOf(store, change, current, order.merged.get(name));
    if (result === undefined) plan.conflicts.push(name);
    else if (!isSameEntry(current, result)) plan.steps.push({ name, from: current, to: result });
    if (result && result.object !== change.to?.object) plan.merged.set(name, result.object);
  }
  plan.conflicts.push(...(await blockedAmong(order.top, plan.steps)));
  return plan;
}
