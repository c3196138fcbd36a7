import { until } from '../../lifetime/until';
import type { Caller } from '../../protocol/program';
import type { Agent } from '../agent/agent';

// The next CLI starts when the last has been heard from, or after this long. OpenCode locks its database as it starts.
const STAGGER_MS = 1000;
// OpenCode, on a loaded machine.
const LOOK_UP_PATIENCE_MS = 20_000;

/** Waits until a CLI that was asked to resume has found the conversation or not, or has stopped at a dialog. */
export async function conversationIsLookedUp(agent: Agent, cancel: AbortSignal): Promise<void> {
  const isKnown = (): true | undefined => {
    const { launch, record, inTransition, scope } = agent;
    if (scope.closed || record.conversation.conversation === null) return true;
    if (!launch) return inTransition ? undefined : true;
    return launch.summary.ready || launch.summary.status === 'needs-you' ? true : undefined;
  };
  const signal = AbortSignal.any([cancel, AbortSignal.timeout(LOOK_UP_PATIENCE_MS)]);
  await until(agent.updated, isKnown, signal).catch(() => false);
}

async function launchSettles(agent: Agent): Promise<void> {
  const settled = (): true | undefined => {
    const awaited = agent.phase === 'starting' || agent.launch?.summary.heard === false;
    return awaited && !agent.scope.closed ? undefined : true;
  };
  await until(agent.updated, settled, AbortSignal.timeout(STAGGER_MS)).catch(() => false);
}

/** Starts those that are due: shells at once, then the CLIs in turn, the visible ones first. */
export async function resumeAgents(agents: readonly Agent[], visible: string[], caller: Caller): Promise<void> {
  const rank = (agent: Agent): number => (agent.cli ? 2 : 0) + (visible.includes(agent.id) ? 0 : 1);
  const due = agents.filter(({ phase }) => phase === 'starting').sort((a, b) => rank(a) - rank(b));
  for (const agent of agents) if (agent.phase === 'asleep') agent.rememberEnvironment(caller.env);
  const launches: Promise<unknown>[] = [];
  for (const agent of due) {
    // The user may have stopped it while it waited its turn.
    if (agent.phase !== 'starting') continue;
    // One that fails says why in its pane, and one that is slow holds up nobody.
    launches.push(agent.start(caller, { keepEnv: true }).catch(() => false));
    if (agent.cli && agent !== due.at(-1)) await launchSettles(agent);
  }
  await Promise.all(launches);
}
