// A removed worktree stays for a while. Its folder is moved whole, so no check for what it holds can miss anything:
//
//   trash/ID/files        the folder
//   trash/ID/admin        a copy of what git kept for it: HEAD, index, reflog, a stopped rebase
//   refs/nsq/trash/ID     in the repository: a commit that holds all that those point to, against `git gc`
//
// Each way, one rename of the folder decides. All that is needed comes before it and only tidying after, so a kill at
// any point leaves a worktree that is whole, or one that can be restored.
import { cp, mkdir, rename, rm, rmdir, stat, unlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Refusal } from '../errors/refusal';
import { PRIVATE_FOLDER } from '../system/private-folder';
import { unlessStalled } from '../system/stalling-paths';
import { plainLine } from '../text/plain';
import { deleteFolder, exists, filesBelow, foldersOf, namesIn, pathIn, readOrNull } from './files';
import { type Git, gitFailure } from './git';
import { branchGoesToo, gitForAdmin, privateTips, unchangedAmong, withCurrentBranch } from './losses';
import { idOf, withRepository, type WorktreeRecord, type WorktreeRecords } from './records';
import { checkoutOf, findRepository } from './repository';
import { findTarget, startOfWork } from './target';
import { privateCommit, SUBMODULE_MODE } from './trees';
import { beforeUpdateRef } from './update';
import { adminFolderOf } from './worktree';

export const TRASH_DAYS = 14;
const DAY_MS = 24 * 60 * 60_000;
// git's folder for a worktree can hold whole submodules.
const COPY_PATIENCE_MS = 10 * 60_000;
// Keeps a command line far below the system's limit.
const PARENTS_AT_ONCE = 500;

export interface Trashed {
  /** The name that its branch had last. */
  branch: string;
  branchRemoved: boolean;
  /** Where its files are, if no repository was there to keep the rest. */
  filesOnly?: string;
}

const keeperRef = (record: WorktreeRecord): string => `refs/nsq/trash/${idOf(record)}`;

export function expiryOf(trashedAt: string): Date {
  return new Date(Date.parse(trashedAt) + TRASH_DAYS * DAY_MS);
}

export async function isInTrash({ trashed, path }: WorktreeRecord): Promise<boolean> {
  return trashed !== null && ((await exists(join(trashed.folder, 'files'))) || !(await exists(join(path, '.git'))));
}

/** For nsq's own refs and for steps that must not stop half way: no cancelling, and no hook that could hang. */
function steadyGit(git: Git): Git {
  return git.uncancellable().configured({ 'core.hooksPath': '/dev/null', 'core.fsmonitor': '' });
}

/** A folder is renamed only within one file system, and the user may have put `worktrees` on another. */
async function trashFolderFor(records: WorktreeRecords, record: WorktreeRecord): Promise<string> {
  const parent = dirname(record.path);
  await mkdir(parent, { recursive: true, mode: PRIVATE_FOLDER });
  const [here, there] = await Promise.all([stat(parent), stat(dirname(records.trash))]);
  return join(here.dev === there.dev ? records.trash : join(parent, '.trash'), idOf(record));
}

async function copyWhole(from: string, to: string, draft: string): Promise<void> {
  const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
  const filter = (source: string): boolean => !source.endsWith('/index.lock') && !source.endsWith('.ipc');
  await rm(draft, { recursive: true, force: true });
  await unlessStalled(from, () => cp(from, draft, { ...options, filter }), COPY_PATIENCE_MS);
  await rm(to, { recursive: true, force: true });
  await rename(draft, to);
}

/** A tree that holds every object of the index. With conflicts in it git writes none, so the objects are listed flat. */
async function treeOfIndex(own: Git): Promise<string> {
  const tree = await own.ask('write-tree');
  if (tree !== null) return tree;
  const entries = (await own.list('ls-files', '-z', '--stage')).filter((entry) => !entry.startsWith(SUBMODULE_MODE));
  const objects = new Set(entries.map((entry) => entry.split(' ')[1] ?? ''));
  return own
    .withInput([...objects].map((object) => `100644 blob ${object}\t${object}\n`).join(''))
    .line('mktree', '--missing');
}

async function holdObjects(home: Git, record: WorktreeRecord, own: Git | null): Promise<void> {
  const branch = `refs/heads/${record.branch}`;
  const reflogOf = async (git: Git, ref: string): Promise<string[]> =>
    (await git.ask('reflog', 'show', '--format=%H', ref, '--'))?.split('\n') ?? [];
  const names = [
    branch,
    keeperRef(record),
    beforeUpdateRef(record),
    record.baseCommit,
    ...(await reflogOf(home, branch)),
  ];
  if (own) names.push('HEAD', 'ORIG_HEAD', 'MERGE_HEAD', ...(await reflogOf(own, 'HEAD')), ...(await privateTips(own)));
  const questions = names.filter(Boolean).map((name) => `${name}^{commit}\n`);
  const answers = await (own ?? home).withInput(questions.join('')).lines('cat-file', '--batch-check=%(objectname)');
  const commits = [...new Set(answers.filter((answer) => !answer.includes(' ')))];
  const tree = own ? await treeOfIndex(own) : await home.line('mktree');
  let keeper: string[] = [];
  do {
    const parents = [...keeper, ...commits.splice(0, PARENTS_AT_ONCE)];
    keeper = [await privateCommit(home, tree, parents, `Keep the removed worktree ${idOf(record)} restorable`)];
  } while (commits.length > 0);
  await home.text('update-ref', keeperRef(record), ...keeper);
}

