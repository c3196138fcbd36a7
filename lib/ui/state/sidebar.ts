import type { AgentInfo } from '../../protocol/agent-info';
import type { Part } from './events';

interface SidebarState {
  /** In the order that they are listed and numbered in. */
  readonly agents: readonly AgentInfo[];
  readonly hidden: boolean;
}

/** Each repository's agents together, and otherwise as they were added. */
function inSidebarOrder(agents: readonly AgentInfo[]): AgentInfo[] {
  const groups = new Map<string | null, AgentInfo[]>();
  for (const agent of agents) groups.set(agent.repository, [...(groups.get(agent.repository) ?? []), agent]);
  return [...groups.values()].flat();
}

export const sidebar: Part<SidebarState> = {
  initial: { agents: [], hidden: false },
  on(slice, event) {
    if (event.type === 'session-changed') return { ...slice, agents: inSidebarOrder(event.agents) };
    if (event.type === 'sidebar-toggled') return { ...slice, hidden: !slice.hidden };
    return slice;
  },
};
