import type { AgentInfo } from '../../protocol/agent-info';
import { leadOf } from '../chrome/agent-text';
import type { Part } from './events';

interface SidebarState {
  /** In the order that they are listed in. */
  readonly agents: readonly AgentInfo[];
  readonly hidden: boolean;
  /** Words that an agent must have to be listed. */
  readonly filter: string;
}

/** Each repository's agents together, and otherwise by number. */
function inSidebarOrder(agents: readonly AgentInfo[]): AgentInfo[] {
  const groups = new Map<string | null, AgentInfo[]>();
  const byNumber = agents.toSorted((one, other) => (one.number ?? 0) - (other.number ?? 0));
  const withHelpers = (lead: AgentInfo): AgentInfo[] => [
    lead,
    ...byNumber.filter((agent) => leadOf(agent, agents) === lead).flatMap(withHelpers),
  ];
  for (const agent of byNumber.filter((each) => !leadOf(each, agents)))
    groups.set(agent.repository, [...(groups.get(agent.repository) ?? []), ...withHelpers(agent)]);
  return [...groups.values()].flat();
}

export const sidebar: Part<SidebarState> = {
  initial: { agents: [], hidden: false, filter: '' },
  on(slice, event) {
    if (event.type === 'session-changed') return { ...slice, agents: inSidebarOrder(event.agents) };
    if (event.type === 'sidebar-toggled') return { ...slice, hidden: !slice.hidden };
    if (event.type === 'filter-changed') return { ...slice, filter: event.text };
    return slice;
  },
};
