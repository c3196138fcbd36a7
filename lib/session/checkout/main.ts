// A bundle of its own, for what a command reads of the worktrees with no host. Starting one would resume every agent.
import { WorktreeRecords } from '../../git/records';
import type { WorktreeInfo } from '../../protocol/agent-info';
import type { SessionPaths } from '../../protocol/paths';
import type { Caller } from '../../protocol/program';
import { readState } from '../../store/read-state';
import { type AgentRecord, readRecord } from '../agent/record';
import { GitAccess } from './access';
import { findLeftOver, listWorktrees, takeInventory } from './inventory';

/** For completion. */
export async function namesInTrash({ home }: SessionPaths): Promise<string[]> {
  const records = await new WorktreeRecords(home).saved();
  return [...new Set(records.flatMap(({ name, trashed }) => (trashed ? name : [])))];
}

const accessOf = (paths: SessionPaths, caller: Caller): GitAccess =>
  new GitAccess(paths, { caller, signal: new AbortController().signal, progress: () => undefined });

const savedAgents = (paths: SessionPaths): AgentRecord[] => readState(paths).state.agents.map(readRecord);

export function listWithoutHost(paths: SessionPaths, caller: Caller): Promise<WorktreeInfo[]> {
  return listWorktrees(accessOf(paths, caller), savedAgents(paths));
}

/** Null if no worktree by that name is left over. */
export async function leftOverFolder(paths: SessionPaths, caller: Caller, wanted: string): Promise<string | null> {
  return findLeftOver(await takeInventory(accessOf(paths, caller), savedAgents(paths)), wanted)?.path ?? null;
}
