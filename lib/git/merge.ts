// Lands a worktree's commits and uncommitted work on a branch. The result is worked out and committed first, away from
// any checkout, so that the user's files change only in one last step that has been checked.
import { Refusal } from '../errors/refusal';
import { counted } from '../text/count';
import { plainLine } from '../text/plain';
import { type Changes, changesBetween } from './changes';
import { unmergedFiles } from './conflicts';
import { exists, fromRawName, listed, namesIn } from './files';
import { complaint, type Git } from './git';
import { withUsersHooks } from './hooks';
import { keepingLateWrites, type LateWrites } from './late-writes';
import { prepareUndo, refuseOverwriting } from './overwriting';
import type { WorktreeRecord, WorktreeRecords } from './records';
import { checkoutOf, findCheckout, refuseIfBusy } from './repository';
import { notWork } from './set-up-files';
import { digestOf, refuseIfNotAsShown } from './shown';
import { refuseDanglingPointers, refuseInnerWork } from './submodules';
import {
  branchWithoutFolder,
  findTarget,
  requireOwnBranch,
  requireTarget,
  type Start,
  startOfWork,
  type Target,
  tipsOf,
} from './target';
import { mergeTrees, privateCommit, type TreeChange, treeChanges, treeOf, userCommit } from './trees';
import { editedFiles, treeOfFiles, withScratchObjects } from './uncommitted';

const UNTOUCHED = 'Both sides are as they were.';
const MERGE_HOOKS = ['pre-merge-commit', 'prepare-commit-msg', 'commit-msg'];
// More than a dialog shows.
const COMMITS_LISTED = 100;

export interface MergeOrder {
  /** For the commits that the merge makes, if the user gives no message. */
  subject: string;
  message?: string;
  squash?: boolean;
  into?: string;
  /** The `shown` of a preview. The merge is refused if it would land anything else. */
  shown?: string;
  /** The tree that has passed the project's check. The merge is refused if it would come to another. */
  checkedTree?: string;
}

interface MergePreview {
  branch: string;
  into: string;
  /** The newest first, and at most a hundred of `commitCount`. */
  commits: { id: string; subject: string }[];
  commitCount: number;
  uncommitted: boolean;
  changes: Changes;
  conflicts: string[];
  /** The branch has commits that are not the agent's, or were squashed before, so its work can land only as one commit. */
  squashOnly: boolean;
  message: string;
  shown: string;
}

export interface Merged {
  branch: string;
  into: string;
  how: 'already' | 'fast-forward' | 'merge' | 'squash';
  commit: string;
  uncommitted: boolean;
  /** How many commits of the target's own upstream came along, since the work builds on them. */
  upstreamCommits: number;
  overwritten: LateWrites | null;
}

interface Plan extends Start {
  branch: string;
  target: Target;
  head: string;
  /** The tree of the worktree's files, and whether that differs from HEAD's. */
  files: string;
  uncommitted: boolean;
  /** Commits under `base` that the target lacks, and those that its upstream lacks too, with any that it has dropped. */
  borrowed: number;
  foreign: number;
  /** What the target would hold. */
  tree: string;
  conflicts: string[];
}

/** For a branch other than its own target, the work still begins where the diff has it begin. */
async function startForMerge(git: Git, record: WorktreeRecord, target: Target, head: string): Promise<Start> {
  const start = await startOfWork(git, record, target, head);
  const usual = await findTarget(git, record);
  if (!usual || usual.branch === target.branch) return start;
  const shown = await startOfWork(git, record, usual, head);
  const landedThere = shown.base === head || shown.squash !== null;
  const dropped = [...start.dropped, ...shown.dropped];
  return { ...(!landedThere && (await git.isAncestor(start.base, shown.base)) ? shown : start), dropped };
}

const shownOf = ({ branch, target, head, base, files }: Plan): string =>
  digestOf([branch, target.branch, head, base, files]);

/** git in the worktree or, if its folder was deleted, in the repository. */
async function gitFor(git: Git, record: WorktreeRecord): Promise<Git> {
  return git.at((await branchWithoutFolder(git, record)) === null ? record.path : record.repository);
}

