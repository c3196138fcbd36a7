import type { SessionPaths } from '../protocol/paths';
import { endTree } from '../system/process-tree';
import type { SavedState } from './state';

/** One word with no space in it, since `ps` prints an environment as words. */
export function treeMark(paths: SessionPaths, agentId = ''): string {
  return `${encodeURIComponent(paths.folder)}:${agentId}`;
}

/** Ends what outlived a host that crashed, so that no conversation gets two writers. Hold the lock first. */
export async function endSurvivors(state: SavedState, paths: SessionPaths): Promise<void> {
  if (state.clean) return;
  const roots = state.agents.flatMap(({ process }) => process ?? []);
  await endTree({ roots, marked: (mark) => mark.startsWith(treeMark(paths)) });
  for (const saved of state.agents) saved.process = null;
}
