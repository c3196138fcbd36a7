import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { unlessStalled } from '../system/stalling-paths';
import { asInput, nullIfMissing, rawNamesIn, toRawName } from './files';
import type { Git } from './git';
import { inert, INERT_DIFF } from './inert';
import type { Worktree } from './worktree';

export interface Changes {
  files: string[];
  added: number;
  removed: number;
}

/** Runs a job on a copy of the index, so that new files can be counted and the real one stays untouched. */
function withScratchIndex<T>(git: Git, job: (git: Git) => Promise<T>): Promise<T> {
  return git.inScratchFolder(async (folder) => {
    const index = await git.line('rev-parse', '--path-format=absolute', '--git-path', 'index');
    const copy = join(folder, 'index');
    // git trusts a file's saved size and time only if the index is newer than that.
    await unlessStalled(index, () => cp(index, copy, { preserveTimestamps: true }).catch(nullIfMissing));
    return job(git.with({ GIT_INDEX_FILE: copy }).configured({ 'core.splitIndex': 'false' }));
  });
}

async function leaveOutCopies(git: Git, worktree: Worktree | null): Promise<void> {
  if (worktree?.copied.length) await git.text('--literal-pathspecs', 'reset', '--quiet', '--', ...worktree.copied);
}

/** What work is measured from: in a worktree the last commit that it shares with home, elsewhere HEAD. */
async function baseOf(git: Git, worktree: Worktree | null): Promise<string> {
  if (!worktree) return (await git.commitOf('HEAD')) ?? git.line('hash-object', '-t', 'tree', '/dev/null');
  const home =
    worktree.target === null ? await git.at(worktree.checkout).commitOf('HEAD') : `refs/heads/${worktree.target}`;
  return (home && (await git.ask('merge-base', 'HEAD', home, worktree.baseCommit))) ?? worktree.baseCommit;
}

async function diff(git: Git, worktree: Worktree | null, options: string[]): Promise<string> {
  const base = await baseOf(git, worktree);
  return withScratchIndex(git, async (scratch) => {
    const copies = new Set(worktree?.copied.map(toRawName));
    const others = rawNamesIn(await scratch.bytes('ls-files', '-z', '--others', '--exclude-standard'));
    const added = others.filter((name) => !name.endsWith('/') && !copies.has(name));
    if (added.length > 0) {
      // An entry with no saved size and time makes git read the file itself, whatever object it names.
      const entries = added.map((name) => `100644 ${'1'.repeat(base.length)}\t${name}`);
      await scratch.withInput(asInput(entries)).text('update-index', '-z', '--index-info');
    }
    return scratch.text('diff', ...INERT_DIFF, '--no-color', ...options, base, '--');
  });
}

/** Commits, edits and new files, as a patch. `git` is at the top of the checkout, here and below. */
export function patchOf(git: Git, worktree: Worktree | null): Promise<string> {
  return diff(git, worktree, ['--src-prefix=a/', '--dst-prefix=b/']);
}

export async function changesOf(git: Git, worktree: Worktree | null): Promise<Changes> {
  const changes: Changes = { files: [], added: 0, removed: 0 };
  const output = await diff(await inert(git), worktree, ['--numstat', '--no-renames', '-z']);
  for (const [, added, removed, file = ''] of output.matchAll(/([\d-]+)\t([\d-]+)\t([^\0]*)\0/g)) {
    changes.files.push(file);
    // A binary file has dashes for numbers.
    changes.added += Number(added) || 0;
    changes.removed += Number(removed) || 0;
  }
  return changes;
}

/** A commit of everything in the worktree, on no branch yet. HEAD itself if nothing is uncommitted. */
export async function snapshotOf(git: Git, worktree: Worktree, message: string): Promise<string> {
  const tree = await withScratchIndex(git, async (scratch) => {
    await scratch.text('add', '--all');
    await leaveOutCopies(scratch, worktree);
    return scratch.line('write-tree');
  });
  if (tree === (await git.line('rev-parse', 'HEAD^{tree}'))) return git.line('rev-parse', 'HEAD');
  return git.line('commit-tree', tree, '-p', 'HEAD', '-m', message);
}
