import * as z from 'zod/mini';
import { type Part, savedFlag, type SliceOf } from '../part';
import type { BudgetEvent } from './budget';
import type { QueueEvent } from './queue';

const CUT_OFF = 'Its last turn was cut off when nsq stopped.';
const LOST = 'Its conversation was lost, so this is a new one.';

const schema = z.object({
  /** It finished, failed, exited or was cut off, and nobody has looked since. */
  unread: savedFlag,
});

/** `note` is nsq's own word on the agent, shown until its next turn. */
type Attention = SliceOf<typeof schema, { note: string | null }>;

/** What the user has yet to see. */
export const attention: Part<Attention, { type: 'seen' } | QueueEvent | BudgetEvent> = {
  schema,
  unsaved: { note: null },
  handedOver: ['note'],
  on(slice, event) {
    switch (event.type) {
      case 'seen':
        return { ...slice, unread: false };
      case 'turn-began':
        // More output from a plain command does not make what it printed before any less new.
        return event.turn.source === 'output' ? slice : { unread: false, note: null };
      case 'turn-ended':
        return event.turn.outcome === 'finished' || event.turn.outcome === 'failed'
          ? { ...slice, unread: true }
          : slice;
      case 'budget-reached':
        return event.wasAtWork ? { ...slice, unread: true } : slice;
      case 'budget-enforced':
        return { unread: true, note: event.reason };
      case 'restored':
        return event.cutOff ? { unread: true, note: CUT_OFF } : slice;
      case 'starting':
        return event.asked ? { ...slice, note: null } : slice;
      case 'ended':
        return { unread: slice.unread || event.by === 'exit', note: null };
      case 'launch-failed':
        return { ...slice, note: event.reason };
      case 'guest-typed':
        return { ...slice, note: null };
      case 'guest-left':
        return { unread: slice.unread || event.problem !== null, note: event.problem };
      case 'conversation-lost':
        return { ...slice, note: LOST };
      case 'prompt-untyped':
      case 'prompt-held':
        return event.reason === null ? slice : { ...slice, note: `The queue is held: ${event.reason}` };
      default:
        return slice;
    }
  },
  describe: ({ unread, note }) => ({ unread, detail: note }),
};
