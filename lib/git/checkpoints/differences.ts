// What differs between two checkpoints.
import { join } from 'node:path';
import type { FileChange } from '../../protocol/turns';
import { fromRawName, type RawName } from '../files';
import { fileChanges, type TreePair } from '../patch';
import { NO_MODE, treeChanges } from '../trees';
import { nameOfEntry, setIndexEntries } from '../uncommitted';
import { type Checkpoint, entryCovering, type Manifest, objectsOf, usualPermissions } from './checkpoint';
import type { CheckpointStore } from './store';

const LINK_MODE = '120000';
const EXECUTABLE_MODE = '100755';

/** A file or a link, as one checkpoint has it. */
export interface Entry {
  /** As git writes it. */
  mode: string;
  object: string;
  /** Null for a link. */
  permissions: number | null;
}

/** Null is no such file. */
export interface Difference {
  name: RawName;
  from: Entry | null;
  to: Entry | null;
}

export interface Differences {
  from: Checkpoint;
  to: Checkpoint;
  files: Difference[];
  /**
   * Files that one checkpoint has and the other left out. They look new or deleted and are neither: a turn that takes
   * `.env` out of `.gitignore` has not made that file, and its undo must not delete it.
   */
  unknown: Difference[];
  /** What each checkpoint left out. */
  leftOut: { from: RawName[]; to: RawName[] };
}

export function isSameEntry(one: Entry | null, other: Entry | null): boolean {
  return one?.object === other?.object && one?.permissions === other?.permissions;
}

function entryMaker({ umask, permissions }: Manifest): (name: RawName, mode: string, object: string) => Entry | null {
  const unusual = new Map(permissions);
  return (name, mode, object) => {
    if (mode === NO_MODE) return null;
    if (mode === LINK_MODE) return { mode, object, permissions: null };
    return { mode, object, permissions: unusual.get(name) ?? usualPermissions(mode === EXECUTABLE_MODE, umask) };
  };
}

export async function differencesBetween(
  store: CheckpointStore,
  from: Checkpoint,
  to: Checkpoint,
): Promise<Differences> {
  const [before, after, changes] = await Promise.all([
    store.manifestOf(from),
    store.manifestOf(to),
    treeChanges(store.git, objectsOf(from).tree, objectsOf(to).tree),
  ]);
  const [oldEntry, newEntry] = [entryMaker(before), entryMaker(after)];
  const all = changes.map(({ name, oldMode, oldObject, newMode, newObject }) => ({
    name,
    from: oldEntry(name, oldMode, oldObject),
    to: newEntry(name, newMode, newObject),
  }));

  const [oldBits, newBits] = [new Map(before.permissions), new Map(after.permissions)];
  const named = new Set(changes.map(({ name }) => name));
  const mayHaveOtherBits = (name: RawName): boolean =>
    !named.has(name) && (before.umask !== after.umask || oldBits.get(name) !== newBits.get(name));
  const mayAny = before.umask !== after.umask || [...oldBits.keys(), ...newBits.keys()].some(mayHaveOtherBits);
  for (const entry of mayAny ? await store.git.names('ls-tree', '-r', '-z', objectsOf(to).tree) : []) {
    const name = nameOfEntry(entry);
    if (!mayHaveOtherBits(name)) continue;
    const [mode = '', , object = ''] = entry.split(/[ \t]/);
    all.push({ name, from: oldEntry(name, mode, object), to: newEntry(name, mode, object) });
  }

  const [oldLeftOut, newLeftOut] = [new Set(before.leftOut), new Set(after.leftOut)];
  const isUnknown = (file: Difference): boolean =>
    (!file.from && entryCovering(oldLeftOut, file.name) !== undefined) ||
    (!file.to && entryCovering(newLeftOut, file.name) !== undefined);
  return {
    from,
    to,
    files: all.filter((file) => !isUnknown(file) && !isSameEntry(file.from, file.to)),
    unknown: all.filter(isUnknown),
    leftOut: { from: before.leftOut, to: after.leftOut },
  };
}

/** The two trees to make a patch of. The files that are unknown on one side are alike in both. */
export async function treesOf(store: CheckpointStore, { from, to, unknown }: Differences): Promise<TreePair> {
  const pair = { git: store.git, from: objectsOf(from).tree, to: objectsOf(to).tree };
  if (unknown.length === 0) return pair;
  return store.git.inScratchFolder(async (folder) => {
    const git = store.git.with({ GIT_INDEX_FILE: join(folder, 'index') });
    const absent = { mode: '0', object: '0'.repeat(pair.to.length) };
    await git.text('read-tree', pair.to);
    await setIndexEntries(
      git,
      unknown.map((file) => `${(file.from ?? absent).mode} ${(file.from ?? absent).object}\t${file.name}`),
    );
    return { ...pair, to: await git.line('write-tree') };
  });
}

/** Those of the patch, and then those with a change of mode that a patch cannot show. */
export async function filesOf(trees: TreePair, { files }: Differences): Promise<FileChange[]> {
  const unseen = files.filter(({ from, to }) => from?.object === to?.object && from?.mode === to?.mode);
  const unchanged = { oldPath: null, kind: 'modified', added: 0, removed: 0, binary: false } as const;
  return [...(await fileChanges(trees)), ...unseen.map(({ name }) => ({ path: fromRawName(name), ...unchanged }))];
}
