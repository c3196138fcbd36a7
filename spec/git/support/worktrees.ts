import { join } from 'node:path';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { withTreesOfWork } from '../../../lib/git/changes';
import { writePatch } from '../../../lib/git/patch';
import { standingOf } from '../../../lib/git/landing';
import { describeLosses, lossesOf } from '../../../lib/git/losses';
import { mergeWorktree } from '../../../lib/git/merge';
import { WorktreeRecords } from '../../../lib/git/records';
import { restoreWorktree, trashWorktree } from '../../../lib/git/trash';
import { updateWorktree } from '../../../lib/git/update';
import { addWorktree } from '../../../lib/git/worktree';
import { Project } from './project';

export const LIBRARY = 'git submodule -q add "$HOME/library" lib && git commit -qm Library';
/** Makes `origin`, a bare repository that has `main`. */
export const ORIGIN = 'git init -q --bare ~/origin && git remote add origin ~/origin && git push -qu origin main';

/** A line of shell that commits a new file, with its name as its text and as the subject. */
export const commitFile = (name: string) => `echo ${name} > ${name} && git add ${name} && git commit -qm ${name}`;

/** A project with what nsq does to its worktrees, less the host. */
export class Shop extends Project {
  readonly records = new WorktreeRecords(join(this.root, 'nsq'));

  /** Runs a script in the user's checkout. */
  user(script: string): string {
    return this.sh(this.home, script);
  }

  /** All that git knows of a checkout, and its files. */
  stateOf(folder: string): string {
    const files = `find . -name .git -prune -o -type f -exec cksum {} + | sort`;
    return this.sh(folder, `git status --porcelain --branch; git ls-files --stage; git branch -v; ${files}`);
  }

  async add(name = 'api', { from = this.home, ...order }: Record<string, string | string[]> = {}) {
    const { record, cwd } = await addWorktree(this.git(from as string), this.records, {
      name,
      id: '1',
      copy: [],
      ...order,
    });
    const { path } = record;
    const git = this.git(path);
    const current = () => this.records.read(record);
    return {
      path,
      cwd,
      record,
      current,
      sh: (script: string) => this.sh(path, script),
      state: () => this.stateOf(path),
      merge: async (how = {}) => mergeWorktree(git, this.records, await current(), { subject: 'The task', ...how }),
      update: async () => updateWorktree(git, await current()),
      landing: async () => (await standingOf(git, await current())).landing,
      losses: async () => describeLosses(await lossesOf(git, this.records, await current())).join('\n'),
      trash: async () => trashWorktree(git, this.records, await current()),
      restore: async () => restoreWorktree(git, this.records, await current()),
      diff: async () => {
        await withTreesOfWork(git, await current(), (trees) => writePatch(trees, join(this.root, 'patch'), true));
        return readFileSync(join(this.root, 'patch'), 'latin1');
      },
    };
  }
}

/** A shop with one worktree, made after the user has run `before`. `~/library` is another repository. */
export async function shopWithWorktree(before = '') {
  const shop = new Shop();
  if (before.includes('library')) shop.repository('library', { 'l.txt': 'l\n' });
  shop.user(before);
  return { shop, api: await shop.add() };
}

export const filesIn = (patch: string) => [...patch.matchAll(/^diff --git a\/(\S+)/gm)].map(([, name]) => name);
export const refusal = (code: string, message = /./) => ({ code, message: expect.stringMatching(message) });
