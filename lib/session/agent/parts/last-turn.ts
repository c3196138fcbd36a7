import * as z from 'zod/mini';
import type { AgentInfo } from '../../../protocol/agent-info';
import type { Turn } from '../../../status/types';
import { type Part, savedFlag, savedText, type SliceOf, startOf } from '../part';

const savedTurn = z.looseObject({
  number: z.int(),
  source: z.literal('cli'),
  prompt: savedText,
  began: z.string(),
  ended: savedText,
  outcome: z.nullable(z.enum(['finished', 'failed', 'interrupted', 'cut-off'])),
  message: savedText,
});

const schema = z.object({
  turn: z._default(z.nullable(savedTurn), null),
  /** If the host ended now, the next one would have to say that a turn was cut off. */
  inTurn: savedFlag,
});
type LastTurn = SliceOf<typeof schema>;

export function describeTurn(turn: Turn | null): AgentInfo['turn'] {
  if (turn === null) return null;
  const { number, prompt, began, ended, outcome } = turn;
  return { number, prompt: startOf(prompt), began, ended, outcome };
}

function withTurn(slice: LastTurn, turn: Turn): LastTurn {
  // Nothing else resumes, and a command that prints every few seconds would be saved each time.
  if (turn.source !== 'cli') return slice;
  // A turn that an exit cut off still counts, since a shutdown of the system ends the agents before it ends nsq.
  return { turn: { ...turn, source: 'cli' }, inTurn: turn.outcome === null || turn.outcome === 'cut-off' };
}

/** An agent CLI's latest turn, kept across launches and hosts. */
export const lastTurn: Part<LastTurn> = {
  schema,
  on(slice, event) {
    switch (event.type) {
      case 'turn-began':
      case 'turn-changed':
      case 'turn-ended':
        return withTurn(slice, event.turn);
      case 'restored':
      case 'starting':
      case 'guest-left':
        return { ...slice, inTurn: false };
      case 'ended':
        return event.by === 'stop' ? { ...slice, inTurn: false } : slice;
      default:
        return slice;
    }
  },
  // With no host, a turn that was under way has been cut off, at a time that is not known.
  describe: ({ turn }) => ({ turn: describeTurn(turn && { ...turn, outcome: turn.outcome ?? 'cut-off' }) }),
};
