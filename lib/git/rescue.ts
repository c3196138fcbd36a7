// How to save what removing a worktree would lose. A merge takes only the branch and the files that git sees.
import { join } from 'node:path';
import type { Losses } from '../protocol/agent-info';
import { exists, fromRawName, listed, toRawName } from './files';
import type { Git } from './git';
import type { WorktreeRecord } from './records';
import { notWork } from './set-up-files';
import { baseOf, findTarget, followRename } from './target';
import { treeChanges } from './trees';
import { hiddenAmong, howToReveal, treeOfFiles, withScratchObjects } from './uncommitted';

interface Rescue {
  mergeHelps: boolean;
  /** A sentence for each kind that no merge would take. */
  steps: string[];
}

async function rescueOfFiles(git: Git, record: WorktreeRecord, uncommitted: string[]): Promise<Rescue> {
  const changes = await withScratchObjects(git, async (objects) => {
    const scratch = git.with(objects);
    return treeChanges(scratch, 'HEAD', await treeOfFiles(scratch, await notWork(record)));
  });
  const taken = new Set(changes.map(({ name }) => name));
  const names = uncommitted.map(toRawName);
  const hidden = await hiddenAmong(git, names);
  const staged = new Set(await git.names('diff-index', '--cached', '--name-only', '-z', 'HEAD', '--'));
  const onlyStaged = names.filter((name) => staged.has(name) && !taken.has(name)).map(fromRawName);
  const steps: string[] = [];
  if (hidden.length > 0) steps.push(howToReveal(hidden));
  if (onlyStaged.length > 0)
    steps.push(`Only the index has the edits of ${listed(onlyStaged)}, which \`git restore FILE\` puts in the files.`);
  return { mergeHelps: names.some((name) => taken.has(name)), steps };
}

async function rescueOfCommits(git: Git, record: WorktreeRecord, commits: string[]): Promise<Rescue> {
  const tip = await git.commitOf(`refs/heads/${record.branch}`);
  const base = tip && (await baseOf(git, record, await findTarget(git, record), tip));
  const hasWork = tip && base && (await treeChanges(git, base, tip)).length > 0;
  const merged = hasWork ? await git.lines('rev-list', tip, `^${base}`, '--') : [];
  const ids = commits.map((line) => line.slice(0, line.indexOf(' ')));
  const left = ids.filter((id) => !merged.some((commit) => commit.startsWith(id)));
  const steps = left.length > 0 ? [`No merge would take ${listed(left)}, which \`git branch NAME COMMIT\` keeps.`] : [];
  return { mergeHelps: left.length < ids.length, steps };
}

export async function rescueOf(git: Git, saved: WorktreeRecord, { uncommitted, commits }: Losses): Promise<Rescue> {
  const worktree = git.at(saved.path);
  const isCheckout = (await exists(join(saved.path, '.git'))) && (await worktree.commitOf('HEAD')) !== null;
  const record = isCheckout ? await followRename(worktree, saved) : saved;
  const parts: Rescue[] = [];
  if (isCheckout && uncommitted.length > 0) parts.push(await rescueOfFiles(worktree, record, uncommitted));
  if (commits.length > 0) parts.push(await rescueOfCommits(git.at(record.repository), record, commits));
  return { mergeHelps: parts.some(({ mergeHelps }) => mergeHelps), steps: parts.flatMap(({ steps }) => steps) };
}
