// How a call reaches a worktree: git with its caller's environment, nsq's record of it, and its turn in the repository.
import { join } from 'node:path';
import { Refusal } from '../../errors/refusal';
import { Git } from '../../git/git';
import { type Worktree, type WorktreeRecord, WorktreeRecords } from '../../git/records';
import { withRepositoryLock } from '../../git/repository-lock';
import { refuseIfAstray, tellGitOfMove } from '../../git/whereabouts';
import type { SessionPaths } from '../../protocol/paths';
import { noWorktree } from '../../protocol/sentences';
import { withLock } from '../../store/waiting-lock';
import { sha256 } from '../../system/crypto';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import type { Work } from '../services';

/** A worktree by the name that the user knows it by. */
export interface NamedWorktree {
  name: string;
  worktree: Worktree;
  /** It is only to be removed, so git need not know it any more. */
  force?: boolean;
}

export function worktreeOf({ record, name }: Agent): NamedWorktree {
  const { worktree } = record.checkout;
  if (worktree) return { name, worktree };
  throw noWorktree(record.identity);
}

export class GitAccess {
  readonly records: WorktreeRecords;

  constructor(
    readonly paths: SessionPaths,
    readonly work: Work,
  ) {
    this.records = new WorktreeRecords(paths.home);
  }

  gitIn(folder: string): Git {
    return new Git(folder, this.work.caller.env, { signal: this.work.signal, scratch: this.paths.scratch });
  }

  withSignal(signal: AbortSignal): GitAccess {
    return new GitAccess(this.paths, { ...this.work, signal });
  }

  recordOf({ name, worktree }: NamedWorktree): Promise<WorktreeRecord> {
    return this.records.of(this.gitIn(worktree.path), worktree, name);
  }

  /** The record of a worktree that is to be worked on, which it must be possible to reach from here. */
  async reach(named: NamedWorktree): Promise<WorktreeRecord> {
    const record = await this.recordOf(named);
    const git = this.gitIn(record.path);
    try {
      await refuseIfAstray(git, this.records, record);
    } catch (error) {
      if (named.force && error instanceof Refusal && error.code === 'worktree-unlinked') return record;
      throw error;
    }
    await tellGitOfMove(git, record);
    return record;
  }

  /** Two changes at once would fight over git's locks, and each could count on a branch that the other deletes. */
  inTurn<T>(repository: string, change: () => Promise<T>): Promise<T> {
    return this.inLine(repository, `other git work in ${plainLine(repository)}`, change);
  }

  /** Merges have a line of their own, so that a long check holds up no commit and no new worktree. */
  inMergeQueue<T>(repository: string, merge: () => Promise<T>): Promise<T> {
    return this.inLine(`merges ${repository}`, `an earlier merge in ${plainLine(repository)}`, merge);
  }

  inLine<T>(key: string, whatIsAhead: string, work: () => Promise<T>): Promise<T> {
    const { signal, progress } = this.work;
    const waiting = (): void => progress(`Waiting for ${whatIsAhead} to end.\n`);
    // Other sessions have hosts of their own, and share the repository.
    const lock = join(this.records.locks, sha256(key).slice(0, 24));
    return withRepositoryLock(key, signal, () => withLock(lock, signal, work, waiting), waiting);
  }

  /** Runs `change` in its turn, with git at the top of the worktree and the record as it is by then. */
  async changing<T>(named: NamedWorktree, change: (git: Git, record: WorktreeRecord) => Promise<T>): Promise<T> {
    const { repository, path } = await this.recordOf(named);
    return this.inTurn(repository, async () => change(this.gitIn(path), await this.reach(named)));
  }
}
