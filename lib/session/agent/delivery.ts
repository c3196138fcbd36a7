import type { Receipt, Typing } from '../../agents/adapter';
import { messageOf, Refusal } from '../../errors/refusal';
import { currentMoment, timestampOf } from '../../lifetime/clock';
import type { LiveLaunch } from '../launch/live-launch';
import type { Agent } from './agent';
import { typedAs, unconfirmedPrompts } from './parts/queue';

interface Delivery {
  prompt: string;
  /** It is the first of the queue. */
  queued: boolean;
  /** Clears a draft. */
  force: boolean;
  /** Resolves once the agent's record is on disk. */
  save: () => Promise<void>;
  /** Asked in the same tick as the typing, so that no dialog can open between the two. */
  mayType(): boolean;
}

/** The prompt is saved for as long as the CLI could still lose it. A hold is undone if it arrives after all. */
async function followToRecord(agent: Agent, typing: Typing, receipt: Receipt | void): Promise<void> {
  const loss = receipt ? await receipt.recorded : null;
  if (loss === null) agent.apply({ type: 'prompt-arrived', typing });
  else agent.apply({ type: 'prompt-held', typing, reason: loss });
}

/** Returns its doubt. */
function noteReceipt(agent: Agent, typing: Typing, receipt: Receipt | void): string | null {
  const doubt = receipt ? receipt.doubt : null;
  if (doubt === null) agent.apply({ type: 'prompt-accepted', typing });
  else agent.apply({ type: 'prompt-held', typing, reason: doubt });
  void followToRecord(agent, typing, receipt);
  return doubt;
}

/** Undoes the note that it was about to be typed. With a reason, a queue that it came from is held. */
function putBack(agent: Agent, typing: Typing, queued: boolean, reason: string | null): void {
  if (typedAs(agent.record.queue, typing)) return agent.apply({ type: 'prompt-untyped', typing, reason });
  // The queue was cleared, or the launch has ended and put it there. A sender's prompt must not stay there as well.
  agent.apply({ type: queued ? 'prompt-missing' : 'prompt-arrived', typing });
}

/**
 * The one way by which a prompt reaches an agent, be it the first, a sent or a queued one. Call it in `agent.typing`.
 * Resolves to true when the CLI has accepted the prompt, and to false if its moment passed and nothing was typed. After
 * a refusal the prompt is in the held queue if it came from there or the code is `prompt-held`, and otherwise withdrawn.
 */
export async function deliver(agent: Agent, launch: LiveLaunch, delivery: Delivery): Promise<boolean> {
  const { prompt, queued, force } = delivery;
  const typing = { prompt, at: timestampOf(currentMoment()) };
  agent.apply({ type: 'prompt-typed', typing, queued });
  // Saved first, so that the host after a crash knows to look for it.
  await Promise.all([delivery.save(), agent.preparation.passed()]);
  await agent.lookAtGuest();
  if (!typedAs(agent.record.queue, typing) || agent.launch !== launch || !delivery.mayType()) {
    putBack(agent, typing, queued, null);
    return false;
  }

  let receipt: Receipt | void;
  try {
    receipt = await launch.driver.submit(prompt, force);
  } catch (error) {
    const momentPassed = error instanceof Refusal && error.code === 'input-covered';
    putBack(agent, typing, queued, queued && !momentPassed ? messageOf(error) : null);
    if (momentPassed) return false;
    throw error;
  }
  const doubt = noteReceipt(agent, typing, receipt);
  if (doubt === null) return true;
  await delivery.save();
  throw new Refusal('prompt-held', `${doubt} The prompt is held in the queue of ${agent.name}.`, { agent: agent.name });
}

/**
 * Follows the prompts that the last host was delivering. With `recordIsCurrent`, one that the driver does not know was
 * never typed. Otherwise it may have arrived, and is held until that has been looked up.
 */
export async function resumeDeliveries(agent: Agent, recordIsCurrent: boolean): Promise<void> {
  const { launch, record } = agent;
  for (const { queued, ...typing } of record.queue.typedPrompts) {
    const awaited = launch?.driver.receiptOf?.(typing.prompt);
    if (!awaited) {
      if (recordIsCurrent) putBack(agent, typing, queued, null);
      else agent.apply({ type: 'prompt-held', typing, reason: 'The last host ended while it was typing a prompt.' });
      continue;
    }
    try {
      noteReceipt(agent, typing, await awaited);
    } catch (error) {
      putBack(agent, typing, queued, messageOf(error));
    }
  }
}

/** Looks in the CLI's own record for the prompts that an earlier launch may have taken. */
export async function lookUpUnconfirmed(agent: Agent, { driver }: LiveLaunch): Promise<void> {
  const typings = unconfirmedPrompts(agent.record.queue);
  const found = typings.length > 0 ? await driver.findPrompts?.(typings) : null;
  if (!found) return;
  // The last first, so that those which are missing keep their order.
  for (const [index, typing] of [...typings.entries()].reverse()) {
    agent.apply({ type: found[index] ? 'prompt-arrived' : 'prompt-missing', typing });
  }
}
