import * as z from 'zod/mini';
import type { Typing } from '../../../agents/adapter';
import type { Turn } from '../../../status/types';
import { type Part, savedFlag, savedList, type SliceOf } from '../part';
import type { BudgetEvent } from './budget';

// Where a prompt is saved, from the command that gives it until the CLI has it in its own record:
//
//   queue  ->  typed  ->  forgotten      the first prompt, or one from `send --when-done`
//              typed  ->  forgotten      one from `send`
//              typed  ->  queue, held    the CLI did not take it, or the launch ended first

const typedPrompt = z.looseObject({
  prompt: z.string(),
  /** When it was typed. */
  at: z.string(),
  /** It came from the queue, and still counts as queued because the CLI has yet to accept it. */
  queued: savedFlag,
});

const schema = z.object({
  queue: savedList,
  queueHeld: savedFlag,
  /** The first prompts of the queue may have arrived already. This has the time at which each was typed. */
  unconfirmedSince: savedList,
  typedPrompts: z._default(z.array(typedPrompt), []),
  /** The guest that these prompts were for has left, and its shell would run them as commands. */
  queueAwaitsGuest: savedFlag,
  /** The turn whose failure is the only reason to hold it. */
  queueHeldByTurn: z._default(z.nullable(z.int()), null),
});

interface Unsaved {
  /** The prompt that `run` gave has yet to be accepted. It is the first in the queue, and is not counted. */
  opening: boolean;
  /** A prompt has been held since the last turn began, so that turn is not the answer to it. */
  heldSinceTurn: boolean;
}

type Queue = SliceOf<typeof schema, Unsaved>;

export type QueueEvent =
  /** `agentIsDown`: it has failed, exited or been stopped, so a new queue starts held. */
  | { type: 'prompt-queued'; prompt: string; agentIsDown: boolean }
  | { type: 'first-prompt-given'; prompt: string }
  /** The CLI was started with it, since it has no input box. */
  | { type: 'first-prompt-passed' }
  | { type: 'queue-cleared' | 'queue-released' }
  /** It is about to be typed. With `queued`, it is the first of the queue. */
  | { type: 'prompt-typed'; typing: Typing; queued: boolean }
  /** It was not typed after all. With a reason, a queue that it came from is held. */
  | { type: 'prompt-untyped'; typing: Typing; reason: string | null }
  | { type: 'prompt-accepted'; typing: Typing }
  /** It is in the CLI's record, or needs none. */
  | { type: 'prompt-arrived'; typing: Typing }
  /** It was typed, and the CLI has not taken it. */
  | { type: 'prompt-held'; typing: Typing; reason: string }
  /** The CLI's record has been read, and lacks it. */
  | { type: 'prompt-missing'; typing: Typing };

const isSame = (a: Typing, b: Typing): boolean => a.at === b.at && a.prompt === b.prompt;

function hold(slice: Queue, queueHeldByTurn: number | null = null): Queue {
  if (slice.queue.length > 0) return { ...slice, queueHeld: true, opening: false, queueHeldByTurn };
  return queueHeldByTurn === slice.queueHeldByTurn ? slice : { ...slice, queueHeldByTurn };
}

function holdAfter(slice: Queue, { outcome, number }: Turn): Queue {
  if (outcome === 'finished') return slice;
  if (outcome !== 'failed') return hold(slice);
  return hold(slice, slice.queueHeld ? slice.queueHeldByTurn : number);
}

function withoutTyped(slice: Queue, typing: Typing): Queue {
  return { ...slice, typedPrompts: slice.typedPrompts.filter((other) => !isSame(other, typing)) };
}

/** Moves these from the typed prompts to the front of the queue, and holds it. */
function takeBack(slice: Queue, typings: readonly Typing[]): Queue {
  if (typings.length === 0) return hold(slice, slice.queueHeldByTurn);
  return hold({
    ...typings.reduce(withoutTyped, slice),
    queue: [...typings.map(({ prompt }) => prompt), ...slice.queue],
    unconfirmedSince: [...typings.map(({ at }) => at), ...slice.unconfirmedSince],
  });
}

function withoutQueued(slice: Queue, index: number): Queue {
  if (index < 0) return slice;
  const queue = slice.queue.toSpliced(index, 1);
  const unconfirmedSince = slice.unconfirmedSince.toSpliced(index, 1);
  const left = { ...slice, queue, unconfirmedSince };
  return queue.length > 0 ? left : { ...left, queueHeld: false, queueAwaitsGuest: false };
}

/** Puts it first among the prompts that are known not to have arrived. */
function withQueued(slice: Queue, prompt: string): Queue {
  return { ...slice, queue: slice.queue.toSpliced(slice.unconfirmedSince.length, 0, prompt) };
}

function untyped(slice: Queue, typing: Typing, reason: string | null): Queue {
  const rest = withoutTyped(slice, typing);
  if (!typedAs(slice, typing)?.queued) return rest;
  const restored = withQueued(rest, typing.prompt);
  return reason === null ? restored : hold({ ...restored, heldSinceTurn: true });
}

