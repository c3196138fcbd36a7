import type { SessionPaths } from '../protocol/paths';
import type { ProcessId } from '../system/process-entry';
import { living } from '../system/process-table';
import { endTree } from '../system/process-tree';
import { launchedProcesses, type SavedState } from './state';

/** One word with no space in it, since `ps` prints an environment as words. */
export function treeMark(paths: SessionPaths, owner = ''): string {
  return `${encodeURIComponent(paths.folder)}:${owner}`;
}

/** The mark of what a worktree's set-up command starts. */
export function setupMark(paths: SessionPaths, agentId: string): string {
  return treeMark(paths, `${agentId}-setup`);
}

/** Ends those processes, and every one that carries a mark of this session. */
export async function endSessionProcesses(paths: SessionPaths, roots: ProcessId[] = []): Promise<void> {
  await endTree({ roots, marked: (mark) => mark.startsWith(treeMark(paths)) });
}

/** Ends what outlived a host that crashed, so that no conversation gets two writers. No host may hold the lock. */
export async function endSurvivors(state: SavedState, paths: SessionPaths): Promise<void> {
  if (state.clean) return;
  // Then this is a copy of a running session, and the processes that it names are the original's.
  const writerIsAlive = state.host !== undefined && (await living([state.host])).length > 0;
  await endSessionProcesses(paths, writerIsAlive ? [] : launchedProcesses(state));
}
