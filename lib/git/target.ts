// Which branch a worktree's work goes to, and where that work begins. The diff, the merge and the row all ask here, so
// that what lands is what was shown.
import { join } from 'node:path';
import { Refusal } from '../errors/refusal';
import { plainLine } from '../text/plain';
import { droppedUnder } from './dropped';
import { exists } from './files';
import type { Git } from './git';
import { findLanded } from './landed';
import type { WorktreeRecord } from './records';

export interface Target {
  branch: string;
  /** Its commit, or the remote's while there is no local branch. */
  tip: string;
  isLocal: boolean;
  /** The remote branch that it follows. */
  upstream: { ref: string; tip: string } | null;
  /** The name by which the record knows it, if it has been renamed. */
  formerName?: string;
}

/** Where an agent's own work begins. */
export interface Start {
  /** The last commit that is not the agent's own work, or that the target has already. */
  base: string;
  /** The target has `base` by other commits, as after this squash. */
  squash: WorktreeRecord['squash'];
  /** Commits under the work that the target once had, and has no longer. `base` may be one. */
  dropped: string[];
}

async function targetNamed(git: Git, branch: string, record: WorktreeRecord): Promise<Target | null> {
  const ref = `refs/heads/${branch}`;
  const found = await git.lines('for-each-ref', '--format=%(refname) %(objectname) %(upstream)', ref);
  const [, local, followed] = found.find((line) => line.startsWith(`${ref} `))?.split(' ') ?? [];
  const remote = (branch === record.target ? record.remoteBase : null) ?? followed;
  const remoteTip = remote?.startsWith('refs/remotes/') ? await git.commitOf(remote) : null;
  const upstream = remote && remoteTip ? { ref: remote, tip: remoteTip } : null;
  const tip = local ?? remoteTip;
  return tip ? { branch, tip, isLocal: local !== undefined, upstream } : null;
}

/** A branch takes its reflog along when it is renamed, and notes the old name there. */
async function renamedTarget(git: Git, record: WorktreeRecord, formerName: string): Promise<Target | null> {
  const note = `--grep-reflog=: renamed refs/heads/${formerName} to `;
  const options = ['--walk-reflogs', '--no-show-signature', '--fixed-strings', '--format=%gD'];
  const found = (await git.ask('log', ...options, note, '--branches', '--')) ?? '';
  const names = new Set([...found.matchAll(/^(?:refs\/heads\/)?(.+)@\{\d+\}$/gm)].map(([, name = '']) => name));
  const [branch] = names;
  const target = branch !== undefined && names.size === 1 ? await targetNamed(git, branch, record) : null;
  return target && { ...target, formerName };
}

/** Null if that branch is gone, or the worktree came from none and its checkout is still on none. */
export async function findTarget(git: Git, record: WorktreeRecord): Promise<Target | null> {
  const first = record.target ?? (await git.at(record.checkout).branch());
  if (first === null) return null;
  for (const branch of [first, ...record.laterTargets]) {
    const target = await targetNamed(git, branch, record);
    if (target) return target;
  }
  return renamedTarget(git, record, record.laterTargets.at(-1) ?? first);
}

export async function requireTarget(git: Git, record: WorktreeRecord, chosen?: string): Promise<Target> {
  const target = chosen === undefined ? await findTarget(git, record) : await targetNamed(git, chosen, record);
  if (target) return target;
  if (chosen !== undefined) throw new Refusal('no-such-branch', `There is no branch "${plainLine(chosen, 100)}".`);
  const origin = record.target === null ? 'no branch' : `${record.target}, which is gone`;
  throw new Refusal('no-target', `${record.branch} came from ${origin}.`, { agent: record.name });
}

export function tipsOf(target: Target | null): string[] {
  if (!target) return [];
  return target.upstream ? [target.tip, target.upstream.tip] : [target.tip];
}

/** Where `head` has met them more than once, a meeting with the target itself is the later one. */
async function lastShared(git: Git, head: string, known: string[], tips: string[]): Promise<string | null> {
  // After a rebase nothing may hold an old commit, and git collects it.
  const found =
    (await git.ask('merge-base', '--all', head, ...known, ...tips)) ?? (await git.ask('merge-base', head, ...tips));
  const bases = found?.split('\n') ?? [];
  for (const base of bases.length > 1 ? bases : [])
    for (const tip of tips) if (await git.isAncestor(base, tip)) return base;
  return bases[0] ?? null;
}

