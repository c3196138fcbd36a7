import * as z from 'zod/mini';
import { messageOf, Refusal, wrongUsage } from '../../errors/refusal';
import { wordForShell } from '../../errors/shell-advice';
import { until } from '../../lifetime/until';
import { type Key, NAMED_KEYS, parseKey } from '../../protocol/keys';
import { LIMITS } from '../../protocol/limits';
import { didYouMean } from '../../text/nearest';
import { plainLine } from '../../text/plain';
import { shellWord } from '../../text/shell';
import type { Agent } from '../agent/agent';
import { queuedCount, waitingPrompts } from '../agent/parts/queue';
import { checkCliInFront, checkGuestIsNotMissed, checkNoUnknownCli } from '../agent/reader';
import {
  cleanPrompt,
  launchOnceAwake,
  refuseOpenRequest,
  refuseOverBudget,
  type Sending,
  sendPrompt,
} from '../agent/typing';
import { verdictIsIn } from '../usage/verdict';
import { defineCall, findAll, nothingGuarded, oneAgent, optionalFlag, words } from './call';
import { needsOfPrompt, needsToReach } from './guard';

interface Queued {
  name: string;
  /** From 1. */
  place: number;
  held: boolean;
}

/** Queues for none if one has no room. */
export function queueForAll(agents: Agent[], prompt: string): Queued[] {
  const full = agents.find(({ info }) => info.queued >= LIMITS.queuedPrompts);
  if (full) {
    const cause = `${full.name} has ${LIMITS.queuedPrompts} prompts queued, which is the limit.`;
    throw new Refusal('queue-full', cause, { agent: full.name });
  }
  return agents.map((agent) => {
    const agentIsDown = ['failed', 'exited', 'stopped'].includes(agent.info.status) || agent.info.overBudget !== null;
    agent.apply({ type: 'prompt-queued', prompt, agentIsDown });
    const { queue: slice } = agent.record;
    return { name: agent.name, place: queuedCount(slice), held: slice.queueHeld };
  });
}

const sentTo = (names: string[]): string => (names.length > 0 ? `Sent to ${names.join(', ')}.` : 'Nothing was sent.');

/** Sends to none if one is known to be unable to take it. Resolves to their names. */
async function sendToAll(agents: Agent[], sending: Sending): Promise<string[]> {
  for (const agent of agents) {
    if (!agent.inTransition && agent.phase !== 'asleep') agent.running();
    refuseOverBudget(agent);
    refuseOpenRequest(agent);
  }
  const sent: string[] = [];
  const causes: string[] = [];
  const attempts = agents.map(async (agent) => {
    try {
      await sendPrompt(agent, sending);
      sent.push(agent.name);
    } catch (error) {
      if (agents.length === 1) throw error;
      // Only a shell sends to several at once.
      causes.push(`${agent.name}: ${error instanceof Refusal ? wordForShell(error) : messageOf(error)}`);
    }
  });
  await Promise.all(attempts);
  if (causes.length > 0) throw new Refusal('partly-sent', [...causes, sentTo(sent)].join('\n'));
  return sent;
}

function queuedFor({ name, place, held }: Queued): string {
  const hold = held ? ` The queue is held: \`nsq queue ${shellWord(name)} --release\` lets it go on.` : '';
  return `Queued for ${name}, in place ${place}.${hold}`;
}

export const send = defineCall({
  args: z.strictObject({ agents: words, text: z.string(), force: optionalFlag, whenDone: optionalFlag }),
  effect: 'changes',
  needs: ({ agents, text, force = false }, { session }) =>
    findAll(session, agents).flatMap((agent) =>
      // A forced prompt may land in a dialog that nsq cannot see.
      agent.adapter.cli
        ? [needsToReach(agent), ...needsOfPrompt(text), force && agent.record.identity.configured && 'keys']
        : 'shell',
    ),
  async run({ agents, text, force = false, whenDone }, { session, signal }) {
    const targets = findAll(session, agents);
    const prompt = cleanPrompt(text);
    for (const target of targets) checkGuestIsNotMissed(target, force);
    if (whenDone) await Promise.all(targets.map(checkNoUnknownCli));
    if (whenDone) return { sent: [], queued: queueForAll(targets, prompt) };
    const save = (): Promise<void> => session.state.save();
    return { sent: await sendToAll(targets, { prompt, force, save, cancel: signal }), queued: [] };
  },
  message: ({ sent, queued }) => (queued.length > 0 ? queued.map(queuedFor).join('\n') : sentTo(sent)),
});

