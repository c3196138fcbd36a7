import type { LiveLaunch } from '../launch/live-launch';
import type { Agent } from './agent';
import { deliver, lookUpUnconfirmed } from './delivery';
import type { AgentRecord } from './record';

function mayMove({ queue, budget, retry }: AgentRecord): boolean {
  const waitsForAccount = retry.account === 'limited' && !queue.opening;
  return !queue.queueHeld && !queue.queueAwaitsGuest && !budget.overBudget && !waitsForAccount;
}

function takesQueuedPrompt({ record, atRest, launch, phase }: Agent): boolean {
  return phase === 'running' && atRest && launch?.summary.ready === true && mayMove(record);
}

async function typeNextPrompt(agent: Agent, save: () => Promise<void>): Promise<void> {
  // Asked again, since the queue may have been cleared or held while other prompts were typed.
  const [prompt] = agent.record.queue.queue;
  if (prompt === undefined || !agent.launch || !takesQueuedPrompt(agent)) return;
  const mayType = (): boolean => takesQueuedPrompt(agent);
  // A refusal holds the queue, and the agent's detail gives the reason.
  await deliver(agent, agent.launch, { prompt, queued: true, force: false, save, mayType }).catch(() => false);
}

/** Types the next queued prompt whenever the agent is at rest. The queue's own rules say when it is held. */
export function runQueue(agent: Agent, save: () => Promise<void>): void {
  let lookedUp: LiveLaunch | null = null;
  agent.scope.defer(
    agent.updated.listen(() => {
      const { launch, record } = agent;
      if (record.queue.queue.length === 0) return;
      // A launch that fails says why in its pane, and holds the queue.
      if (agent.phase === 'asleep' && mayMove(record)) agent.wake().catch(() => undefined);
      if (!launch?.summary.ready) return;
      if (launch !== lookedUp) void agent.typing.run(() => lookUpUnconfirmed(agent, launch));
      lookedUp = launch;
      if (takesQueuedPrompt(agent)) void agent.typing.run(() => typeNextPrompt(agent, save));
    }),
  );
}
