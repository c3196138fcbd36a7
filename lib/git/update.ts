// Merges the target's new commits into a worktree's branch, and leaves its uncommitted work uncommitted. It needs two
// merges: the branch's commits with the target's make the new commit, and the files with the target's make the new files.
// No stash is used, since all the worktrees of a repository share one.
import { writeFile } from 'node:fs/promises';
import { Refusal } from '../errors/refusal';
import { unlessStalled } from '../system/stalling-paths';
import { openConflicts, unmergedFiles } from './conflicts';
import { asInput, fromRawName, listed, type RawName } from './files';
import { complaint, type Git } from './git';
import { keepingLateWrites, type LateWrites } from './late-writes';
import { prepareUndo, refuseOverwriting } from './overwriting';
import { idOf, type WorktreeRecord } from './records';
import { refuseIfBusy } from './repository';
import { notWork } from './set-up-files';
import { checkOutSubmodules } from './submodules';
import { findTarget, refuseIfGone, requireOwnBranch, requireTarget, startOfWork, type Target } from './target';
import { mergeTrees, privateCommit, SUBMODULE_MODE, treeChanges, userCommit, withNamedSides } from './trees';
import {
  nameOfEntry,
  setIndexEntries,
  stageAll,
  treeOfFiles,
  unstagedFiles,
  updateIndex,
  withScratchIndex,
} from './uncommitted';

export interface Updated {
  branch: string;
  from: string;
  /** How many came in. */
  commits: number;
  /** How many commits the target has dropped, whose changes went out of the files. */
  dropped: number;
  /** The files that were left with conflicts. */
  conflicts: string[];
  /** Those of them that no markers show. */
  unmarked: string[];
  /** The conflicts are between commits, so a commit has to conclude the merge. */
  mergeIsOpen: boolean;
  /** Submodules that are still at their old commit. */
  staleSubmodules: string[];
  overwritten: LateWrites | null;
}

const UNEVENTFUL = {
  commits: 0,
  dropped: 0,
  conflicts: [],
  unmarked: [],
  mergeIsOpen: false,
  staleSubmodules: [],
  overwritten: null,
};

/** Holds the files as they were before an update that did not end cleanly. */
export const beforeUpdateRef = (record: WorktreeRecord): string => `refs/nsq/before-update/${idOf(record)}`;

/** A worktree that started from a remote's branch follows that, unless the local one has more. */
async function sourceOf(git: Git, record: WorktreeRecord, target: Target): Promise<{ name: string; tip: string }> {
  const { upstream, branch, tip } = target;
  if (upstream?.ref !== record.remoteBase || !(await git.isAncestor(tip, upstream.tip))) return { name: branch, tip };
  return { name: upstream.ref.replace('refs/remotes/', ''), tip: upstream.tip };
}

function writeFiles(git: Git, record: WorktreeRecord, from: string, to: string): Promise<LateWrites | null> {
  return withScratchIndex(git, async (scratch) => {
    await stageAll(scratch, await notWork(record));
    await scratch.attempt('update-index', '-q', '--refresh');
    const changes = await treeChanges(git, from, to);
    // What is still not staged has been hidden from git.
    await refuseOverwriting(git, changes, await unstagedFiles(scratch));
    return keepingLateWrites(scratch, changes, async (writer) => {
      const undo = await prepareUndo(scratch, changes);
      const result = await writer.uncancellable().attempt('read-tree', '-m', '-u', '--no-recurse-submodules', from, to);
      if (result.code === 0) return;
      const left = await undo();
      const state =
        left.length > 0
          ? `These files are not as they were: ${listed(left)}. The commit ${beforeUpdateRef(record)} has them.`
          : 'Nothing was changed.';
      throw new Refusal('git-failed', `git could not write the new files. ${state}\n${complaint(result)}`);
    });
  });
}

/** Only the entries that the update changes, so that the rest stays staged or not as it was. */
async function resetEntries(git: Git, tree: string, names: RawName[]): Promise<void> {
  if (names.length === 0) return;
  const literal = git.with({ GIT_LITERAL_PATHSPECS: '1' }).withInput(asInput(names));
  await literal.text('reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul', tree);
}

async function writeOwnFile(git: Git, name: string, text: string): Promise<void> {
  const path = await git.ownPath(name);
  await unlessStalled(path, () => writeFile(path, `${text}\n`));
}

