import * as z from 'zod/mini';
import type { Part, SliceOf } from '../part';

const schema = z.object({ number: z._default(z.nullable(z.int()), null) });

/** The number that the user reaches the agent by. It never changes, whoever else comes or goes. */
export const numbering: Part<SliceOf<typeof schema>> = {
  schema,
  on: (slice) => slice,
  describe: ({ number }) => ({ number }),
};
