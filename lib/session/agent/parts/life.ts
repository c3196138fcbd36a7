import * as z from 'zod/mini';
import { timestampOf } from '../../../lifetime/clock';
import { type Part, savedFlag, type SliceOf } from '../part';

const schema = z.object({
  /** By the user, so `up` leaves it so. */
  stopped: savedFlag,
  exitCode: z._default(z.nullable(z.int()), null),
  /** When it last started, stopped or exited. */
  since: z._default(z.string(), new Date(0).toISOString()),
  /** Set for as long as any process of its last launch may be alive. */
  process: z._default(z.nullable(z.looseObject({ pid: z.int(), start: z.string() })), null),
});

/** Whether the agent runs, and how it last ended. */
export const life: Part<SliceOf<typeof schema>> = {
  schema,
  on(slice, event, now) {
    const since = timestampOf(now);
    switch (event.type) {
      // A host ends what outlived the last one before it reads the records.
      case 'restored':
      case 'processes-gone':
        return { ...slice, process: null };
      case 'starting':
        return { ...slice, stopped: false, exitCode: null, since };
      case 'launched':
        return { ...slice, process: { ...event.process }, since };
      case 'launch-failed':
        return { ...slice, since };
      case 'ended':
        if (event.by === 'exit') return { ...slice, exitCode: event.code, since };
        if (event.by === 'stop') return { ...slice, stopped: true, exitCode: null, since };
        return slice.stopped || slice.exitCode !== null ? slice : { ...slice, since };
      default:
        return slice;
    }
  },
  describe: ({ since }) => ({ since }),
};
