import * as z from 'zod/mini';
import { type Part, savedFlag, savedList, type SliceOf } from '../part';

const schema = z.object({ queue: savedList, queueHeld: savedFlag });

/** `typed` says that the first prompt has been typed, and the CLI has yet to begin its turn. */
type Queue = SliceOf<typeof schema, { typed: boolean }>;

export type QueueEvent =
  /** `agentIsDown`: it has failed, exited or been stopped, so a new queue starts held. */
  | { type: 'prompt-queued'; prompt: string; agentIsDown: boolean }
  | { type: 'queue-cleared' | 'queue-released' | 'queued-prompt-typed' }
  /** The prompt that was typed needs no turn, as a slash command or a line for a shell does not. */
  | { type: 'queued-prompt-taken' }
  | { type: 'queued-prompt-refused'; reason: string };

function hold(slice: Queue): Queue {
  return slice.queue.length === 0 ? slice : { ...slice, queueHeld: true };
}

function withoutTypedPrompt(slice: Queue): Queue {
  if (!slice.typed) return slice;
  const queue = slice.queue.slice(1);
  return { queue, queueHeld: slice.queueHeld && queue.length > 0, typed: false };
}

/** A prompt is about to go, so the agent's work is not over. */
export function queueWillMove({ queue, queueHeld }: Queue): boolean {
  return queue.length > 0 && !queueHeld;
}

/** Prompts that wait for the end of a turn. One leaves only when the CLI has taken it. */
export const queue: Part<Queue, QueueEvent> = {
  schema,
  unsaved: { typed: false },
  on(slice, event) {
    switch (event.type) {
      case 'prompt-queued': {
        const queueHeld = slice.queue.length === 0 ? event.agentIsDown : slice.queueHeld;
        return { ...slice, queue: [...slice.queue, event.prompt], queueHeld };
      }
      case 'queue-cleared':
        return { queue: [], queueHeld: false, typed: false };
      case 'queue-released':
        return { ...slice, queueHeld: false };
      case 'queued-prompt-typed':
        return { ...slice, typed: true };
      case 'turn-began':
      case 'queued-prompt-taken':
        return withoutTypedPrompt(slice);
      case 'turn-ended':
        return event.turn.outcome === 'finished' ? slice : hold(slice);
      case 'queued-prompt-refused':
      case 'restored':
      case 'starting':
      case 'ended':
        return hold({ ...slice, typed: false });
      default:
        return slice;
    }
  },
  describe: (slice) => ({ queued: slice.queue.length, queueHeld: slice.queueHeld }),
};
