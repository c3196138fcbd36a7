import { cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../errors/refusal';
import { counted } from '../text/count';
import { plainLine } from '../text/plain';
import { exists } from './files';
import { complaint, type Git } from './git';

export interface Worktree {
  path: string;
  branch: string;
  checkout: string;
  target: string | null;
  baseCommit: string;
  copied: readonly string[];
}

interface WorktreeOrder {
  path: string;
  base: string | undefined;
  /** A name that the user chose is refused if it is taken; a suggested one gets a number. */
  branch: { chosen: string } | { suggested: string };
  /** Files and folders, as git's glob patterns. */
  copy: string[];
}

const FILES_NAMED = 20;
const hasBranch = async (git: Git, name: string): Promise<boolean> =>
  (await git.commitOf(`refs/heads/${name}`)) !== null;

export function nameFiles(files: string[]): string {
  const more = files.length > FILES_NAMED ? `, and ${files.length - FILES_NAMED} more` : '';
  return `${files
    .slice(0, FILES_NAMED)
    .map((file) => plainLine(file))
    .join(', ')}${more}`;
}

async function freeBranch(git: Git, wanted: WorktreeOrder['branch']): Promise<string> {
  if ('suggested' in wanted) {
    let name = wanted.suggested;
    for (let number = 2; await hasBranch(git, name); number++) name = `${wanted.suggested}-${number}`;
    return name;
  }
  const name = wanted.chosen;
  const shown = plainLine(name, 100);
  if (name.startsWith('-') || (await git.ask('check-ref-format', `refs/heads/${name}`)) === null) {
    throw new Refusal('git-failed', `git does not take "${shown}" as a branch name. Choose another with --branch.`);
  }
  if (await hasBranch(git, name)) {
    throw new Refusal(
      'bad-branch',
      `The branch ${shown} exists already. Choose another with --branch; to start from it, use --base ${shown}.`,
    );
  }
  return name;
}

/** Returns those of the copies that git would take for new work. */
async function copyIn(home: Git, path: string, patterns: string[]): Promise<string[]> {
  if (patterns.length === 0) return [];
  const pathspecs = patterns.map((pattern) => `:(glob)${pattern}`);
  // A tracked file is in the worktree already.
  for (const file of await home.list('ls-files', '-z', '--others', '--', ...pathspecs)) {
    await cp(join(home.folder, file), join(path, file), { recursive: true, verbatimSymlinks: true, force: false });
  }
  return home.at(path).list('ls-files', '-z', '--others', '--exclude-standard');
}

/** `home` is at the top of the user's checkout, which stays as it is. */
export async function addWorktree(home: Git, { path, base, branch: wanted, copy }: WorktreeOrder): Promise<Worktree> {
  const baseCommit = await home.commitOf(base ?? 'HEAD');
  if (baseCommit === null) {
    if (base === undefined)
      throw new Refusal(
        'bad-branch',
        'This repository has no commits, so there is nothing to branch from. Commit once, or leave out --worktree.',
      );
    throw new Refusal(
      'git-failed',
      `git knows no commit "${plainLine(base, 100)}". Give --base a branch, a tag or a commit.`,
    );
  }
  const branch = await freeBranch(home, wanted);
  const target = base !== undefined && (await hasBranch(home, base)) ? base : await home.branch();
  const worktree: Worktree = { path, branch, checkout: home.folder, target, baseCommit, copied: [] };
  await home.text('branch', '--no-track', branch, baseCommit);
  try {
    await home.text('worktree', 'add', '--quiet', path, branch);
    return { ...worktree, copied: await copyIn(home, path, copy) };
  } catch (error) {
    await removeWorktree(home.uncancellable(), worktree);
    throw error;
  }
}

async function isCopyOfHome({ path, checkout }: Worktree, file: string): Promise<boolean> {
  try {
    const [here, there] = await Promise.all([readFile(join(path, file)), readFile(join(checkout, file))]);
    return here.equals(there);
  } catch {
    return false;
  }
}

/** What removing it would destroy, a line for each kind. */
export async function lossesOf(home: Git, worktree: Worktree): Promise<string[]> {
  const uncommitted: string[] = [];
  const ignored: string[] = [];
  const tips = (await hasBranch(home, worktree.branch)) ? [`refs/heads/${worktree.branch}`] : [];
  if (await exists(worktree.path)) {
    const git = home.at(worktree.path);
    tips.push(await git.line('rev-parse', 'HEAD'));
    const options = [
      '--porcelain',
      '-z',
      '--no-renames',
      '--untracked-files=all',
      '--ignored=matching',
      '--ignore-submodules=none',
    ];
    for (const entry of await git.list('status', ...options)) {
      const [mark, file] = [entry.slice(0, 2), entry.slice(3)];
      const mayBeCopy = mark === '!!' || worktree.copied.includes(file);
      if (!mayBeCopy || !(await isCopyOfHome(worktree, file))) (mark === '!!' ? ignored : uncommitted).push(file);
    }
  }
  const elsewhere = ['--not', `--exclude=${worktree.branch}`, '--branches', '--remotes', '--tags', 'HEAD'];
  const commits =
    tips.length > 0
      ? await home.list('log', '-z', '--no-show-signature', '--format=%h %s', ...tips, ...elsewhere, '--')
      : [];
  return [
    ...(uncommitted.length > 0 ? [`uncommitted: ${nameFiles(uncommitted)}`] : []),
    ...(commits.length > 0 ? [`${counted(commits.length, 'unmerged commit')}: ${nameFiles(commits)}`] : []),
    ...(ignored.length > 0 ? [`ignored by git: ${nameFiles(ignored)}`] : []),
  ];
}

/** Removes it and its branch, whatever they hold. */
export async function removeWorktree(home: Git, { path, branch }: Worktree): Promise<void> {
  const removal = await home.attempt('worktree', 'remove', '--force', path);
  if (await exists(path)) throw new Refusal('git-failed', `git could not remove ${path}: ${complaint(removal)}`);
  await home.attempt('branch', '--delete', '--force', branch);
}
