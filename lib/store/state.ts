import * as z from 'zod/mini';

export const FORMAT = 1;

const processId = z.object({ pid: z.int(), start: z.string() });

// Only what every agent must have. The other fields belong to the parts of its record.
const agent = z.looseObject({
  // It names files, so it must never be a path.
  id: z.string().check(z.regex(/^[0-9a-f]+$/)),
  name: z.string(),
  kind: z.string(),
  cwd: z.string(),
});

export const savedState = z.looseObject({
  version: z.literal(FORMAT),
  /** The host shut down in order, and left no process behind. */
  clean: z.boolean(),
  /** The host that wrote it. */
  host: z.optional(processId),
  agents: z.array(agent),
  layout: z.unknown(),
});

export type SavedAgent = z.infer<typeof agent>;
export type SavedState = z.infer<typeof savedState>;

/** The first process of each launch that may still be alive. */
export function launchedProcesses({ agents }: SavedState): z.infer<typeof processId>[] {
  return agents.flatMap(({ process }) => processId.safeParse(process).data ?? []);
}