async function planMerge(git: Git, record: WorktreeRecord, order: MergeOrder): Promise<Plan> {
  const hasFolder = git.folder === record.path;
  if (hasFolder) await refuseIfBusy(git);
  const branch = hasFolder ? await requireOwnBranch(git, record) : record.branch;
  const target = await requireTarget(git, record, order.into);
  if (target.branch === branch)
    throw new Refusal('no-target', `${branch} cannot be merged into itself.`, { agent: record.name });
  const head = await git.line('rev-parse', `refs/heads/${branch}`);
  const start = await startForMerge(git, record, target, head);
  const { base, dropped } = start;
  const committed = await treeOf(git, head);
  const files = hasFolder ? await treeOfFiles(git, await notWork(record)) : committed;
  await (hasFolder ? refuseInnerWork(git, record, base, files) : refuseDanglingPointers(git, base, files));
  const uncommitted = files !== committed;
  const borrowed = base === target.tip ? 0 : await git.countCommits(base, target.tip);
  const foreign = Number(await git.line('rev-list', '--count', base, ...dropped, '--not', ...tipsOf(target), '--'));
  const plan = { ...start, branch, target, head, files, uncommitted, borrowed, foreign };
  if (base === target.tip) return { ...plan, tree: files, conflicts: [] };
  const theirs = uncommitted ? await privateCommit(git, files, [head]) : head;
  const ownWorkOnly = foreign > 0 || (borrowed > 0 && order.squash === true);
  const { tree, conflicts } = await mergeTrees(git, { ours: target.tip, theirs, base: ownWorkOnly ? base : undefined });
  return { ...plan, tree, conflicts: conflicts.map(fromRawName) };
}

/** What a merge would do. It changes no file and no branch, and refuses what the merge would refuse in the worktree. */
export async function previewMerge(anyGit: Git, record: WorktreeRecord, order: MergeOrder): Promise<MergePreview> {
  const git = await gitFor(anyGit, record);
  return withScratchObjects(git, (objects) => describePlan(git.with(objects), record, order));
}

async function describePlan(git: Git, record: WorktreeRecord, order: MergeOrder): Promise<MergePreview> {
  const plan = await planMerge(git, record, order);
  const { branch, target, head, base, files, uncommitted, conflicts, foreign } = plan;
  const log = await git.list(
    'log',
    '-z',
    '--no-show-signature',
    '--format=%h %s',
    `-${COMMITS_LISTED}`,
    head,
    `^${base}`,
    '--',
  );
  return {
    branch,
    into: target.branch,
    commits: log.map((line) => ({ id: line.slice(0, line.indexOf(' ')), subject: line.slice(line.indexOf(' ') + 1) })),
    commitCount: await git.countCommits(head, base),
    uncommitted,
    changes: await changesBetween(git, base, files),
    conflicts,
    squashOnly: foreign > 0,
    message: order.subject,
    shown: shownOf(plan),
  };
}

/** The checkout whose files the merge changes. Null if it only moves the branch. */
async function checkoutToChange(
  git: Git,
  record: WorktreeRecord,
  { branch, target }: Plan,
  order: MergeOrder,
): Promise<Git | null> {
  const folder = await checkoutOf(git, target.branch);
  if (folder !== null && (await exists(folder))) return withUsersHooks(git.at(folder), record);
  const origin = order.into === undefined ? await findCheckout(git.at(record.checkout)) : null;
  if (!origin) return null;
  const current = (await git.at(origin.top).branch()) ?? 'no branch';
  throw new Refusal(
    'target-not-checked-out',
    `${branch} came from ${target.branch}, and ${plainLine(origin.top)} is on ${current}. Switch to ${target.branch} there first.`,
    { branch: target.branch },
  );
}

async function fastForwardRule(git: Git, branch: string): Promise<'only' | 'never' | 'allowed'> {
  const options = (await git.ask('config', `branch.${branch}.mergeOptions`))?.split(/\s+/) ?? [];
  if (options.includes('--ff-only')) return 'only';
  if (options.includes('--no-ff')) return 'never';
  if (options.includes('--ff')) return 'allowed';
  const setting = (await git.ask('config', 'merge.ff'))?.toLowerCase() ?? '';
  if (setting === 'only') return 'only';
  return ['false', 'no', 'off', '0'].includes(setting) ? 'never' : 'allowed';
}

