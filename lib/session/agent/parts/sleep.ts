import * as z from 'zod/mini';
import { type Part, savedFlag, type SliceOf } from '../part';

const schema = z.object({
  asleep: savedFlag,
  /** It had finished when it fell asleep, which the launch that wakes it does not know. */
  sleptFinished: savedFlag,
});

const AWAKE = { asleep: false, sleptFinished: false };

/** An agent whose process has been ended until it is needed. */
export const sleep: Part<SliceOf<typeof schema>> = {
  schema,
  on(slice, event) {
    switch (event.type) {
      case 'fell-asleep':
        return { asleep: true, sleptFinished: event.hadFinished };
      case 'starting':
        return event.asked ? AWAKE : { ...slice, asleep: false };
      case 'turn-began':
        return slice.sleptFinished ? AWAKE : slice;
      case 'ended':
        return event.by === 'host' && slice.asleep ? slice : AWAKE;
      default:
        return slice;
    }
  },
  describe: ({ asleep }) => ({ asleep }),
};
