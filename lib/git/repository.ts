import { basename, dirname, join } from 'node:path';
import { exists, realPathOrNull } from './files';
import type { Git } from './git';

export interface Checkout {
  /** The top of this working tree, as a real path. */
  top: string;
  /** The main checkout, the same for every worktree of a repository. */
  repository: string;
}

// Saves starting git for the many panes that are in no repository.
async function mayBeInRepository(folder: string): Promise<boolean> {
  if (await exists(join(folder, '.git'))) return true;
  return dirname(folder) !== folder && mayBeInRepository(dirname(folder));
}

/** Null outside a repository. */
export async function findCheckout(git: Git): Promise<Checkout | null> {
  const folder = await realPathOrNull(git.folder);
  if (folder === null || !(await mayBeInRepository(folder))) return null;
  const paths = await git.ask('rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir');
  const [top, common] = paths?.split('\n') ?? [];
  if (!top || !common) return null;
  return { top, repository: basename(common) === '.git' ? dirname(common) : common };
}