async function chooseHow(git: Git, record: WorktreeRecord, plan: Plan, order: MergeOrder): Promise<Merged['how']> {
  const { branch, target, head } = plan;
  const agent = { agent: record.name };
  if (plan.conflicts.length > 0) {
    throw new Refusal(
      'merge-conflict',
      `It conflicts with ${target.branch} in: ${listed(plan.conflicts)}. ${UNTOUCHED}`,
      agent,
    );
  }
  if (plan.tree === (await treeOf(git, target.tip))) return 'already';
  if (order.squash) return 'squash';
  if (plan.foreign > 0) {
    if (order.into !== undefined || plan.squash) return 'squash';
    const commits = counted(plan.foreign, 'commit');
    throw new Refusal(
      'foreign-commits',
      `${branch} starts with ${commits} that ${target.branch} lacks and its diff does not show. ${UNTOUCHED}`,
      agent,
    );
  }
  const rule = await fastForwardRule(git, target.branch);
  if (await git.isAncestor(target.tip, head)) {
    // A message of the user's needs a commit to be on.
    const needsCommit = order.message !== undefined && order.message !== order.subject && !plan.uncommitted;
    return rule === 'never' || (rule === 'allowed' && needsCommit) ? 'merge' : 'fast-forward';
  }
  if (rule !== 'only') return 'merge';
  throw new Refusal(
    'not-fast-forward',
    `${target.branch} has moved on, and your git config allows only a fast-forward. ${UNTOUCHED}`,
    agent,
  );
}

async function hasMergeHooks(git: Git): Promise<boolean> {
  const hooks = await namesIn(await git.ownPath('hooks'));
  if (hooks.some((hook) => MERGE_HOOKS.includes(hook))) return true;
  return (await git.ask('config', '--get-regexp', '^hook\\..*\\.event$', `^(${MERGE_HOOKS.join('|')})$`)) !== null;
}

async function mergeInCheckout(
  home: Git,
  { target, tree }: Plan,
  commit: string,
  options: string[],
): Promise<LateWrites | null> {
  const changes = await treeChanges(home, target.tip, tree);
  await refuseOverwriting(home, changes, await editedFiles(home));
  return keepingLateWrites(home, changes, async (writer) => {
    if ((await home.branch()) !== target.branch || (await home.commitOf('HEAD')) !== target.tip) {
      throw new Refusal('target-moved', `${target.branch} changed just now. ${UNTOUCHED} Try again.`);
    }
    await runMerge(writer, changes, commit, options);
  });
}

/** Runs `git merge` in the user's checkout. If that does not land `commit`, it puts back what was written. */
async function runMerge(home: Git, changes: TreeChange[], commit: string, options: string[]): Promise<void> {
  const undo = await prepareUndo(home, changes);
  const args = ['merge', '--quiet', '--no-squash', '--commit', '--no-edit', '--no-autostash', '--no-overwrite-ignore'];
  const [outcome] = await Promise.allSettled([home.attempt(...args, ...options, commit)]);
  const steady = home.uncancellable();
  // A hook that runs afterwards may fail or be cancelled, and the merge stands.
  if (await steady.isAncestor(commit, 'HEAD')) return;
  // Unlike `--abort`, this leaves the files alone, so an edit made while a hook ran is not lost.
  await steady.attempt('merge', '--quit');
  const left = await undo();
  if (left.length > 0) {
    const cause = outcome.status === 'fulfilled' ? `\n${complaint(outcome.value)}` : '';
    throw new Refusal(
      'merge-half-done',
      `The merge stopped part of the way, and these files in ${plainLine(home.folder)} are not as they were: ${listed(left)}. They had no uncommitted changes before it, so unless you have edited them since, \`git restore -SW\` on each brings it back, or delete it if it is new. The worktree is untouched.${cause}`,
    );
  }
  if (outcome.status === 'rejected') throw outcome.reason;
  throw new Refusal('git-failed', `git would not merge it. ${UNTOUCHED}\n${complaint(outcome.value)}`);
}

async function moveBranch(git: Git, { target, branch }: Plan, commit: string): Promise<void> {
  const ref = `refs/heads/${target.branch}`;
  if (!target.isLocal && target.upstream) await git.text('branch', '--track', target.branch, target.upstream.ref);
  // This moves nothing, and fails if some checkout is in the middle of rebasing the branch.
  await git.text('branch', '--force', '--no-track', target.branch, ref);
  await git.text('update-ref', '-m', `merge ${branch}`, ref, commit, target.tip);
}

/** Only now does the agent's branch get the commit of its uncommitted work, unless it has committed meanwhile. */
async function advanceWorktree(git: Git, { branch, head }: Plan, work: string): Promise<void> {
  const steady = git.uncancellable().configured({ 'core.hooksPath': '/dev/null' });
  if ((await steady.branch()) !== branch) return;
  if ((await steady.ask('update-ref', '-m', 'nsq merge', 'HEAD', work, head)) !== null)
    await steady.attempt('reset', '--quiet');
}

