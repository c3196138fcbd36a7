// Where a worktree's work stands, and whether two agents' work would merge. These run in the background, so they run
// none of the repository's code, and write nothing into it.
import type { Landing } from '../protocol/agent-info';
import { type Changes, changesSince } from './changes';
import { openConflicts } from './conflicts';
import { fromRawName } from './files';
import type { Git } from './git';
import { inert } from './inert';
import type { WorktreeRecord } from './records';
import { notWork } from './set-up-files';
import { baseOf, endsInLandedWork, findTarget, type Target, tipsOf } from './target';
import { hasChangesOf, privateCommit, trialMerge } from './trees';
import { treeOfFiles, withScratchObjects } from './uncommitted';

// Enough to name the trouble without filling every event.
const CONFLICTS_KEPT = 20;
// How the reflog words a commit that was made here, and not merely brought in.
const MADE_HERE = /^(commit|cherry-pick|revert|am|nsq merge)\b/m;

async function snapshot(git: Git, copied: readonly string[]): Promise<string> {
  return privateCommit(git, await treeOfFiles(git, copied), ['HEAD']);
}

async function hasEverCommitted(git: Git): Promise<boolean> {
  return MADE_HERE.test((await git.ask('reflog', 'show', '--format=%gs', 'HEAD')) ?? '');
}

async function isPushed(git: Git, record: WorktreeRecord): Promise<boolean> {
  const upstream = await git.ask('rev-parse', '--symbolic-full-name', '@{upstream}');
  if (!upstream?.startsWith('refs/remotes/') || !(await git.isAncestor('HEAD', upstream))) return false;
  return (await changesSince(git, await git.line('rev-parse', 'HEAD'), await notWork(record))).files.length === 0;
}

/** The files that would conflict, `merged` if the target has the work by other commits, or null if git cannot tell. */
function tryLanding(
  git: Git,
  record: WorktreeRecord,
  target: Target,
  base: string,
): Promise<string[] | 'merged' | null> {
  return withScratchObjects(git, async (objects) => {
    const scratch = git.with(objects);
    const work = await snapshot(scratch, await notWork(record));
    for (const tip of new Set(tipsOf(target))) if (await hasChangesOf(scratch, tip, work, base)) return 'merged';
    // A base that only the upstream has comes along with the merge.
    const comesAlong = target.upstream !== null && (await git.isAncestor(base, target.upstream.tip));
    const trial = await trialMerge(scratch, { ours: target.tip, theirs: work, base: comesAlong ? undefined : base });
    return trial && trial.conflicts.slice(0, CONFLICTS_KEPT).map(fromRawName);
  });
}

/** `anyGit` is at the top of the worktree. */
export async function standingOf(anyGit: Git, record: WorktreeRecord): Promise<{ changes: Changes; landing: Landing }> {
  const git = await inert(anyGit);
  const target = await findTarget(git, record);
  const base = await baseOf(git, record, target, 'HEAD');
  const changes = await changesSince(git, base, await notWork(record));
  const ahead = await git.countCommits('HEAD', base);
  const behind = target ? await git.countCommits(target.tip, 'HEAD') : 0;
  const standing = (
    state: Landing['state'],
    conflicts: string[] | null = [],
  ): { changes: Changes; landing: Landing } => ({
    changes,
    landing: { state, ahead, behind, conflicts },
  });

  // An update has left them, and a trial merge would take them for the agent's work.
  const { marked, unmarked } = await openConflicts(git);
  const open = [...marked, ...unmarked];
  if (open.length > 0) return standing('conflicts', open.slice(0, CONFLICTS_KEPT));
  if (changes.files.length === 0) {
    const isMerged = ahead === 0 ? await hasEverCommitted(git) : await endsInLandedWork(git, record, target, 'HEAD');
    return standing(isMerged ? 'merged' : 'empty');
  }
  const hasMoved = target !== null && tipsOf(target).some((tip) => tip !== base);
  const trial = hasMoved ? await tryLanding(git, record, target, base) : [];
  if (trial === 'merged') return standing('merged');
  if (trial?.length) return standing('conflicts', trial);
  return standing(ahead > 0 && (await isPushed(git, record)) ? 'pushed' : 'unmerged', trial);
}

interface Side {
  /** At the top of its checkout. */
  git: Git;
  copied: readonly string[];
}

/** The files in which the work in two checkouts of one repository conflicts. Null where git is too old to tell. */
export function conflictsBetween(one: Side, other: Side): Promise<string[] | null> {
  return withScratchObjects(one.git, async (objects) => {
    const git = (await inert(one.git)).with(objects);
    const ours = await snapshot(git, one.copied);
    const theirs = await snapshot((await inert(other.git)).with(objects), other.copied);
    return (await trialMerge(git, { ours, theirs }))?.conflicts.map(fromRawName) ?? null;
  });
}
