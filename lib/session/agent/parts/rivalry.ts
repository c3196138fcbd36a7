import * as z from 'zod/mini';
import { type Part, savedText, type SliceOf } from '../part';

const schema = z.object({
  /** The name that it shares with its rivals, until one of them is kept. */
  contest: savedText,
});

/** Agents that were given the same prompt, so that the best result can be kept. */
export const rivalry: Part<SliceOf<typeof schema>, { type: 'contest-won' }> = {
  schema,
  on: (slice, event) => (event.type === 'contest-won' ? { contest: null } : slice),
  describe: ({ contest }) => ({ contest }),
};