/** Refuses what cannot be merged, and changes nothing. */
async function prepareMerge(
  git: Git,
  record: WorktreeRecord,
  order: MergeOrder,
): Promise<{ plan: Plan; home: Git | null; how: Merged['how'] }> {
  const plan = await planMerge(git, record, order);
  refuseIfNotAsShown(record.name, order.shown, shownOf(plan));
  const home = await checkoutToChange(git, record, plan, order);
  if (home) await refuseIfBusy(home);
  if (home && (await unmergedFiles(home)).length > 0) {
    throw new Refusal(
      'git-busy',
      `${plainLine(home.folder)} has conflicts that are not marked as resolved. Finish that first.`,
    );
  }
  return { plan, home, how: await chooseHow(home ?? git, record, plan, order) };
}

/** What the target would hold after a merge. */
interface MergedResult {
  into: string;
  tree: string;
  /** It has that tree, and is on no branch. Null if the target has all of the work already. */
  commit: string | null;
  shown: string;
}

/** Refuses what the merge would, so that no check is run in vain. */
export async function mergedResultOf(anyGit: Git, record: WorktreeRecord, order: MergeOrder): Promise<MergedResult> {
  const git = await gitFor(anyGit, record);
  const { plan, home, how } = await prepareMerge(git, record, order);
  const { target, tree } = plan;
  if (home) await refuseOverwriting(home, await treeChanges(home, target.tip, tree), await editedFiles(home));
  const commit =
    how === 'already' ? null : await privateCommit(git, tree, [target.tip], order.message ?? order.subject);
  return { into: target.branch, tree, commit, shown: shownOf(plan) };
}

export async function mergeWorktree(
  anyGit: Git,
  records: WorktreeRecords,
  record: WorktreeRecord,
  order: MergeOrder,
): Promise<Merged> {
  const git = await gitFor(anyGit, record);
  const { plan, home, how } = await prepareMerge(git, record, order);
  const { branch, target, head, uncommitted, tree } = plan;
  if (order.checkedTree !== undefined && order.checkedTree !== tree) {
    throw new Refusal('check-overtaken', `${target.branch} changed while the check ran. ${UNTOUCHED} Try again.`);
  }
  const result: Omit<Merged, 'commit'> = {
    overwritten: null,
    branch,
    into: target.branch,
    how,
    uncommitted,
    upstreamCommits: how === 'squash' ? 0 : plan.borrowed,
  };
  // One that has lost its target would otherwise never count as merged.
  const keepTarget = async (): Promise<void> => {
    if (order.into === undefined || (await findTarget(git.uncancellable(), record))) return;
    await records.amend(record, { target: target.branch, remoteBase: null, laterTargets: [], startedOnTarget: false });
  };
  if (how === 'already') await keepTarget();
  if (how === 'already') return { ...result, commit: target.tip, uncommitted: false, upstreamCommits: 0 };

  const message = order.message ?? order.subject;
  const author = home ?? git;
  const work = uncommitted ? await userCommit(author, plan.files, [head], message) : head;
  const mergeMessage = order.message ?? `${order.subject}\n\nMerge branch '${branch}'`;
  if (home && how === 'merge' && (await hasMergeHooks(home))) {
    // Those hooks expect the merged files in the checkout, so git must make this commit itself.
    if ((await home.ask('diff-index', '--cached', '--quiet', 'HEAD')) === null) {
      throw new Refusal(
        'git-busy',
        `${plainLine(home.folder)} has staged changes. Commit or unstage them first. ${UNTOUCHED}`,
      );
    }
    result.overwritten = await mergeInCheckout(home, plan, work, ['--no-ff', `--message=${mergeMessage}`]);
  } else {
    let commit = work;
    if (how === 'merge') commit = await userCommit(author, tree, [target.tip, work], mergeMessage);
    if (how === 'squash') commit = await userCommit(author, tree, [target.tip], message);
    if (home) result.overwritten = await mergeInCheckout(home, plan, commit, ['--ff-only']);
    else await moveBranch(git, plan, commit);
    if (how === 'squash') await records.amend(record, { squash: { work, commit } });
  }
  if (uncommitted) await advanceWorktree(git, plan, work);
  await keepTarget();
  return { ...result, commit: await git.uncancellable().line('rev-parse', `refs/heads/${target.branch}`) };
}
