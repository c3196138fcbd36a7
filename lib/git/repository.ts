// Finding a repository and its checkouts, and telling whether one is in the middle of something.
import { basename, dirname, join, resolve } from 'node:path';
import { Refusal } from '../errors/refusal';
import { plainLine } from '../text/plain';
import { refuseOpenConflicts } from './conflicts';
import { exists, lstatOrNull, namesIn, readOrNull, realPathOrNull } from './files';
import type { Git } from './git';

export interface Checkout {
  /** The top of this working tree, as a real path. */
  top: string;
  /** The main checkout, the same for every worktree of a repository. */
  repository: string;
}

// What git keeps in its folder while each is unfinished. A rebase comes first, since it uses the others.
const OPERATIONS = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  BISECT_LOG: 'bisect',
};
// Where a rebase and a bisect note the branches that they will set or return to, while HEAD is detached.
const BRANCH_NOTES = ['rebase-merge/head-name', 'rebase-merge/update-refs', 'rebase-apply/head-name', 'BISECT_START'];

/** The nearest folder at or above a real path that has a `.git`. It starts no git, which most panes never need. */
export async function topAbove(folder: string): Promise<string | null> {
  if (await exists(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? null : topAbove(dirname(folder));
}

export const repositoryAt = (common: string): string => (basename(common) === '.git' ? dirname(common) : common);

/** Null outside a repository, and in a bare one. */
export async function findCheckout(git: Git): Promise<Checkout | null> {
  const folder = await realPathOrNull(git.folder);
  if (folder === null || (await topAbove(folder)) === null) return null;
  const paths = await git.ask('rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir');
  const [top, common] = paths?.split('\n') ?? [];
  return top && common ? { top, repository: repositoryAt(common) } : null;
}

/** The same as a checkout's `repository`, and found for a bare one too. */
export async function findRepository(git: Git): Promise<string | null> {
  const common = await git.ask('rev-parse', '--path-format=absolute', '--git-common-dir');
  return common === null ? null : repositoryAt(common);
}

/** The checkout that git's folder for a worktree points back to. */
export async function checkoutOfAdmin(admin: string): Promise<string | null> {
  const pointer = (await readOrNull(join(admin, 'gitdir')))?.toString().trimEnd();
  return pointer ? dirname(resolve(admin, pointer)) : null;
}

/** The folder in a repository that a worktree's `.git` file names, whether or not it is there. */
export async function adminNamedBy(worktree: string): Promise<string | null> {
  const file = join(worktree, '.git');
  const text = (await lstatOrNull(file))?.isFile() ? (await readOrNull(file))?.toString() : undefined;
  return text?.startsWith('gitdir: ') ? resolve(worktree, text.slice('gitdir: '.length).trimEnd()) : null;
}

async function isHolding(admin: string, branch: string): Promise<boolean> {
  const notes = await Promise.all(BRANCH_NOTES.map((file) => readOrNull(join(admin, file))));
  const lines = notes.flatMap((note) => note?.toString().split('\n') ?? []);
  return lines.includes(`refs/heads/${branch}`) || lines.includes(branch);
}

async function checkoutHolding(git: Git, branch: string): Promise<string | null> {
  const common = await git.line('rev-parse', '--path-format=absolute', '--git-common-dir');
  if (await isHolding(common, branch)) return repositoryAt(common);
  for (const admin of (await namesIn(join(common, 'worktrees'))).map((name) => join(common, 'worktrees', name)))
    if (await isHolding(admin, branch)) return checkoutOfAdmin(admin);
  return null;
}

/** The folder in which the branch is checked out, or is being rebased or bisected, if there is one. */
export async function checkoutOf(git: Git, branch: string): Promise<string | null> {
  const entries = (await git.text('worktree', 'list', '--porcelain')).split('\n\n').map((entry) => entry.split('\n'));
  const onIt = entries.find((lines) => lines.includes(`branch refs/heads/${branch}`))?.[0]?.replace('worktree ', '');
  const folder = onIt ?? (await checkoutHolding(git, branch));
  if (folder === null) return null;
  // For a submodule git names its own folder, and not the checkout.
  return (await git.at(folder).ask('rev-parse', '--show-toplevel')) ?? folder;
}

/** Refuses a checkout that is locked, has open conflicts, or is in an operation other than `allowed`. */
export async function refuseIfBusy(git: Git, allowed?: 'merge'): Promise<void> {
  const folder = plainLine(git.folder);
  const own = await git.line('rev-parse', '--absolute-git-dir');
  const present = await namesIn(own);
  const operation = Object.entries(OPERATIONS).find(([file]) => present.includes(file))?.[1];
  if (operation !== undefined && operation !== allowed) {
    throw new Refusal('git-busy', `${folder} is in the middle of a ${operation}. Finish or abort that first.`);
  }
  if (present.includes('index.lock')) {
    const lock = plainLine(join(own, 'index.lock'));
    throw new Refusal('git-locked', `Another git is at work in ${folder}. Try again, or if none is, delete ${lock}.`);
  }
  await refuseOpenConflicts(git);
}
