import * as z from 'zod/mini';
import { type Part, savedFlag, savedText, type SliceOf } from '../part';

const schema = z.object({
  /** Each launch gets the tools of `nsq mcp`. */
  lead: savedFlag,
  /** The id of the agent that started it. */
  startedBy: savedText,
  /** For one that was started through those tools: whose cap it counts against, and how far below that one it is. */
  team: savedText,
  teamDepth: z._default(z.int(), 0),
});

/** An agent's place among those that start others. */
export const team: Part<SliceOf<typeof schema>> = {
  schema,
  on: (slice) => slice,
  describe: ({ lead, startedBy }) => ({ lead, startedBy }),
};
