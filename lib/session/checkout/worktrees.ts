// A worktree comes with its agent, and stays when the agent goes.
import { Git } from '../../git/git';
import { WorktreeRecords } from '../../git/records';
import { findRepository } from '../../git/repository';
import { addWorktree, noteSetup, takeBackWorktree } from '../../git/worktree';
import { topOf } from '../../project/location';
import { Project } from '../../project/project';
import type { SessionPaths } from '../../protocol/paths';
import type { Environment } from '../../protocol/program';
import { setupMark } from '../../store/survivors';
import { makePrivateFolder } from '../../system/private-folder';
import { identify } from '../../system/process-table';
import type { Agent } from '../agent/agent';
import type { AgentOrder } from '../agent/new-agent';
import { type AgentRecord, readRecord, savedFormOf } from '../agent/record';
import type { SessionServices, Work } from '../services';
import { GitAccess } from './access';
import { cleanUp, recipeOf, runSetup } from './setup';

export interface Placed {
  record: AgentRecord;
  /** Undoes the worktree, for an agent that could not start. It is not cancelled half way. */
  takeBack: () => Promise<void>;
}

/** git for what nsq does by itself, with no caller. */
export function backgroundGit(folder: string, { scratch }: SessionPaths, signal?: AbortSignal): Git {
  return new Git(folder, process.env as Environment, { signal, scratch });
}

/** The record of a new agent, moved into a branch and a worktree that are made and set up for it. */
export async function withWorktree(
  record: AgentRecord,
  order: NonNullable<AgentOrder['worktree']>,
  work: Work,
  { paths, config }: SessionServices,
): Promise<Placed> {
  const access = new GitAccess(paths, work);
  const { records } = access;
  const { id, name, cwd: origin } = record.identity;
  const top = await topOf(origin);
  const recipe = await recipeOf(top === null ? null : await Project.at(paths.home, top), config);
  const git = access.gitIn(origin);
  makePrivateFolder(paths.worktrees);
  const host = await identify(process.pid);
  const made = await access.inTurn((await findRepository(git)) ?? origin, () =>
    addWorktree(git, records, { ...order, ...recipe.copies, name, id, host }),
  );
  const { path, branch, checkout, target, baseCommit, copied } = made.record;
  const site = { folder: path, checkout, mark: setupMark(paths, id) };
  const takeBack = async (): Promise<void> => {
    await cleanUp(site, recipe, access);
    await takeBackWorktree(git, records, made);
  };
  try {
    await runSetup(site, recipe, access);
    if (recipe.setup) await noteSetup(git, records, made.record);
  } catch (error) {
    await takeBack();
    throw error;
  }
  const worktree = { path, branch, checkout, target, baseCommit, copied };
  return { record: readRecord({ ...savedFormOf(record), cwd: made.cwd, worktree }), takeBack };
}

/** Notes that the agent's worktree is left over, under the name that the agent had last. */
export async function leaveWorktree({ record, name }: Agent, paths: SessionPaths): Promise<void> {
  const { worktree } = record.checkout;
  if (!worktree) return;
  const records = new WorktreeRecords(paths.home);
  await records.amend(await records.of(backgroundGit(worktree.path, paths), worktree, name), { name, host: null });
}
