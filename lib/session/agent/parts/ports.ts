import * as z from 'zod/mini';
import type { Part, SliceOf } from '../part';

const schema = z.object({ port: z._default(z.nullable(z.int()), null) });

/** The first port of the block that its last launch was given. */
export const ports: Part<SliceOf<typeof schema>, { type: 'port-assigned'; port: number | null }> = {
  schema,
  on: (slice, event) => (event.type === 'port-assigned' ? { port: event.port } : slice),
  describe: ({ port }) => ({ port }),
};
