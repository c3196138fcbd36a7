import { adapters } from '../agents/registry';
import { until, within } from '../lifetime/until';
import type { Caller } from '../protocol/program';
import type { SavedAgent } from '../store/state';
import type { Agent } from './agent';
import type { Phase } from './agent-core';

// The next CLI starts when the last has been heard from, or after this long. OpenCode locks its database as it starts.
const STAGGER_MS = 1000;

/** Where a saved agent stands when the host comes up. */
export function restoredPhase(saved: SavedAgent): Phase {
  if (saved.stopped) return 'stopped';
  // One that exited comes back too: at a shutdown the agents end before nsq does.
  if (adapters[saved.kind].restartsOnUp) return 'starting';
  return saved.exitCode === null ? 'stopped' : 'exited';
}

async function hasComeUp(agent: Agent): Promise<void> {
  const isUp = (): true | undefined => (agent.scope.closed || (agent.launch?.summary.heard ?? true) ? true : undefined);
  await within(
    STAGGER_MS,
    () => new Error('Still starting'),
    undefined,
    (signal) => until(agent.updated, isUp, signal),
  );
}

/** Starts those that are due: shells at once, then the CLIs in turn, the visible ones first. */
export async function resumeAgents(agents: readonly Agent[], visible: string[], caller: Caller): Promise<void> {
  const rank = (agent: Agent): number => (agent.adapter.cli ? 2 : 0) + (visible.includes(agent.id) ? 0 : 1);
  const due = agents.filter(({ phase }) => phase === 'starting').sort((a, b) => rank(a) - rank(b));
  for (const agent of due) {
    // The user may have stopped it while it waited its turn.
    if (agent.phase !== 'starting') continue;
    try {
      await agent.start(caller);
      if (agent.adapter.cli && agent !== due.at(-1)) await hasComeUp(agent);
    } catch {
      // One that failed says why in its pane, and one that is slow holds up nobody.
    }
  }
}
