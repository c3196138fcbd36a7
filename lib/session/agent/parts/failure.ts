import * as z from 'zod/mini';
import { type Part, savedFlag, savedText, type SliceOf } from '../part';

const schema = z.object({ failed: savedFlag, failureReason: savedText });

const NO_FAILURE = { failed: false, failureReason: null };

/** A failed turn stays in sight until the next turn, or until the user starts the agent again. A new host keeps it. */
export const failure: Part<SliceOf<typeof schema>> = {
  schema,
  on(slice, event) {
    switch (event.type) {
      case 'failure-reported':
        return { failed: true, failureReason: event.reason };
      case 'turn-began':
      case 'guest-left':
        return slice.failed ? NO_FAILURE : slice;
      case 'starting':
        return event.asked ? NO_FAILURE : slice;
      default:
        return slice;
    }
  },
  describe: () => ({}),
};
