import { currentMoment } from '../../lifetime/clock';
import { Timer } from '../../lifetime/timer';
import type { Agent } from './agent';
import { timeLeftMs } from './parts/permissions';

// Timers stand still while a laptop sleeps, so the clock is looked at again this often.
const DEADLINE_CHECK_MS = 10_000;

/** Takes the mark of dangerous mode off when its deadline passes. Granting itself asks the clock each time. */
export function watchDeadline(agent: Agent): void {
  const timer = new Timer(agent.scope);
  const schedule = (): void => {
    const { permissions } = agent.record;
    if (permissions.dangerousUntil === null) return timer.cancel();
    const waitMs = Math.min(timeLeftMs(permissions, currentMoment()), DEADLINE_CHECK_MS);
    timer.set(waitMs, () => agent.apply({ type: 'clock-checked' }));
  };
  agent.scope.defer(
    agent.events.listen(({ type }) => {
      if (type === 'dangerous-set' || type === 'clock-checked') schedule();
    }),
  );
  schedule();
}