/** The result of an earlier update, for as long as its conflicts are not staged as resolved. */
async function unresolvedUpdate(git: Git, record: WorktreeRecord): Promise<Updated | null> {
  const conflicts =
    (await git.commitOf(beforeUpdateRef(record))) === null ? [] : (await unmergedFiles(git)).map(fromRawName);
  const branch = conflicts.length > 0 ? await git.branch() : null;
  const target = branch === null ? null : await findTarget(git, record);
  if (branch === null || target === null) return null;
  const mergeIsOpen = (await git.commitOf('MERGE_HEAD')) !== null;
  const { unmarked } = await openConflicts(git);
  return { ...UNEVENTFUL, branch, from: target.branch, conflicts, unmarked, mergeIsOpen };
}

export async function updateWorktree(anyGit: Git, record: WorktreeRecord): Promise<Updated> {
  const git = anyGit.at(record.path);
  await refuseIfGone(record);
  const unresolved = await unresolvedUpdate(git, record);
  if (unresolved) return unresolved;
  await refuseIfBusy(git);
  const branch = await requireOwnBranch(git, record);
  const target = await requireTarget(git, record);
  const source = await sourceOf(git, record, target);
  const head = await git.line('rev-parse', 'HEAD');
  const commits = await git.countCommits(source.tip, head);
  const start = await startOfWork(git, record, { ...target, tip: source.tip }, head);
  const startsOnDropped = start.dropped.includes(start.base);
  const dropped = startsOnDropped ? await git.countCommits(start.base, source.tip) : 0;
  // With no commit of its own, the branch can leave the dropped ones behind altogether.
  const movesWhole = startsOnDropped && start.base === head && record.ownsBranch;
  if (commits === 0 && !movesWhole) return { ...UNEVENTFUL, branch, from: source.name };
  const result = { ...UNEVENTFUL, branch, from: source.name, commits, dropped };

  // git's own base would count squashed work twice, and dropped commits as the agent's.
  const base = start.squash || startsOnDropped ? start.base : undefined;
  const filesBefore = await treeOfFiles(git, await notWork(record));
  const snapshot = await privateCommit(git, filesBefore, [head], `The files of ${branch} before an update`);
  const mergeWith = async (ours: string): ReturnType<typeof mergeTrees> =>
    withNamedSides(git, await mergeTrees(git, { ours, theirs: source.tip, base }), branch, source.name);
  const files = await mergeWith(snapshot);
  const committed = await mergeWith(head);
  const message = `Merge branch '${source.name}' into ${branch}`;
  let commit: string | null = null;
  if (movesWhole || (await git.isAncestor(head, source.tip))) commit = source.tip;
  else if (committed.conflicts.length === 0)
    commit = await userCommit(git, committed.tree, [head, source.tip], message);

  const steady = git.uncancellable().configured({ 'core.hooksPath': '/dev/null' });
  await steady.text('update-ref', '--create-reflog', beforeUpdateRef(record), snapshot);
  const overwritten = await writeFiles(git, record, filesBefore, files.tree);
  const incoming = await treeChanges(steady, head, committed.tree);
  await resetEntries(
    steady,
    committed.tree,
    incoming.map(({ name }) => name),
  );
  if (commit === null) {
    await writeOwnFile(steady, 'MERGE_MSG', message);
    await writeOwnFile(steady, 'MERGE_HEAD', source.tip);
  } else {
    await steady.text('update-ref', '-m', `nsq update from ${source.name}`, `refs/heads/${branch}`, commit, head);
  }
  const conflicts = [...new Set([...files.conflicts, ...committed.conflicts])];
  const stages = [
    ...files.stages,
    ...committed.stages.filter((entry) => !files.conflicts.includes(nameOfEntry(entry))),
  ];
  await updateIndex(steady, ['--force-remove'], [...new Set(stages.map(nameOfEntry))]);
  await setIndexEntries(steady, stages);
  if (conflicts.length === 0) await steady.text('update-ref', '-d', beforeUpdateRef(record));

  // One that stayed at its old commit would look like the agent's wish to go back to that.
  const moved = (await treeChanges(steady, filesBefore, files.tree)).filter(
    ({ newMode }) => newMode === SUBMODULE_MODE,
  );
  const submodules = moved.map(({ name, newObject }) => ({ name: fromRawName(name), commit: newObject }));
  const staleSubmodules = await checkOutSubmodules(git.at(record.repository), git, submodules);
  const { unmarked } = await openConflicts(steady);
  const mergeIsOpen = commit === null;
  return { ...result, conflicts: conflicts.map(fromRawName), unmarked, mergeIsOpen, staleSubmodules, overwritten };
}
