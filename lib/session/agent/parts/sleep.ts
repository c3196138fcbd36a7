import * as z from 'zod/mini';
import type { PaneInput } from '../../../panes/pane';
import { type Part, savedFlag, type SliceOf } from '../part';

const schema = z.object({
  asleep: savedFlag,
  /** It had finished when it fell asleep, which the launch that wakes it does not know. */
  sleptFinished: savedFlag,
  /** What the user has typed since, and its input box has yet to get. */
  heldInput: z._default(z.array(z.custom<PaneInput>((input) => typeof input === 'object' && input !== null)), []),
});

/** `ownSessions` are those of the processes that this launch had at its first prompt. Null until then. */
type Sleep = SliceOf<typeof schema, { ownSessions: number[] | null }>;

type SleepEvent =
  | { type: 'input-held'; input: PaneInput }
  /** So many from the front. */
  | { type: 'held-input-taken'; count: number }
  | { type: 'own-sessions-seen'; leaders: number[] };

const AWAKE = { asleep: false, sleptFinished: false };

/** An agent whose process has been ended until it is needed. */
export const sleep: Part<Sleep, SleepEvent> = {
  schema,
  unsaved: { ownSessions: null },
  handedOver: ['ownSessions'],
  on(slice, event) {
    switch (event.type) {
      case 'fell-asleep':
        return { ...slice, asleep: true, sleptFinished: event.hadFinished };
      case 'starting':
        return { ...slice, asleep: false, sleptFinished: slice.sleptFinished && !event.asked, ownSessions: null };
      case 'turn-began':
        return slice.sleptFinished ? { ...slice, ...AWAKE } : slice;
      case 'ended':
        return event.by === 'host' && slice.asleep ? slice : { ...slice, ...AWAKE };
      case 'input-held':
        return { ...slice, heldInput: [...slice.heldInput, event.input] };
      case 'held-input-taken':
        return { ...slice, heldInput: slice.heldInput.slice(event.count) };
      case 'own-sessions-seen':
        return { ...slice, ownSessions: event.leaders };
      default:
        return slice;
    }
  },
  describe: ({ asleep }) => ({ asleep }),
};
