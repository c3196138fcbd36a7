import { messageOf, Refusal } from '../errors/refusal';
import { LIMITS } from '../protocol/limits';
import type { Agent } from './agent';
import { send } from './sending';

/** Between turns, with nothing sent that has yet to start one. */
function atRest({ launch }: Agent): boolean {
  if (!launch || launch.summary.turnExpected) return false;
  return ['finished', 'idle', 'failed'].includes(launch.summary.status);
}

/** A prompt of its queue is about to go, so the work is not over. */
export function queueWillMove({ saved }: Agent): boolean {
  return saved.queue.length > 0 && !saved.queueHeld;
}

/** Sends the next prompt whenever the agent is at rest. Any end of a turn but `finished` has held the queue by then. */
export function runQueue(agent: Agent): void {
  const { saved } = agent;
  let sending = false;
  const sendNext = async (prompt: string): Promise<void> => {
    sending = true;
    try {
      await send(agent, prompt, false);
      if (saved.queue[0] === prompt) saved.queue.shift();
    } catch (error) {
      saved.queueHeld = true;
      agent.note = `The queue is held: ${messageOf(error)}`;
    }
    if (saved.queue.length === 0) saved.queueHeld = false;
    sending = false;
    agent.refresh();
  };
  agent.scope.defer(
    agent.updated.listen(() => {
      const [next] = saved.queue;
      if (next !== undefined && !sending && !saved.queueHeld && atRest(agent)) void sendNext(next);
    }),
  );
}

export function checkQueueHasRoom({ name, saved }: Agent): void {
  if (saved.queue.length < LIMITS.queuedPrompts) return;
  throw new Refusal(
    'refused',
    `${name} has ${LIMITS.queuedPrompts} prompts queued, which is the limit. See \`nsq queue ${name}\`.`,
  );
}

/** Returns what to tell the user. */
export function enqueue(agent: Agent, prompt: string): string {
  const { saved, name } = agent;
  const wasEmpty = saved.queue.length === 0;
  const place = saved.queue.push(prompt);
  if (wasEmpty) saved.queueHeld = ['failed', 'exited', 'stopped'].includes(agent.info.status);
  agent.refresh();
  const held = saved.queueHeld ? ` The queue is held: \`nsq queue ${name} --release\` lets it go on.` : '';
  return `Queued for ${name}, in place ${place}.${held}`;
}

export function changeQueue(agent: Agent, change: 'clear' | 'release'): void {
  if (change === 'clear') agent.saved.queue = [];
  else agent.running();
  agent.saved.queueHeld = false;
  agent.refresh();
}
