// What a checkout holds beyond HEAD. Plumbing does all of it: `git add` and `git status` run git in each submodule, and
// `git add` skips files outside a sparse checkout. In this file `git` is at the top of the checkout.
import { cp, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../protocol/program';
import { unlessStalled } from '../system/stalling-paths';
import { asInput, fromRawName, listed, nullIfMissing, type RawName, stampsOf, toRawName } from './files';
import type { Git } from './git';
import { INERT_DIFF } from './inert';
import { laggingSubmodules } from './lagging-submodules';

const CHANGED_NAMES = ['--name-only', '-z', '--no-renames', ...INERT_DIFF];

/** Runs `work` on a copy of the index, so that the real one stays untouched. */
export function withScratchIndex<T>(git: Git, work: (git: Git) => Promise<T>): Promise<T> {
  return git.inScratchFolder(async (folder) => {
    const index = await git.ownPath('index');
    const copy = join(folder, 'index');
    // git trusts a file's saved size and time only if the index is newer than that.
    await unlessStalled(index, () => cp(index, copy, { preserveTimestamps: true }).catch(nullIfMissing));
    return work(git.with({ GIT_INDEX_FILE: copy }).configured({ 'core.splitIndex': 'false' }));
  });
}

/** Gives `work` the variables with which git writes its objects outside the repository, to be thrown away. */
export function withScratchObjects<T>(git: Git, work: (variables: Environment) => Promise<T>): Promise<T> {
  return git.inScratchFolder(async (folder) => {
    await mkdir(join(folder, 'info'));
    await writeFile(join(folder, 'info/alternates'), `${await git.ownPath('objects')}\n`);
    return work({ GIT_OBJECT_DIRECTORY: folder });
  });
}

export async function updateIndex(git: Git, options: string[], names: RawName[]): Promise<void> {
  if (names.length > 0) await git.withInput(asInput(names)).text('update-index', ...options, '-z', '--stdin');
}

/** Each entry is "MODE OBJECT STAGE<tab>NAME", and the stage may be left out. */
export async function setIndexEntries(git: Git, entries: RawName[]): Promise<void> {
  if (entries.length > 0) await git.withInput(asInput(entries)).text('update-index', '-z', '--index-info');
}

export const nameOfEntry = (entry: RawName): RawName => entry.slice(entry.indexOf('\t') + 1);

/** New files that git does not ignore, less those that nsq copied in, and new repositories. */
export async function untrackedIn(
  git: Git,
  copied: readonly string[],
): Promise<Record<'files' | 'repositories', RawName[]>> {
  const copies = new Set(copied.map(toRawName));
  const names = (await git.names('ls-files', '-z', '--others', '--exclude-standard')).filter(
    (name) => !copies.has(name),
  );
  return {
    files: names.filter((name) => !name.endsWith('/')),
    repositories: names.filter((name) => name.endsWith('/')).map((name) => name.slice(0, -1)),
  };
}

/** Makes git look again at files that are there, though it was told not to. It changes the index. */
async function revealHidden(git: Git): Promise<void> {
  const entries = await git.names('ls-files', '-z', '-v');
  const tagged = (tag: RegExp): RawName[] => entries.filter((entry) => tag.test(entry)).map((entry) => entry.slice(2));
  await updateIndex(git, ['--no-assume-unchanged'], tagged(/^[hs]/));
  const skipped = [...(await stampsOf(git.folder, tagged(/^[Ss]/)))];
  const present = skipped.filter(([, stamp]) => stamp !== null).map(([name]) => name);
  await updateIndex(git, ['--no-skip-worktree'], present);
}

/** Makes git pass over the submodules whose checkout is behind. It changes the index. */
export async function hideLagging(git: Git): Promise<void> {
  const names = (await laggingSubmodules(git)).map(({ name }) => name);
  await updateIndex(git, ['--assume-unchanged'], names);
}

/** Those of the files that git has been told not to look at. */
export async function hiddenAmong(git: Git, names: RawName[]): Promise<RawName[]> {
  const entries = (await git.names('ls-files', '-z', '-v')).filter((entry) => /^[hsS]/.test(entry));
  const hidden = new Set(entries.map((entry) => entry.slice(2)));
  return names.filter((name) => hidden.has(name));
}

export function howToReveal(hidden: RawName[]): string {
  return `git has been told to overlook ${listed(hidden.map(fromRawName))}, which \`git update-index --no-assume-unchanged FILE\` or \`--no-skip-worktree\` ends.`;
}

/** Tracked files that differ from the index, also under `--assume-unchanged` or `--skip-worktree`. */
export function unstagedFiles(git: Git): Promise<RawName[]> {
  return withScratchIndex(git, async (scratch) => {
    await revealHidden(scratch);
    await hideLagging(scratch);
    return scratch.configured({ 'diff.autoRefreshIndex': 'true' }).names('diff', ...CHANGED_NAMES);
  });
}

/** Tracked files that differ from HEAD, in the index or on disk. */
export async function editedFiles(git: Git): Promise<RawName[]> {
  return [...new Set([...(await unstagedFiles(git)), ...(await git.names('diff', '--cached', ...CHANGED_NAMES))])];
}

/** Stages edits, deletions and new files. Copies, new repositories and submodules that are behind stay out. */
export async function stageAll(git: Git, copied: readonly string[]): Promise<void> {
  const lagging = new Set((await laggingSubmodules(git)).map(({ name }) => name));
  const edited = (await git.names('diff-files', ...CHANGED_NAMES)).filter((name) => !lagging.has(name));
  const { files } = await untrackedIn(git, copied);
  // A name that is gone may lead through what is now a link, which git would refuse to look behind.
  const deleted = new Set(await git.names('diff-files', '--diff-filter=D', ...CHANGED_NAMES));
  await updateIndex(git, ['--force-remove'], [...deleted]);
  const present = [...new Set(edited)].filter((name) => !deleted.has(name));
  await updateIndex(git, ['--add', '--remove', '--replace'], [...present, ...files]);
}

/** The tree of all that a commit would take. */
export function treeOfFiles(git: Git, copied: readonly string[]): Promise<string> {
  return withScratchIndex(git, async (scratch) => {
    await stageAll(scratch, copied);
    return scratch.line('write-tree');
  });
}
