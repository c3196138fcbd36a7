// An agent's work as numbers and as a patch: its commits, edits and new files. `git` is at the top of the checkout.
import type { Git } from './git';
import { inert, INERT_DIFF } from './inert';
import type { TreePair } from './patch';
import type { WorktreeRecord } from './records';
import { notWork } from './set-up-files';
import { baseOf, branchWithoutFolder, findTarget } from './target';
import {
  hideLagging,
  setIndexEntries,
  treeOfFiles,
  untrackedIn,
  withScratchIndex,
  withScratchObjects,
} from './uncommitted';

export interface Changes {
  files: string[];
  added: number;
  removed: number;
}

const COUNTS = ['--numstat', '--no-renames', '-z', ...INERT_DIFF];

/** What work is measured from: in a worktree where its own work begins, elsewhere HEAD. */
async function startOf(git: Git, record: WorktreeRecord | null): Promise<string> {
  if (record) return baseOf(git, record, await findTarget(git, record), 'HEAD');
  return (await git.commitOf('HEAD')) ?? git.line('hash-object', '-t', 'tree', '/dev/null');
}

function parseCounts(output: string): Changes {
  const changes: Changes = { files: [], added: 0, removed: 0 };
  for (const [, added, removed, file = ''] of output.matchAll(/([\d-]+)\t([\d-]+)\t([^\0]*)\0/g)) {
    changes.files.push(file);
    // A binary file has dashes for numbers.
    changes.added += Number(added) || 0;
    changes.removed += Number(removed) || 0;
  }
  return changes;
}

export async function changesBetween(git: Git, from: string, to: string): Promise<Changes> {
  return parseCounts(await git.text('diff-tree', '-r', ...COUNTS, from, to));
}

/** From a commit to the files on disk. It stores no object, so a large new file costs only its reading. */
export function changesSince(git: Git, base: string, copied: readonly string[]): Promise<Changes> {
  return withScratchIndex(git, async (scratch) => {
    const { files } = await untrackedIn(scratch, copied);
    // An entry with no saved size and time makes git read the file itself, whatever object it names.
    const entries = files.map((name) => `100644 ${'1'.repeat(base.length)}\t${name}`);
    await hideLagging(scratch);
    await setIndexEntries(scratch, entries);
    return parseCounts(
      await scratch.configured({ 'diff.autoRefreshIndex': 'true' }).text('diff', ...COUNTS, base, '--'),
    );
  });
}

/** It runs none of the repository's code. */
export async function changesOf(anyGit: Git, record: WorktreeRecord | null): Promise<Changes> {
  const git = await inert(anyGit);
  return changesSince(git, await startOf(git, record), record ? await notWork(record) : []);
}

/** Gives `work` all that has changed as two trees, which last until it resolves. */
export async function withTreesOfWork<T>(
  git: Git,
  record: WorktreeRecord | null,
  work: (trees: TreePair) => Promise<T>,
): Promise<T> {
  const tip = record && (await branchWithoutFolder(git, record));
  if (record && tip) {
    const home = git.at(record.repository);
    return work({ git: home, from: await baseOf(home, record, await findTarget(home, record), tip), to: tip });
  }
  return withScratchObjects(git, async (objects) => {
    // The objects are thrown away, so compressing them would be wasted.
    const scratch = git.with(objects).configured({ 'core.looseCompression': '0' });
    const from = await startOf(git, record);
    return work({ git: git.with(objects), from, to: await treeOfFiles(scratch, record ? await notWork(record) : []) });
  });
}
