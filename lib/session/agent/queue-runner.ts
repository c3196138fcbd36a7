import { messageOf } from '../../errors/refusal';
import { until } from '../../lifetime/until';
import type { Agent } from './agent';
import { queueWillMove } from './parts/queue';

/** The prompt that may be typed at this very moment. */
function duePrompt({ record: { queue }, atRest, launch }: Agent): string | undefined {
  return queueWillMove(queue) && !queue.typed && atRest && launch?.summary.ready ? queue.queue[0] : undefined;
}

async function typeDuePrompt(agent: Agent): Promise<void> {
  // Asked again, since the queue may have been cleared or held while other prompts were typed.
  const prompt = duePrompt(agent);
  const { launch } = agent;
  if (prompt === undefined || !launch) return;
  agent.apply({ type: 'queued-prompt-typed' });
  try {
    await launch.driver.submit(prompt, false);
  } catch (error) {
    return agent.apply({ type: 'queued-prompt-refused', reason: messageOf(error) });
  }
  // If its turn begins, that takes it out of the queue. If the launch ends first, it stays there.
  void until(agent.updated, () => {
    if (!agent.record.queue.typed || agent.scope.closed) return true;
    if (launch.summary.turnExpected) return undefined;
    agent.apply({ type: 'queued-prompt-taken' });
    return true;
  });
}

/** Types the next queued prompt whenever the agent is at rest. The queue's own rules say when it is held. */
export function runQueue(agent: Agent): void {
  agent.scope.defer(
    agent.updated.listen(() => {
      if (duePrompt(agent) !== undefined) void agent.typing.run(() => typeDuePrompt(agent));
    }),
  );
}
