import * as z from 'zod/mini';
import type { LimitCause } from '../../../protocol/agent-info';
import { type LifeEvent, type Part, savedFlag, savedText, type SliceOf } from '../part';
import type { BudgetEvent } from './budget';
import type { QueueEvent } from './queue';
import type { Restored } from './undo-note';

// A CLI that resumes by itself does so at the reset, by its own clock.
const RESET_SLACK_MS = 5000;

const savedLimit = z.object({
  cause: z.enum(['rate limit', 'overload']),
  resetsAt: savedText,
  /** When nsq carries the turn on, or would if the CLI did not. Null if it never will. */
  dueAt: savedText,
  cliResumes: savedFlag,
});

const schema = z.object({
  /** The limit that the last turn ended on. */
  limit: z._default(z.nullable(savedLimit), null),
  /** The turn with which this run of failures began, and how often nsq has carried it on. */
  limitedTurn: z._default(z.nullable(z.int()), null),
  retries: z._default(z.int(), 0),
  /** nsq is typing the prompt that carries it on. */
  retryIsTyped: savedFlag,
});

interface Unsaved {
  /** A turn has failed, and the CLI has yet to say whether on a limit. */
  awaitsVerdict: boolean;
  /** What the CLI says while it waits to ask the model again. */
  retrying: string | null;
  /** Another agent of its account waits for a limit, and the user has not said to go on all the same. */
  account: 'free' | 'limited' | 'ignored';
}

type Retry = SliceOf<typeof schema, Unsaved>;

type RetryEvent =
  | { type: 'limit-reached'; number: number; cause: LimitCause; resetsAt: string | null; dueAt: string | null }
  | { type: 'no-limit-reached' | 'cli-will-resume' | 'retry-began' }
  | { type: 'retry-postponed'; dueAt: string }
  | { type: 'retry-cancelled'; reason: string }
  | { type: 'retrying-reported'; text: string | null }
  | { type: 'account-changed'; isLimited: boolean };

type Event = RetryEvent | QueueEvent | BudgetEvent | Restored;

const NO_LIMIT = { limit: null, limitedTurn: null, retries: 0, retryIsTyped: false, awaitsVerdict: false };

/** Somebody is still to carry the failed turn on. */
export function isPending({ limit }: Retry): boolean {
  return limit !== null && (limit.dueAt !== null || limit.cliResumes);
}

function cancelled(slice: Retry): Retry {
  if (!isPending(slice) && !slice.awaitsVerdict) return slice;
  const limit = slice.limit && { ...slice.limit, dueAt: null, cliResumes: false };
  return { ...slice, limit, limitedTurn: null, retryIsTyped: false, awaitsVerdict: false };
}

/** A CLI's own plan to resume ends with its process. */
function withoutProcess(slice: Retry): Retry {
  // The prompt has arrived, or is in the held queue.
  if (slice.retryIsTyped) return cancelled(slice);
  return { ...slice, retrying: null, limit: slice.limit && { ...slice.limit, cliResumes: false } };
}

function turnBegan(slice: Retry, nowMs: number): Retry {
  const { limit, retryIsTyped, limitedTurn, retries } = slice;
  const isResumed = limit?.cliResumes && !(nowMs < Date.parse(limit.resetsAt ?? '') - RESET_SLACK_MS);
  return { ...slice, ...NO_LIMIT, ...((retryIsTyped || isResumed) && { limitedTurn, retries }) };
}

function onLife(slice: Retry, event: LifeEvent | Event, nowMs: number): Retry {
  switch (event.type) {
    case 'turn-began':
      return event.turn.source === 'cli' ? turnBegan(slice, nowMs) : slice;
    case 'turn-ended':
      if (event.turn.source !== 'cli') return slice;
      return { ...slice, retrying: null, awaitsVerdict: event.turn.outcome === 'failed' && slice.limit === null };
    case 'starting':
      return event.asked ? { ...slice, ...NO_LIMIT, retrying: null } : withoutProcess(slice);
    case 'restored':
      return withoutProcess(slice);
    case 'ended':
      return event.by === 'stop' || (event.by === 'exit' && event.code === 0)
        ? cancelled(slice)
        : withoutProcess(slice);
    case 'guest-left':
      return { ...slice, ...NO_LIMIT, retrying: null };
    case 'prompt-typed':
      return slice.retryIsTyped ? slice : cancelled(slice);
    case 'prompt-untyped':
      return { ...slice, retryIsTyped: false };
    case 'prompt-held':
    case 'conversation-lost':
    case 'launch-failed':
    case 'turn-restored':
    case 'budget-reached':
      return cancelled(slice);
    case 'queue-released':
      return slice.account === 'limited' ? { ...slice, account: 'ignored' } : slice;
    default:
      return slice;
  }
}

/** A turn that has ended on a rate limit or an overload, and who carries it on when. */
export const retry: Part<Retry, Event> = {
  schema,
  unsaved: { awaitsVerdict: false, retrying: null, account: 'free' },
  handedOver: ['awaitsVerdict', 'retrying', 'account'],
  on(slice, event, now) {
    switch (event.type) {
      case 'limit-reached': {
        const { number, cause, resetsAt, dueAt } = event;
        const limit = { cause, resetsAt, dueAt, cliResumes: false };
        return { ...slice, limit, limitedTurn: slice.limitedTurn ?? number, awaitsVerdict: false };
      }
      case 'no-limit-reached':
        return { ...slice, ...NO_LIMIT };
      case 'cli-will-resume':
        return slice.limit ? { ...slice, limit: { ...slice.limit, cliResumes: true } } : slice;
      case 'retry-postponed':
        return slice.limit ? { ...slice, limit: { ...slice.limit, dueAt: event.dueAt } } : slice;
      case 'retry-began':
        return { ...slice, retryIsTyped: true, retries: slice.retries + 1 };
      case 'retry-cancelled':
        return cancelled(slice);
      case 'retrying-reported':
        return { ...slice, retrying: event.text };
      case 'account-changed':
        return { ...slice, account: event.isLimited ? 'limited' : 'free' };
      default:
        return onLife(slice, event, now.wallMs);
    }
  },
  describe({ limit, retries, account }) {
    const queueWaits = account === 'limited';
    if (!limit) return { limit, retryAt: null, queueWaits };
    const { cause, resetsAt, dueAt, cliResumes } = limit;
    const carriedOnBy = cliResumes ? 'cli' : dueAt === null ? null : 'nsq';
    return { limit: { cause, resetsAt, carriedOnBy, retries }, retryAt: cliResumes ? null : dueAt, queueWaits };
  },
};
