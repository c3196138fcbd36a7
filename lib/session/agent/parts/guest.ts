import * as z from 'zod/mini';
import { type Part, savedFlag, savedList, savedText, type SliceOf } from '../part';

// How long before nsq's own signal a shutdown of the system may have ended a guest.
const SHUTDOWN_LEAD_MS = 3000;

const savedGuest = z.object({
  kind: z.string(),
  program: z.string(),
  args: savedList,
  cwd: z.string(),
  wrapped: savedFlag,
  homeEnv: z._default(z.record(z.string(), z.nullable(z.string())), {}),
});

const schema = z.object({
  /** The last one, whose conversation the record holds. */
  guest: z._default(z.nullable(savedGuest), null),
  /** Where its program was found, which only the shell's own PATH may lead to. */
  guestFile: savedText,
  /** It has not left, so the shell's next launch starts it again. */
  guestStays: savedFlag,
  /** It did not come back, and nobody has used the shell since. So whoever sends text still takes it to be there. */
  guestMissed: savedFlag,
});

type Guests = SliceOf<typeof schema, { leftAtMs: number }>;

/** The agent CLI that was typed in a shell pane. */
export const guest: Part<Guests, { type: 'system-shutting-down' | 'shell-used' }> = {
  schema,
  unsaved: { leftAtMs: -Infinity },
  on(slice, event, now) {
    switch (event.type) {
      case 'guest-typed':
        return { guest: event.guest, guestFile: null, guestStays: true, guestMissed: false, leftAtMs: -Infinity };
      case 'guest-launched':
        return { ...slice, guestFile: event.file };
      case 'guest-left':
        return { ...slice, guestStays: false, guestMissed: event.problem !== null, leftAtMs: now.monotonicMs };
      case 'shell-used':
        return slice.guestMissed ? { ...slice, guestMissed: false } : slice;
      case 'system-shutting-down':
        return now.monotonicMs - slice.leftAtMs < SHUTDOWN_LEAD_MS ? { ...slice, guestStays: true } : slice;
      default:
        return slice;
    }
  },
  describe: (slice) => (slice.guestStays && slice.guest ? { cli: slice.guest.kind } : {}),
};