/** Sends the prompt of the last turn again, once the agent can take it. */
export const retry = defineCall({
  args: oneAgent,
  effect: 'changes',
  needs({ agent }, { session }) {
    const target = session.find(agent);
    return target.adapter.cli ? [needsToReach(target), ...needsOfPrompt(target.turn?.prompt ?? '')] : ['shell'];
  },
  async run({ agent }, { session, signal }) {
    const target = session.find(agent);
    const prompt = target.cli && target.turn?.prompt;
    if (!prompt) throw new Refusal('no-prompt-to-retry', `The last prompt of ${target.name} is not known.`);
    if (target.inTurn) throw new Refusal('retry-in-turn', `${target.name} is at work again.`);
    const save = (): Promise<void> => session.state.save();
    return { sent: await sendToAll([target], { prompt, force: false, save, cancel: signal }), queued: [] };
  },
});

export const queue = defineCall({
  args: z.strictObject({ agent: z.string(), change: z.optional(z.enum(['clear', 'release'])) }),
  effect: 'changes',
  needs: ({ agent, change }, { session }) => [change === 'release' && needsToReach(session.find(agent))],
  run({ agent, change }, { session }) {
    const target = session.find(agent);
    if (change === 'clear') target.apply({ type: 'queue-cleared' });
    if (change === 'release') {
      if (target.phase !== 'asleep') target.running().driver.checkTakesPrompts?.();
      refuseOverBudget(target);
      if (target.record.queue.queueAwaitsGuest) {
        const cause = `These prompts were for the agent CLI that has ended in ${target.name}, and its shell would run them.`;
        throw new Refusal('queue-awaits-guest', `${cause} Start a CLI there first, or clear the queue.`);
      }
      target.apply({ type: 'queue-released' });
    }
    const { queue: slice } = target.record;
    return { prompts: waitingPrompts(slice), held: slice.queueHeld, unconfirmed: slice.unconfirmedSince.length };
  },
});

function keysOf(word: string): Key[] {
  const key = parseKey(word);
  if (key) return [key];
  if (/^[CMS]-./.test(word)) {
    const guess = didYouMean(word.replace(/^([CMS]-)+/, ''), NAMED_KEYS);
    throw wrongUsage(`"${plainLine(word, 40)}" is not a key.${guess} Keys are named as in tmux: C-u, M-x, Enter.`);
  }
  // As in tmux, a word that names no key is typed.
  return [...word].flatMap((character) => parseKey({ '\n': 'Enter', '\t': 'Tab' }[character] ?? character) ?? []);
}

export const keys = defineCall({
  args: z.strictObject({ agent: z.string(), keys: words }),
  effect: 'changes',
  needs: () => ['keys'],
  async run({ agent, keys: named }, { session, signal }) {
    const target = session.find(agent);
    const pressed = named.flatMap(keysOf);
    await until(target.updated, () => (target.record.sleep.asleep ? true : launchOnceAwake(target)), signal);
    for (const key of pressed) target.pane.type(key);
    return {};
  },
  message: () => '',
});

export const interrupt = defineCall({
  args: oneAgent,
  effect: 'changes',
  needs: nothingGuarded,
  async run({ agent }, { session }) {
    const target = session.find(agent);
    await target.lookAtGuest();
    await checkCliInFront(target);
    const { name, launch } = target;
    const interrupted = (await launch?.driver.interrupt()) ?? false;
    await verdictIsIn(target);
    const retryCancelled = target.info.retryAt !== null;
    if (retryCancelled) target.apply({ type: 'retry-cancelled', reason: 'it was interrupted' });
    return { name, interrupted, ...(retryCancelled && { retryCancelled }) };
  },
  message({ name, interrupted, retryCancelled }) {
    if (retryCancelled) return `Cancelled the retry of ${name}.`;
    return interrupted ? `Interrupted ${name}.` : `${name} has no turn running, so nothing was sent.`;
  },
});