export async function startOfWork(
  git: Git,
  record: WorktreeRecord,
  target: Target | null,
  anyHead: string,
): Promise<Start> {
  const head = anyHead === 'HEAD' ? ((await git.commitOf(anyHead)) ?? anyHead) : anyHead;
  if (!target)
    return {
      base: (await lastShared(git, head, [record.baseCommit], [])) ?? record.baseCommit,
      squash: null,
      dropped: [],
    };
  const tips = tipsOf(target);
  const refs = [`refs/heads/${target.branch}`, ...(target.upstream ? [target.upstream.ref] : [])];
  // With the worktree that it came from gone, that one's unmerged commits are now this one's to land.
  const inherited = record.laterTargets.includes(target.formerName ?? target.branch);
  const isUsual = !inherited && record.target === (target.formerName ?? target.branch);
  const startedOnTarget = record.startedOnTarget && isUsual;
  const dropped = await droppedUnder(git, { ...record, startedOnTarget }, { refs, tips }, head);
  const squashes: NonNullable<Start['squash']>[] = [];
  for (const each of [record.squash, ...record.earlierSquashes])
    if (each && (await git.isAncestor(each.commit, target.tip))) squashes.push(each);
  const known = [...(inherited ? [] : [record.baseCommit]), ...dropped, ...squashes.map(({ work }) => work)];
  const base = (await lastShared(git, head, known, tips)) ?? record.baseCommit;

  const landed = await findLanded(git, base, head, target.tip);
  if (landed) return { base: landed.work, squash: landed, dropped };
  for (const squash of squashes) {
    if ((await git.isAncestor(base, squash.work)) && !(await git.isAncestor(base, target.tip)))
      return { base, squash, dropped };
  }
  return { base, squash: null, dropped };
}

export async function baseOf(git: Git, record: WorktreeRecord, target: Target | null, head: string): Promise<string> {
  return (await startOfWork(git, record, target, head)).base;
}

/** Whether the target has the last commit that is no merge. An update after a squash leaves nothing else to tell by. */
export async function endsInLandedWork(
  git: Git,
  record: WorktreeRecord,
  target: Target | null,
  head: string,
): Promise<boolean> {
  const [last] = await git.lines(
    'rev-list',
    '--no-merges',
    '--first-parent',
    '-1',
    head,
    '--not',
    ...tipsOf(target),
    '--',
  );
  if (last === undefined) return false;
  const { base, squash } = await startOfWork(git, record, target, last);
  return base === last && squash !== null;
}

/** The record with the branch that it has now: an agent may have renamed it. Under its new name it is the agent's. */
export async function followRename(git: Git, record: WorktreeRecord): Promise<WorktreeRecord> {
  const current = await git.branch();
  if (current === null || current === record.branch || (await git.commitOf(`refs/heads/${record.branch}`)))
    return record;
  return { ...record, branch: current, ownsBranch: false };
}

/** The branch is all that is left of a worktree whose folder was deleted. Null while the folder is there. */
export async function branchWithoutFolder(git: Git, record: WorktreeRecord): Promise<string | null> {
  if (await exists(join(record.path, '.git'))) return null;
  const tip = record.trashed ? null : await git.at(record.repository).commitOf(`refs/heads/${record.branch}`);
  if (tip === null) await refuseIfGone(record);
  return tip;
}

export async function refuseIfGone({ path, branch, name, trashed }: WorktreeRecord): Promise<void> {
  if (await exists(join(path, '.git'))) return;
  if (trashed) throw new Refusal('in-trash', `The worktree of ${name} is in the trash.`, { agent: name });
  throw new Refusal(
    'worktree-gone',
    `The folder ${plainLine(path)} does not exist. Its commits are still on the branch ${branch}.`,
  );
}

/** Refuses unless the worktree is on its own branch. */
export async function requireOwnBranch(git: Git, record: WorktreeRecord): Promise<string> {
  const current = await git.branch();
  if (current === record.branch) return current;
  const { branch } = await followRename(git, record);
  if (current === branch) return branch;
  const state = current === null ? 'has a detached HEAD' : `is on the branch ${current}`;
  throw new Refusal(
    'off-branch',
    `The worktree of ${record.name} ${state}, and its own branch is ${branch}. Bring the work to ${branch} and switch to it in ${plainLine(git.folder)} first.`,
  );
}
