import { Refusal } from '../errors/refusal';
import { Timer } from '../lifetime/timer';
import type { Agent } from './agent';
import { grantsPermissions, restartNeeded } from './agent-core';

// Timers stand still while a laptop sleeps, so the clock is looked at again this often.
const DEADLINE_CHECK_MS = 10_000;

/** Takes the mark off when a deadline passes. Granting itself asks the clock each time. */
export function watchDeadline(agent: Agent): void {
  const timer = new Timer(agent.scope);
  const check = (): void => {
    const { saved } = agent;
    if (saved.dangerousUntil === null) return;
    const left = Date.parse(saved.dangerousUntil) - Date.now();
    if (left > 0) return timer.set(Math.min(left, DEADLINE_CHECK_MS), check);
    saved.dangerousUntil = null;
    agent.refresh();
  };
  agent.scope.defer(agent.changed.listen(check));
  check();
}

function outcomeOf(agent: Agent): string {
  const { name, saved } = agent;
  const until = saved.dangerousUntil && new Date(saved.dangerousUntil).toTimeString().slice(0, 8);
  const restart = `A restart is needed: \`nsq restart ${name}\`.`;
  if (!restartNeeded(agent)) {
    if (until) return `Dangerous mode is on for ${name} until ${until}.`;
    return `Dangerous mode is ${saved.dangerous ? 'on' : 'off'} for ${name}.`;
  }
  if (saved.dangerous) return `Dangerous mode is on for ${name} from its next launch. ${restart}`;
  return `${name} skips permissions until its next launch${until ? ', deadline or not' : ''}. ${restart}`;
}

/** Returns what to tell the user. */
export async function setDangerous(agent: Agent, on: boolean, forMs?: number): Promise<string> {
  const { saved } = agent;
  if (!agent.adapter.cli) {
    throw new Refusal(
      'refused',
      `${agent.name} is not an agent CLI, so it asks for no permissions and has no dangerous mode.`,
    );
  }
  saved.dangerousUntil = on && forMs !== undefined ? new Date(Date.now() + forMs).toISOString() : null;
  saved.dangerous = on && forMs === undefined;
  if (!saved.dangerous && saved.bypassed) saved.dangerousRevoked = true;
  agent.refresh();
  if (grantsPermissions(agent)) await agent.launch?.driver.grantOpen?.();
  return outcomeOf(agent);
}
