// Which branch a worktree's work goes to, and where that work begins. The diff, the merge and the row all ask here, so
// that what lands is what was shown.
import { join } from 'node:path';
import { Refusal } from '../errors/refusal';
import { plainLine } from '../text/plain';
import { exists } from './files';
import type { Git } from './git';
import type { WorktreeRecord } from './records';

export interface Target {
  branch: string;
  /** Its commit, or the remote's while there is no local branch. */
  tip: string;
  isLocal: boolean;
  /** The remote branch that it follows. */
  upstream: { ref: string; tip: string } | null;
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

/** Null if that branch is gone, or the worktree came from none and its checkout is still on none. */
export async function findTarget(git: Git, record: WorktreeRecord): Promise<Target | null> {
  const first = record.target ?? (await git.at(record.checkout).branch());
  for (const branch of first === null ? [] : [first, ...record.laterTargets]) {
    const target = await targetNamed(git, branch, record);
    if (target) return target;
  }
  return null;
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

/** The last commit of `head` that is not the agent's own work, or that the target has already. */
export async function baseOf(git: Git, record: WorktreeRecord, target: Target | null, head: string): Promise<string> {
  const known = tipsOf(target);
  // With the worktree that it came from gone, that one's unmerged commits are now this one's to land.
  const inherited = target !== null && record.laterTargets.includes(target.branch);
  if (!inherited) known.push(record.baseCommit);
  const { squash } = record;
  if (squash && target && (await git.isAncestor(squash.commit, target.tip))) known.push(squash.work);
  const base = await git.ask('merge-base', head, ...known);
  // After a rebase nothing may hold the first base, and git collects it.
  return base ?? (await git.ask('merge-base', head, ...tipsOf(target))) ?? record.baseCommit;
}

/** The record with the branch that it has now: an agent may have renamed it. Under its new name it is the agent's. */
export async function followRename(git: Git, record: WorktreeRecord): Promise<WorktreeRecord> {
  const current = await git.branch();
  if (current === null || current === record.branch || (await git.commitOf(`refs/heads/${record.branch}`)))
    return record;
  return { ...record, branch: current, ownsBranch: false };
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
