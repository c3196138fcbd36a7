// The guard stops accidents, not a program that means harm: that one runs as the user, and can change its environment.
import type { Guarded } from '../../config/types';
import { isCliKind } from '../../protocol/clis';
import { guardRefusal } from '../../protocol/sentences';
import type { Caller, Environment } from '../../protocol/program';
import type { Agent } from '../agent/agent';
import { cleanPrompt } from '../agent/typing';
import type { Session } from '../session';
import type { Role } from './call';

/** Who a command comes from, by the variables that every pane is given. */
export function roleOf({ NSQ_KIND, NSQ_AGENT, NSQ_GUEST, NSQ_MCP }: Environment, session: Session): Role {
  const isAgent = isCliKind(NSQ_KIND) || session.agents.some(({ id, adapter }) => id === NSQ_AGENT && adapter.cli);
  if (isAgent || NSQ_MCP) return 'agent';
  return NSQ_GUEST ? 'guest' : 'user';
}

/** The agent in whose pane the caller runs. */
export function callingAgent({ session, caller }: { session: Session; caller: Caller }): Agent | undefined {
  return session.agents.find(({ id }) => id === caller.env.NSQ_AGENT);
}

// The first release did not guard a CLI that was typed in a shell pane, so its calls stay open to one. This never grows.
const OPEN_TO_GUESTS = new Set(
  `answer detach diff down explain find focus history interrupt keys last layout list log merge moveToTab newTab pager
  peek queue remove renameTab resize restart run seen selectTab send set show split start stop swap tile up wait zoom`.split(
    /\s+/,
  ),
);

export function isGuarded(role: Role, call: string): boolean {
  return role === 'agent' || (role === 'guest' && !OPEN_TO_GUESTS.has(call));
}

/** Refuses an agent what the config does not allow it. */
export function checkAllowed(needs: (Guarded | false)[], session: Session): void {
  const { allow } = session.services.config.security;
  const forbidden = needs.find((need) => need && !allow.includes(need));
  if (forbidden) throw guardRefusal(forbidden);
}

/** Whatever reaches an agent that skips permissions, now or from its next launch, is done unasked. */
export function needsToReach({ info, record }: Agent): Guarded | false {
  return (info.dangerous || record.permissions.dangerous) && 'dangerous';
}

/** The CLIs run a prompt that starts with "!" in a shell, and one that starts with "/" can change their mode. */
export function needsOfPrompt(prompt: string): (Guarded | false)[] {
  const first = prompt.trim() && cleanPrompt(prompt).trimStart()[0];
  return [first === '!' && 'shell', first === '/' && 'keys'];
}