function accepted(slice: Queue, typing: Typing): Queue {
  const typedPrompts = slice.typedPrompts.map((other) => (isSame(other, typing) ? { ...other, queued: false } : other));
  return { ...slice, typedPrompts, opening: false };
}

function placeOf(slice: Queue, typing: Typing): number {
  return unconfirmedPrompts(slice).findIndex((other) => isSame(other, typing));
}

function missing(slice: Queue, typing: Typing): Queue {
  const index = placeOf(slice, typing);
  if (index < 0) return slice;
  return { ...withQueued(withoutQueued(slice, index), typing.prompt), queueHeld: slice.queueHeld };
}

/** Undefined once it has arrived, been taken back or been cleared. */
export function typedAs({ typedPrompts }: Queue, typing: Typing): { queued: boolean } | undefined {
  return typedPrompts.find((other) => isSame(other, typing));
}

/** The prompts at the front of the queue that were typed once, and may have arrived. */
export function unconfirmedPrompts({ queue, unconfirmedSince }: Queue): Typing[] {
  return unconfirmedSince.map((at, index) => ({ prompt: queue[index] ?? '', at }));
}

/** Every prompt that waits for the CLI to accept it, in order. */
export function waitingPrompts({ queue, typedPrompts }: Queue): string[] {
  return [...typedPrompts.filter(({ queued }) => queued).map(({ prompt }) => prompt), ...queue];
}

/** The prompt that `run` gave, until it is typed or held. */
export function firstPromptOf({ opening, queue }: Queue): string | null {
  return opening ? (queue[0] ?? null) : null;
}

export function queuedCount(slice: Queue): number {
  return waitingPrompts(slice).length - (slice.opening ? 1 : 0);
}

/** The latest prompt is held, so the last turn is the answer to an earlier one. */
export function hasUnansweredPrompt({ heldSinceTurn, queueHeld }: Queue): boolean {
  return heldSinceTurn && queueHeld;
}

/** A prompt is about to go, so the agent's work is not over. */
export function queueWillMove(slice: Queue): boolean {
  return waitingPrompts(slice).length > 0 && !slice.queueHeld;
}

/** The prompts that an agent has been given. One is forgotten only when the CLI has it in its own record. */
export const queue: Part<Queue, QueueEvent | BudgetEvent> = {
  schema,
  unsaved: { opening: false, heldSinceTurn: false },
  handedOver: ['opening', 'heldSinceTurn'],
  on(slice, event) {
    switch (event.type) {
      case 'prompt-queued': {
        const queueHeld = slice.queue.length === 0 ? event.agentIsDown : slice.queueHeld;
        return { ...slice, queue: [...slice.queue, event.prompt], queueHeld, heldSinceTurn: queueHeld };
      }
      case 'first-prompt-given':
        return { ...slice, queue: [event.prompt], opening: true };
      case 'first-prompt-passed':
        return slice.opening ? { ...withoutQueued(slice, 0), opening: false } : slice;
      case 'queue-cleared': {
        const typedPrompts = slice.typedPrompts.filter(({ queued }) => !queued);
        return {
          queue: [],
          queueHeld: false,
          queueAwaitsGuest: false,
          queueHeldByTurn: slice.queueHeldByTurn,
          unconfirmedSince: [],
          typedPrompts,
          opening: false,
          heldSinceTurn: false,
        };
      }
      case 'queue-released':
        return { ...slice, queueHeld: false };
      case 'interrupt-confirmed':
      case 'budget-reached':
        return hold(slice);
      case 'prompt-typed': {
        const rest = event.queued ? withoutQueued(slice, 0) : slice;
        return { ...rest, typedPrompts: [...slice.typedPrompts, { ...event.typing, queued: event.queued }] };
      }
      case 'prompt-untyped':
        return untyped(slice, event.typing, event.reason);
      case 'prompt-accepted':
        return accepted(slice, event.typing);
      case 'prompt-arrived':
        return withoutQueued(withoutTyped(slice, event.typing), placeOf(slice, event.typing));
      case 'prompt-held':
        return typedAs(slice, event.typing) ? takeBack({ ...slice, heldSinceTurn: true }, [event.typing]) : slice;
      case 'prompt-missing':
        return missing(slice, event.typing);
      case 'turn-began':
        return slice.heldSinceTurn ? { ...slice, heldSinceTurn: false } : slice;
      case 'turn-ended':
        return holdAfter(slice, event.turn);
      case 'starting':
        // The first prompt waits through a launch that nsq repeats by itself.
        return event.asked || slice.typedPrompts.length > 0 ? takeBack(slice, slice.typedPrompts) : slice;
      case 'guest-left': {
        const held = takeBack(slice, slice.typedPrompts);
        return { ...held, queueAwaitsGuest: held.queue.length > 0 };
      }
      case 'guest-launched':
        return { ...slice, queueAwaitsGuest: false };
      case 'restored':
      case 'launch-failed':
      case 'ended':
        return takeBack(slice, slice.typedPrompts);
      default:
        return slice;
    }
  },
  describe: (slice) => ({ queued: queuedCount(slice), queueHeld: slice.queueHeld }),
};
