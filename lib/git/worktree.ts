// Making a worktree, and taking back one that no agent has used.
import { cp, mkdir, realpath, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { Refusal } from '../errors/refusal';
import { PRIVATE_FOLDER } from '../system/private-folder';
import { unlessStalled } from '../system/stalling-paths';
import { plainLine } from '../text/plain';
import { deleteFolder, exists, filesBelow, listed, namesIn, type RawName, stampsOf } from './files';
import { complaint, type Git, gitFailure } from './git';
import { newRecord, slug, type WorktreeRecord, type WorktreeRecords } from './records';
import { checkoutOf, checkoutOfAdmin, findCheckout, findRepository } from './repository';
import { stampsOfMade } from './set-up-files';
import { checkOutSubmodules, submodulesOf } from './submodules';
import { findTarget, tipsOf } from './target';
import { editedFiles } from './uncommitted';

// Time to copy a folder of dependencies.
const COPY_PATIENCE_MS = 5 * 60_000;

/** The untracked files that a worktree gets a copy of. */
export interface Copies {
  /** Files and folders, as git's glob patterns. */
  copy: string[];
  /** More of them, as the text of a .gitignore. */
  included?: string;
}

interface WorktreeOrder extends Copies {
  /** The agent's name and id, which name the folder. */
  name: string;
  id: string;
  base?: string;
  /** Without it a new branch is named after the agent. */
  branch?: string;
  host?: WorktreeRecord['host'];
}

interface NewWorktree {
  record: WorktreeRecord;
  /** The folder in it that answers to the one that it was asked for from. */
  cwd: string;
  /** Whether the local branch is new, as it also is for one that only a remote had. */
  madeBranch: boolean;
}

interface Branch {
  name: string;
  /** The ref that has it already. */
  existing: string | null;
}

function freeBranchName(agent: string, refs: string[]): string {
  // Branches are files, and on macOS their case does not count.
  const taken = refs
    .filter((ref) => ref.startsWith('refs/heads/'))
    .map((ref) => ref.slice('refs/heads/'.length).toLowerCase());
  const stem = `${taken.includes('nsq') ? 'nsq-' : 'nsq/'}${slug(agent)}`;
  const isTaken = (name: string): boolean => taken.some((other) => `${other}/`.startsWith(`${name.toLowerCase()}/`));
  let name = stem;
  for (let number = 2; isTaken(name); number++) name = `${stem}-${number}`;
  return name;
}

async function chooseBranch(git: Git, { name: agent, branch: name, base }: WorktreeOrder): Promise<Branch> {
  const refs = await git.lines('for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/remotes');
  if (name === undefined) return { name: freeBranchName(agent, refs), existing: null };
  const shown = plainLine(name, 100);
  if (name.startsWith('-') || name === 'HEAD' || (await git.ask('check-ref-format', `refs/heads/${name}`)) === null) {
    throw new Refusal('bad-branch-name', `git does not take "${shown}" as a branch name. Choose another.`);
  }
  const ref = `refs/heads/${name}`;
  const inTheWay = refs.find((other) => other.startsWith(`${ref}/`) || ref.startsWith(`${other}/`));
  if (inTheWay) {
    const other = inTheWay.replace('refs/heads/', '');
    throw new Refusal(
      'bad-branch-name',
      `git cannot have both of the branches ${other} and ${shown}. Choose another name.`,
    );
  }
  if (refs.includes(ref)) {
    const folder = await checkoutOf(git, name);
    if (folder === null && base === undefined) return { name, existing: ref };
    const cause =
      folder === null ? 'so it cannot start from another base' : `and is checked out in ${plainLine(folder)}`;
    throw new Refusal('branch-taken', `The branch ${shown} exists already, ${cause}.`, { branch: name });
  }
  const remotes =
    base === undefined ? refs.filter((other) => other.replace(/^refs\/remotes\/[^/]+\//, '') === name) : [];
  return { name, existing: remotes.find((other) => other.startsWith('refs/remotes/origin/')) ?? remotes[0] ?? null };
}

async function startingCommit(git: Git, start: string | undefined): Promise<string> {
  const commit = await git.commitOf(start ?? 'HEAD');
  if (commit !== null) return commit;
  if (start === undefined) {
    throw new Refusal(
      'no-commits',
      'This repository has no commits, so there is nothing to branch from. Commit once, or do without a worktree.',
    );
  }
  throw new Refusal(
    'no-such-commit',
    `git knows no commit "${plainLine(start, 100)}". Name a branch, a tag or a commit.`,
  );
}

/** A base that is a branch is the one meant, and a remote's branch stands for the local one that follows it. */
async function targetFor(git: Git, base: string | undefined): Promise<Pick<WorktreeRecord, 'target' | 'remoteBase'>> {
  const ref =
    base && (await git.ask('rev-parse', '--verify', '--quiet', '--symbolic-full-name', '--end-of-options', base));
  if (ref?.startsWith('refs/heads/')) return { target: ref.slice('refs/heads/'.length), remoteBase: null };
  if (!ref?.startsWith('refs/remotes/')) return { target: await git.branch(), remoteBase: null };
  const namesake = ref.replace(/^refs\/remotes\/[^/]+\//, '');
  const locals = await git.lines('for-each-ref', '--format=%(upstream) %(refname:lstrip=2)', 'refs/heads');
  const followers = locals.filter((line) => line.startsWith(`${ref} `)).map((line) => line.slice(ref.length + 1));
  const hasNamesake = locals.some((line) => line.endsWith(` ${namesake}`));
  return { target: !hasNamesake && followers.length === 1 ? (followers[0] ?? namesake) : namesake, remoteBase: ref };
}

async function laterTargetsOf(
  git: Git,
  records: WorktreeRecords,
  { target, repository }: WorktreeRecord,
): Promise<string[]> {
  const others = (await records.all(git)).filter((other) => other.repository === repository && other.trashed === null);
  const parent = others.find((other) => other.branch === target && other.ownsBranch);
  return parent?.target ? [parent.target, ...parent.laterTargets] : [];
}

function untrackedMatching(home: Git, patterns: string): Promise<string[]> {
  return home.inScratchFolder(async (folder) => {
    const file = join(folder, 'patterns');
    await writeFile(file, patterns);
    return home.list('ls-files', '-z', '--others', '--ignored', `--exclude-from=${file}`);
  });
}

const copiesAnything = ({ copy, included }: Copies): boolean => copy.length > 0 || included !== undefined;

/** Returns those of the copies that git would take for new work. */
async function copyIn(home: Git, path: string, copies: Copies): Promise<string[]> {
  if (!copiesAnything(copies)) return [];
  const pathspecs = copies.copy.map((pattern) => `:(glob)${pattern}`);
  // A tracked file is in the worktree already.
  const named = pathspecs.length > 0 ? await home.list('ls-files', '-z', '--others', '--', ...pathspecs) : [];
  const included = copies.included === undefined ? [] : await untrackedMatching(home, copies.included);
  const options = { recursive: true, verbatimSymlinks: true, force: false };
  for (const file of new Set([...named, ...included])) {
    const source = join(home.folder, file);
    await unlessStalled(source, () => cp(source, join(path, file), options), COPY_PATIENCE_MS);
  }
  return home.at(path).list('ls-files', '-z', '--others', '--exclude-standard');
}

async function checkOut(home: Git, path: string, branch: string): Promise<void> {
  const args = ['worktree', 'add', '--quiet', path, branch];
  const result = await home.run(args);
  if (result.code === 0) return;
  // git takes the folder away again after any failure but that of the hook.
  if (!(await exists(join(path, '.git')))) throw gitFailure(args, result);
  throw new Refusal(
    'git-failed',
    `Your post-checkout hook failed in the new worktree, so nothing was kept. Fix the hook first.\n${complaint(result)}`,
  );
}

async function addSubmodules(home: Git, git: Git, isBare: boolean): Promise<void> {
  const submodules = await submodulesOf(git);
  if (submodules.length === 0) return;
  if (isBare) return void (await git.text('submodule', '--quiet', 'update', '--init', '--recursive'));
  const failed = await checkOutSubmodules(home, git, submodules);
  if (failed.length === 0) return;
  throw new Refusal(
    'git-failed',
    `The commit that it needs of a submodule could not be fetched: ${listed(failed)}. Fetch it in your checkout first.`,
  );
}

/** Files that git does not track, outside the submodules. */
async function filesBesideGit(git: Git): Promise<RawName[]> {
  const names = await git.names('ls-files', '-z', '--others');
  const inner = await Promise.all(
    names.filter((name) => name.endsWith('/')).map((name) => filesBelow(git.folder, name.slice(0, -1))),
  );
  return [...names.filter((name) => !name.endsWith('/')), ...inner.flat()];
}

/** `git` is anywhere in the user's checkout, which stays as it is, or in a bare repository. */
export async function addWorktree(git: Git, records: WorktreeRecords, order: WorktreeOrder): Promise<NewWorktree> {
  const checkout = await findCheckout(git);
  const repository = checkout?.repository ?? (await findRepository(git));
  if (repository === null)
    throw new Refusal('not-a-repository', `${plainLine(git.folder)} is not in a git repository.`);
  const home = git.at(checkout?.top ?? repository);
  const branch = await chooseBranch(home, order);
  const baseCommit = await startingCommit(home, branch.existing ?? order.base);
  await mkdir(records.worktrees, { recursive: true, mode: PRIVATE_FOLDER });
  const project = basename(basename(repository).startsWith('.') && !checkout ? dirname(repository) : repository);
  const path = join(await realpath(records.worktrees), `${slug(project)}-${slug(order.name)}-${order.id}`);
  // From git, and not from comparing paths, which may differ in case.
  const cwd = resolve(path, checkout ? await git.line('rev-parse', '--show-prefix') : '.');
  const record = newRecord({
    ...(await targetFor(home, order.base)),
    path,
    branch: branch.name,
    checkout: home.folder,
    baseCommit,
    copied: [],
    name: order.name,
    repository,
    ownsBranch: branch.existing === null,
    host: order.host,
  });
  if (record.target === branch.name && record.remoteBase === null) record.target = null;
  const tips = tipsOf(await findTarget(home, record));
  record.startedOnTarget = tips.length > 0 && (await home.countCommits(baseCommit, ...tips)) === 0;
  record.laterTargets = await laterTargetsOf(home, records, record);
  const made = { record, cwd, madeBranch: branch.existing !== `refs/heads/${branch.name}` };
  // First, so that whatever a crash leaves is listed.
  await records.save(record);
  try {
    const start = branch.existing ? ['--track', branch.name, branch.existing] : ['--no-track', branch.name, baseCommit];
    if (made.madeBranch) await home.text('branch', ...start);
    await checkOut(home, path, branch.name);
    await addSubmodules(home, home.at(path), checkout === null);
    record.copied = checkout ? await copyIn(home, path, order) : [];
    // The caller's folder may hold no tracked file.
    await mkdir(cwd, { recursive: true });
    const copies = copiesAnything(order) ? await filesBesideGit(home.at(path)) : [];
    await records.savePrepared(record, { kept: await stampsOf(path, copies), disposable: new Map() });
    await records.save(record);
    return made;
  } catch (error) {
    await takeBackWorktree(home, records, made);
    throw error;
  }
}

/** Notes what the set-up command has made or changed, which is not work for as long as nobody changes it. */
export async function noteSetup(git: Git, records: WorktreeRecords, record: WorktreeRecord): Promise<void> {
  const worktree = git.at(record.path);
  const copies = (await records.prepared(record)).kept;
  const made = (await filesBesideGit(worktree)).filter((name) => !copies.has(name));
  const kept = await stampsOf(record.path, [...copies.keys(), ...(await editedFiles(worktree))]);
  await records.savePrepared(record, { kept, disposable: await stampsOf(record.path, made) });
  const unignored = await worktree.names('ls-files', '-z', '--others', '--exclude-standard');
  await records.amend(record, { made: [...(await stampsOfMade(record.path, unignored))] });
}

/** The folder in the repository where git keeps this worktree's HEAD, index and reflog. Null if git has none. */
export async function adminFolderOf(
  git: Git,
  { repository, path }: Pick<WorktreeRecord, 'repository' | 'path'>,
): Promise<string | null> {
  const common = await git.at(repository).ask('rev-parse', '--path-format=absolute', '--git-common-dir');
  if (common === null) return null;
  for (const name of await namesIn(join(common, 'worktrees'))) {
    const folder = join(common, 'worktrees', name);
    if ((await checkoutOfAdmin(folder)) === path) return folder;
  }
  return null;
}

async function deleteWorktree(git: Git, worktree: Pick<WorktreeRecord, 'repository' | 'path'>): Promise<void> {
  const admin = await adminFolderOf(git.uncancellable(), worktree);
  if (await exists(worktree.path)) await deleteFolder(worktree.path);
  if (admin) await deleteFolder(admin);
}

/** Runs `work` while `path` is a worktree of that commit, on no branch. `home` is at the top of the user's checkout. */
export async function withTrialWorktree<T>(
  home: Git,
  { path, commit, copies }: { path: string; commit: string; copies: Copies },
  work: () => Promise<T>,
): Promise<T> {
  const trial = { repository: home.folder, path };
  // A crash may have left the last one.
  await deleteWorktree(home, trial);
  try {
    // With no branch by that name, git detaches the worktree.
    await checkOut(home, path, commit);
    const isBare = (await findCheckout(home)) === null;
    await addSubmodules(home, home.at(path), isBare);
    if (!isBare) await copyIn(home, path, copies);
    return await work();
  } finally {
    await deleteWorktree(home, trial);
  }
}

/** Undoes `addWorktree`, and is not cancelled half way. A branch that has moved since stays. */
export async function takeBackWorktree(
  git: Git,
  records: WorktreeRecords,
  { record, madeBranch }: NewWorktree,
): Promise<void> {
  // A hook that hung the making would hang this too.
  const home = git.at(record.repository).uncancellable().configured({ 'core.hooksPath': '/dev/null' });
  await deleteWorktree(home, record);
  const isUnmoved = (await home.commitOf(`refs/heads/${record.branch}`)) === record.baseCommit;
  if (madeBranch && isUnmoved) await home.attempt('branch', '--delete', '--force', record.branch);
  await records.forget(record);
}
