import { until } from '../../lifetime/until';
import type { Caller } from '../../protocol/program';
import type { Agent } from '../agent/agent';

// The next CLI starts when the last has been heard from, or after this long. OpenCode locks its database as it starts.
const STAGGER_MS = 1000;

async function launchSettles(agent: Agent): Promise<void> {
  const settled = (): true | undefined => {
    const awaited = agent.phase === 'starting' || agent.launch?.summary.heard === false;
    return awaited && !agent.scope.closed ? undefined : true;
  };
  await until(agent.updated, settled, AbortSignal.timeout(STAGGER_MS)).catch(() => false);
}

/** Starts those that are due: shells at once, then the CLIs in turn, the visible ones first. */
export async function resumeAgents(agents: readonly Agent[], visible: string[], caller: Caller): Promise<void> {
  const rank = (agent: Agent): number => (agent.adapter.cli ? 2 : 0) + (visible.includes(agent.id) ? 0 : 1);
  const due = agents.filter(({ phase }) => phase === 'starting').sort((a, b) => rank(a) - rank(b));
  const launches: Promise<unknown>[] = [];
  for (const agent of due) {
    // The user may have stopped it while it waited its turn.
    if (agent.phase !== 'starting') continue;
    // One that fails says why in its pane, and one that is slow holds up nobody.
    launches.push(agent.start(caller).catch(() => false));
    if (agent.adapter.cli && agent !== due.at(-1)) await launchSettles(agent);
  }
  await Promise.all(launches);
}
