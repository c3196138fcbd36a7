// Guards a checkout while git moves it from one tree to another. git itself overwrites ignored files without a word, and
// leaves half of the files written when the disk fills.
import { readlink, rmdir, unlink } from 'node:fs/promises';
import { Refusal } from '../errors/refusal';
import { unlessStalled } from '../system/stalling-paths';
import { plainLine } from '../text/plain';
import {
  asInput,
  filesBelow,
  foldersOf,
  fromRawName,
  listed,
  lstatOrNull,
  pathIn,
  type RawName,
  readOrNull,
  stampsOf,
} from './files';
import type { Git } from './git';
import { NO_MODE, SUBMODULE_MODE, type TreeChange } from './trees';
import { hiddenAmong, howToReveal, setIndexEntries } from './uncommitted';

/** What is on disk where the changes put a new file, and is not in the old tree. */
async function filesInTheWay(top: string, changes: TreeChange[]): Promise<RawName[]> {
  const removed = new Set(changes.filter(({ newMode }) => newMode === NO_MODE).map(({ name }) => name));
  const removedByCase = new Map([...removed].map((name) => [name.toLowerCase(), name]));
  const found = new Set<RawName>();
  const realFolders = new Set<RawName>();

  const firstNonFolder = async (name: RawName): Promise<RawName | null> => {
    for (const step of [...foldersOf(name), name].filter((each) => !realFolders.has(each))) {
      const stats = await lstatOrNull(pathIn(top, step));
      if (!stats) return null;
      if (!stats.isDirectory()) return step;
      realFolders.add(step);
    }
    return null;
  };
  // Where case does not count, a file that is renamed to another case seems to be in its own way.
  const isGoing = async (name: RawName): Promise<boolean> => {
    const twin = removedByCase.get(name.toLowerCase());
    if (removed.has(name) || twin === undefined) return removed.has(name);
    return (await lstatOrNull(pathIn(top, twin)))?.ino === (await lstatOrNull(pathIn(top, name)))?.ino;
  };

  for (const { name, oldMode, newMode } of changes) {
    if (newMode === NO_MODE) continue;
    const blocker = await firstNonFolder(name);
    const isOldVersion = blocker === name && oldMode !== NO_MODE;
    if (blocker !== null && !isOldVersion && !(await isGoing(blocker))) found.add(blocker);
    if (!realFolders.has(name) || newMode === SUBMODULE_MODE) continue;
    if ((await filesBelow(top, name)).some((file) => !removed.has(file))) found.add(`${name}/`);
  }
  return [...found];
}

/** `edited` are the tracked files whose content is not in the old tree. */
export async function refuseOverwriting(git: Git, changes: TreeChange[], edited: RawName[]): Promise<void> {
  const changed = new Set(changes.map(({ name }) => name));
  const folder = plainLine(git.folder);
  const unsaved = edited.filter((name) => changed.has(name));
  const inTheWay = (await filesInTheWay(git.folder, changes)).filter((name) => !unsaved.includes(name));
  const causes: string[] = [];
  if (unsaved.length > 0) {
    const hidden = await hiddenAmong(git, unsaved);
    causes.push(
      `${folder} has uncommitted changes in: ${listed(unsaved.map(fromRawName))}. They would be overwritten.`,
    );
    if (hidden.length > 0) causes.push(howToReveal(hidden));
    causes.push('Commit or stash them first.');
  }
  if (inTheWay.length > 0) {
    causes.push(
      `Files that git does not have would be overwritten in ${folder}: ${listed(inTheWay.map(fromRawName))}. Commit them or move them away, or take them out of the branch.`,
    );
  }
  if (causes.length > 0) throw new Refusal('would-overwrite', `${causes.join(' ')} Nothing was changed.`);
}

/** Whether the file is missing, or holds all or the start of what git was writing. Anything else is somebody's edit. */
export async function isGitsWriting(
  git: Git,
  { name, newMode, newObject }: TreeChange,
  path: string | Buffer = pathIn(git.folder, name),
): Promise<boolean> {
  const stats = await lstatOrNull(path);
  if (!stats || stats.isDirectory()) return true;
  if (newMode === NO_MODE) return false;
  const written = stats.isSymbolicLink()
    ? await unlessStalled(git.folder, () => readlink(path, 'buffer'))
    : await readOrNull(path);
  const { stdout: meant } = await git.attempt('cat-file', '--filters', `--path=${fromRawName(name)}`, newObject);
  return written !== null && meant.subarray(0, written.length).equals(written);
}

/** Notes the files as they are. The function that it returns puts back what git has written since, and names what it could not. */
export async function prepareUndo(anyGit: Git, allChanges: TreeChange[]): Promise<() => Promise<string[]>> {
  const git = anyGit.uncancellable().configured({ 'core.hooksPath': '/dev/null' });
  const changes = allChanges.filter(({ oldMode, newMode }) => oldMode !== SUBMODULE_MODE && newMode !== SUBMODULE_MODE);
  const names = changes.map(({ name }) => name);
  const before = await stampsOf(git.folder, names);
  const quietly = (call: () => Promise<void>): Promise<void> => unlessStalled(git.folder, call).catch(() => undefined);

  return async () => {
    const now = await stampsOf(git.folder, names);
    const touched = changes.filter(({ name }) => now.get(name) !== before.get(name));
    const undone: TreeChange[] = [];
    for (const change of touched) if (await isGitsWriting(git, change)) undone.push(change);
    // Deleting comes first, since it makes room.
    for (const { name } of undone) await quietly(() => unlink(pathIn(git.folder, name)));
    const folders = new Set(undone.filter(({ oldMode }) => oldMode === NO_MODE).flatMap(({ name }) => foldersOf(name)));
    for (const folder of [...folders].sort().reverse()) await quietly(() => rmdir(pathIn(git.folder, folder)));
    const oldEntries = undone.map(({ oldMode, oldObject, name }) => `${oldMode} ${oldObject}\t${name}`);
    // On a full disk this fails, and then git has not changed the index either.
    await setIndexEntries(git, oldEntries).catch(() => undefined);
    const oldFiles = undone.filter(({ oldMode }) => oldMode !== NO_MODE).map(({ name }) => name);
    const rewritten = await git.withInput(asInput(oldFiles)).attempt('checkout-index', '-z', '--stdin');
    await git.attempt('update-index', '-q', '--refresh');
    const left = touched.filter((change) => !undone.includes(change)).map(({ name }) => name);
    return [...left, ...(rewritten.code === 0 ? [] : oldFiles)].map(fromRawName);
  };
}
