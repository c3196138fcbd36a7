import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Git } from './git';

export interface Checkout {
  /** The top of this working tree, as a real path. */
  top: string;
  /** The main checkout, the same for every worktree of a repository. */
  repository: string;
}

// Saves starting git for the many panes that are in no repository.
function mayBeInRepository(folder: string): boolean {
  return existsSync(join(folder, '.git')) || (dirname(folder) !== folder && mayBeInRepository(dirname(folder)));
}

/** Null outside a repository. */
export async function findCheckout(git: Git): Promise<Checkout | null> {
  if (!existsSync(git.folder) || !mayBeInRepository(realpathSync(git.folder))) return null;
  const paths = await git.ask('rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir');
  const [top, common] = paths?.split('\n') ?? [];
  if (!top || !common) return null;
  return { top, repository: basename(common) === '.git' ? dirname(common) : common };
}
