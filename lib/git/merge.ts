import { Refusal } from '../errors/refusal';
import { snapshotOf } from './changes';
import { complaint, type Git } from './git';
import { nameFiles, type Worktree } from './worktree';

const UNTOUCHED = 'Both sides are as they were.';
const UNFINISHED = ['MERGE_HEAD', 'REBASE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD'];

async function refuseUnfinished(git: Git): Promise<void> {
  const unmerged = await git.list('diff', '--name-only', '--diff-filter=U', '-z');
  // REBASE_HEAD can outlive its rebase, but a rebase that goes on has HEAD detached.
  const heads = (await git.branch()) === null ? UNFINISHED : UNFINISHED.filter((head) => head !== 'REBASE_HEAD');
  const started = await Promise.all(heads.map((head) => git.commitOf(head)));
  if (unmerged.length > 0 || started.some(Boolean)) {
    throw new Refusal(
      'git-busy',
      `${git.folder} is in the middle of a merge, rebase or cherry-pick. Finish or abort that first. ${UNTOUCHED}`,
    );
  }
}

function conflict(files: string[], into: string): Refusal {
  return new Refusal(
    'merge-conflict',
    `It conflicts with ${into} in: ${nameFiles(files)}. ${UNTOUCHED} Have the agent merge ${into} into its branch, then try again.`,
  );
}

/** Finds conflicts without touching a file. Before git 2.38 it finds none, and the merge itself is undone instead. */
async function conflictsOf(home: Git, commit: string): Promise<string[]> {
  const { code, stdout } = await home.attempt(
    'merge-tree',
    '--write-tree',
    '--name-only',
    '--no-messages',
    '-z',
    'HEAD',
    commit,
  );
  return code === 1 ? stdout.toString().split('\0').slice(1).filter(Boolean) : [];
}

/** Brings a worktree's commits and uncommitted work into the checkout that it came from. Returns what to tell the user. */
export async function mergeWorktree(home: Git, worktree: Worktree, agentName: string): Promise<string> {
  const { branch, target } = worktree;
  const theirs = home.at(worktree.path);
  await refuseUnfinished(home);
  await refuseUnfinished(theirs);
  const current = await home.branch();
  if (target !== null && current !== target) {
    throw new Refusal(
      'bad-branch',
      `${branch} came from ${target}, and ${home.folder} is on ${current ?? 'no branch'}. Switch to ${target} there first.`,
    );
  }
  const into = current ?? 'HEAD';
  const before = await theirs.line('rev-parse', 'HEAD');
  const work = await snapshotOf(theirs, worktree, `Add the uncommitted work of ${agentName}`);
  if ((await home.ask('merge-base', '--is-ancestor', work, 'HEAD')) !== null)
    return `${into} has all of ${branch} already.`;
  const conflicts = await conflictsOf(home, work);
  if (conflicts.length > 0) throw conflict(conflicts, into);

  const options = ['--commit', '--no-squash', '--no-edit', '--no-autostash', '--no-overwrite-ignore'];
  const merge = await home.attempt('merge', ...options, '-m', `Merge branch '${branch}'`, work).catch(async (error) => {
    await home.uncancellable().attempt('merge', '--abort');
    throw error;
  });
  if (merge.code !== 0) {
    const unmerged = await home.list('diff', '--name-only', '--diff-filter=U', '-z');
    if (await home.commitOf('MERGE_HEAD')) await home.text('merge', '--abort');
    throw unmerged.length > 0
      ? conflict(unmerged, into)
      : new Refusal('git-failed', `git would not merge it. ${UNTOUCHED}\n${complaint(merge)}`);
  }
  if (work === before) return `Merged ${branch} into ${into}.`;
  // Only now does the agent's branch get the commit; its files stay as they are.
  await theirs.uncancellable().text('reset', '--quiet', '--mixed', work);
  return `Merged ${branch} into ${into}, with its uncommitted work as a commit of its own.`;
}
