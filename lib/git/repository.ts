// Finding a repository and its checkouts, and telling whether one is in the middle of something.
import { basename, dirname, join } from 'node:path';
import { Refusal } from '../errors/refusal';
import { plainLine } from '../text/plain';
import {
  exists,
  fromRawName,
  listed,
  lstatOrNull,
  namesIn,
  pathIn,
  type RawName,
  readOrNull,
  realPathOrNull,
} from './files';
import type { Git } from './git';
import { nameOfEntry } from './uncommitted';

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
const CONFLICT_MARKER = /^(<{7}|>{7}) /m;

// Saves starting git for the many panes that are in no repository.
async function mayBeInRepository(folder: string): Promise<boolean> {
  if (await exists(join(folder, '.git'))) return true;
  return dirname(folder) !== folder && mayBeInRepository(dirname(folder));
}

const repositoryAt = (common: string): string => (basename(common) === '.git' ? dirname(common) : common);

/** Null outside a repository, and in a bare one. */
export async function findCheckout(git: Git): Promise<Checkout | null> {
  const folder = await realPathOrNull(git.folder);
  if (folder === null || !(await mayBeInRepository(folder))) return null;
  const paths = await git.ask('rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir');
  const [top, common] = paths?.split('\n') ?? [];
  return top && common ? { top, repository: repositoryAt(common) } : null;
}

/** The same as a checkout's `repository`, and found for a bare one too. */
export async function findRepository(git: Git): Promise<string | null> {
  const common = await git.ask('rev-parse', '--path-format=absolute', '--git-common-dir');
  return common === null ? null : repositoryAt(common);
}

/** The folder in which the branch is checked out, if there is one. */
export async function checkoutOf(git: Git, branch: string): Promise<string | null> {
  const entries = (await git.text('worktree', 'list', '--porcelain')).split('\n\n').map((entry) => entry.split('\n'));
  const folder = entries.find((lines) => lines.includes(`branch refs/heads/${branch}`))?.[0]?.replace('worktree ', '');
  if (folder === undefined) return null;
  // For a submodule git names its own folder, and not the checkout.
  return (await git.at(folder).ask('rev-parse', '--show-toplevel')) ?? folder;
}

export async function unmergedFiles(git: Git): Promise<RawName[]> {
  const entries = await git.names('ls-files', '-z', '--unmerged');
  return [...new Set(entries.map(nameOfEntry))];
}

async function hasMarkers(git: Git, name: RawName): Promise<boolean> {
  const path = pathIn(git.folder, name);
  if (!(await lstatOrNull(path))?.isFile()) return false;
  return CONFLICT_MARKER.test((await readOrNull(path))?.toString('latin1') ?? '');
}

export async function filesWithMarkers(git: Git): Promise<string[]> {
  const marked: string[] = [];
  for (const name of await unmergedFiles(git)) if (await hasMarkers(git, name)) marked.push(fromRawName(name));
  return marked;
}

/** Refuses a checkout that is locked, has conflict markers, or is in an operation other than `allowed`. */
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
  const marked = await filesWithMarkers(git);
  if (marked.length > 0) {
    throw new Refusal('git-busy', `${folder} still has conflict markers in: ${listed(marked)}. Resolve them first.`);
  }
}