async function dropWhatSetupMade(
  records: WorktreeRecords,
  record: WorktreeRecord,
  files: string,
  tracked: Set<string>,
): Promise<void> {
  const { disposable } = await records.prepared(record);
  const unchanged = new Set(await unchangedAmong(files, disposable));
  // A repository that set-up cloned is of use only whole, once anything in it has changed.
  const innerTops = [...disposable.keys()]
    .filter((name) => name.endsWith('/.git/HEAD'))
    .map((name) => name.slice(0, -'/.git/HEAD'.length));
  const usedTops = new Set<string>();
  for (const top of innerTops)
    if ((await filesBelow(files, top)).some((name) => !unchanged.has(name))) usedTops.add(top);
  const dropped = [...unchanged].filter(
    (name) => !tracked.has(name) && !foldersOf(name).some((folder) => usedTops.has(folder)),
  );
  // What cannot be deleted now goes when the trash is emptied.
  for (const name of dropped) await unlink(pathIn(files, name)).catch(() => undefined);
  const deepestFirst = [...new Set(dropped.flatMap(foldersOf))].sort().reverse();
  for (const folder of deepestFirst) await rmdir(pathIn(files, folder)).catch(() => undefined);
}

/** The worktrees that were made from this one inherit its commits, and have to know which of those have landed. */
async function handDownSquashes(
  home: Git,
  records: WorktreeRecords,
  record: WorktreeRecord,
  tip: string,
): Promise<void> {
  const children = (await records.all(home)).filter(
    ({ repository, target, laterTargets }) =>
      repository === record.repository && [target, ...laterTargets].includes(record.branch),
  );
  if (children.length === 0) return;
  const { squash } = await startOfWork(home, record, await findTarget(home, record), tip);
  const squashes = [squash, record.squash, ...record.earlierSquashes].filter((each) => each !== null);
  for (const child of children)
    await records.amend(child, { earlierSquashes: [...squashes, ...child.earlierSquashes] });
}

/** Refuses a worktree that somebody has locked with `git worktree lock`. */
export async function refuseIfLocked(git: Git, record: WorktreeRecord): Promise<void> {
  const admin = await adminFolderOf(git, record);
  const reason = admin && (await readOrNull(join(admin, 'locked')));
  if (!reason) return;
  const why = reason.toString().trim() && ` (${plainLine(reason.toString(), 200)})`;
  throw new Refusal(
    'worktree-locked',
    `${plainLine(record.path)} is locked${why}. Unlock it with \`git worktree unlock\` first.`,
  );
}

/** Moves a worktree to the trash with all that it holds, and deletes its branch if nsq made that. */
export async function trashWorktree(git: Git, records: WorktreeRecords, saved: WorktreeRecord): Promise<Trashed> {
  const home = steadyGit(git.at(saved.repository));
  if (await isInTrash(saved)) {
    return { branch: saved.branch, branchRemoved: (await home.commitOf(`refs/heads/${saved.branch}`)) === null };
  }
  const admin = await adminFolderOf(home, saved);
  const record = await withCurrentBranch(home, saved, admin);
  const folder = await trashFolderFor(records, record);
  const hasRepository = (await home.ask('rev-parse', '--git-dir')) !== null;
  const tip = hasRepository ? await home.commitOf(`refs/heads/${record.branch}`) : null;
  const deletesBranch = tip !== null && (await branchGoesToo(home, record));
  await mkdir(folder, { recursive: true, mode: PRIVATE_FOLDER });
  if (admin) await copyWhole(admin, join(folder, 'admin'), join(folder, 'draft'));
  const own =
    admin === null ? null : steadyGit(gitForAdmin(git, admin)).with({ GIT_INDEX_FILE: join(folder, 'admin/index') });
  const tracked = new Set(await own?.names('ls-files', '-z'));
  if (hasRepository) await holdObjects(home, record, own);
  if (deletesBranch) await handDownSquashes(home, records, record, tip);
  await records.save({ ...record, host: null, trashed: { at: new Date().toISOString(), folder, tip } });

  if (await exists(record.path)) await rename(record.path, join(folder, 'files'));

  if (admin) await deleteFolder(admin);
  // Only if it is where it was, so that a commit made meanwhile keeps its branch.
  const branchRemoved =
    deletesBranch && (await home.ask('update-ref', '-d', `refs/heads/${record.branch}`, tip)) !== null;
  if (branchRemoved) await home.attempt('config', '--remove-section', `branch.${record.branch}`);
  if (hasRepository) await home.attempt('update-ref', '-d', beforeUpdateRef(record));
  await dropWhatSetupMade(records, record, join(folder, 'files'), tracked);
  return { branch: record.branch, branchRemoved, filesOnly: hasRepository ? undefined : join(folder, 'files') };
}

