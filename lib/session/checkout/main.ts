// A bundle of its own, for what a command reads of the worktrees with no host. Starting one would resume every agent.
import { WorktreeRecords } from '../../git/records';
import type { WorktreeInfo } from '../../protocol/agent-info';
import type { SessionPaths } from '../../protocol/paths';
import type { Caller } from '../../protocol/program';
import { readState } from '../../store/read-state';
import { readRecord } from '../agent/record';
import { GitAccess } from './access';
import { listWorktrees } from './inventory';

/** For completion. */
export async function namesInTrash({ home }: SessionPaths): Promise<string[]> {
  const records = await new WorktreeRecords(home).saved();
  return [...new Set(records.flatMap(({ name, trashed }) => (trashed ? name : [])))];
}

export function listWithoutHost(paths: SessionPaths, caller: Caller): Promise<WorktreeInfo[]> {
  const access = new GitAccess(paths, { caller, signal: new AbortController().signal, progress: () => undefined });
  return listWorktrees(access, readState(paths).state.agents.map(readRecord));
}