/** Its old branch if that is free and where it was, and otherwise a new one at the same commit. */
async function restoreBranch(home: Git, record: WorktreeRecord, tip: string): Promise<string> {
  for (let number = 1; ; number++) {
    const branch = number === 1 ? record.branch : `${record.branch.replaceAll('/', '-')}-restored-${number - 1}`;
    const now = await home.commitOf(`refs/heads/${branch}`);
    if (now === tip && ((await checkoutOf(home, branch)) ?? record.path) === record.path) return branch;
    if (now !== null) continue;
    const args = ['branch', '--no-track', branch, tip];
    const result = await home.run(args);
    if (result.code === 0) return branch;
    // The old name may have become a folder of branches. A new name fails only for a reason that the next would too.
    if (number > 1) throw gitFailure(args, result);
  }
}

/** Puts git's own folder for the worktree back, unless a removal that was cut short has left it whole. */
async function restoreAdmin(home: Git, record: WorktreeRecord, trash: string): Promise<string> {
  const common = await home.line('rev-parse', '--path-format=absolute', '--git-common-dir');
  const left = await adminFolderOf(home, record);
  const admin = left ?? join(common, 'worktrees', idOf(record));
  await mkdir(dirname(admin), { recursive: true });
  if (await exists(join(trash, 'admin'))) {
    await copyWhole(join(trash, 'admin'), admin, join(common, `nsq-restoring-${idOf(record)}`));
  } else {
    await mkdir(admin, { recursive: true });
    await writeFile(join(admin, 'HEAD'), `ref: refs/heads/${record.branch}\n`);
  }
  await writeFile(join(admin, 'commondir'), '../..\n');
  await writeFile(join(admin, 'gitdir'), `${record.path}/.git\n`);
  return admin;
}

/** Nothing in the trash says where a repository has moved to, but the repository that `git` is in may know the worktree. */
export async function findMovedRepository(git: Git, records: WorktreeRecords, record: WorktreeRecord): Promise<void> {
  if ((await git.at(record.repository).commitOf(keeperRef(record))) || !(await git.commitOf(keeperRef(record)))) return;
  const { repository, checkout } = withRepository(record, (await findRepository(git)) ?? record.repository);
  await records.amend(record, { repository, checkout });
}

/** Brings a worktree back to its folder, as it was but for what set-up had made. */
export async function restoreWorktree(
  git: Git,
  records: WorktreeRecords,
  record: WorktreeRecord,
): Promise<WorktreeRecord> {
  const { trashed, path } = record;
  if (!trashed || !(await isInTrash(record)))
    throw new Refusal('not-in-trash', `${plainLine(path)} is not in the trash.`);
  const home = steadyGit(git.at(record.repository));
  const files = join(trashed.folder, 'files');
  const hasFiles = await exists(files);
  if ((await home.ask('rev-parse', '--git-dir')) === null) {
    throw new Refusal(
      'repository-gone',
      `Its repository ${plainLine(record.repository)} is gone. If that has only been moved, restore it from the new folder. Its files are in ${plainLine(files)}.`,
    );
  }
  if (hasFiles && (await namesIn(path)).length > 0) {
    throw new Refusal('folder-in-the-way', `Something has made ${plainLine(path)} again. Move that away first.`);
  }
  const branch = trashed.tip === null ? record.branch : await restoreBranch(home, record, trashed.tip);
  const admin = await restoreAdmin(home, record, trashed.folder);
  const own = steadyGit(gitForAdmin(git, admin));
  if (branch !== record.branch && (await own.branch()) === record.branch)
    await own.text('symbolic-ref', 'HEAD', `refs/heads/${branch}`);
  if (!(await exists(join(admin, 'index')))) await own.attempt('read-tree', 'HEAD');
  const restored = { ...record, branch, ownsBranch: record.ownsBranch || branch !== record.branch };
  await records.save(restored);

  await mkdir(hasFiles ? files : path, { recursive: true });
  await writeFile(join(hasFiles ? files : path, '.git'), `gitdir: ${admin}\n`);
  if (hasFiles) await rename(files, path);
  // The folder had been deleted by hand. Files that are there stay.
  else await git.at(path).uncancellable().attempt('checkout-index', '--all', '--quiet', '--index');

  await records.save({ ...restored, trashed: null });
  await home.attempt('update-ref', '-d', keeperRef(record));
  await deleteFolder(trashed.folder);
  return { ...restored, trashed: null };
}

export async function isExpired(record: WorktreeRecord): Promise<boolean> {
  return record.trashed !== null && expiryOf(record.trashed.at) <= new Date() && isInTrash(record);
}

/** Deletes a worktree in the trash for good. */
export async function purgeWorktree(git: Git, records: WorktreeRecords, record: WorktreeRecord): Promise<void> {
  if (!record.trashed) return;
  await deleteFolder(record.trashed.folder);
  await steadyGit(git.at(record.repository)).attempt('update-ref', '-d', keeperRef(record));
  await records.forget(record);
}
