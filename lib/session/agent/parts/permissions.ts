import * as z from 'zod/mini';
import { type Moment, timestampOf } from '../../../lifetime/clock';
import { type Part, savedFlag, savedText, type SliceOf } from '../part';

// More than the two clocks drift apart by themselves between two looks.
const CLOCK_STEP_MS = 2000;

const schema = z.object({
  /** The user wants dangerous mode, with no deadline. */
  dangerous: savedFlag,
  dangerousUntil: savedText,
  /** When that deadline was set. */
  dangerousSince: savedText,
  /** The last launch skipped permissions by itself. */
  bypassed: savedFlag,
  /** The user switched dangerous mode off after such a launch. */
  dangerousRevoked: savedFlag,
});

/** `monotonicDeadlineMs` is the deadline on the clock that cannot be set back. */
type Permissions = SliceOf<typeof schema, { monotonicDeadlineMs: number }>;

type PermissionsEvent = { type: 'dangerous-set'; on: boolean; forMs?: number } | { type: 'clock-checked' };

const NO_DEADLINE = { dangerousUntil: null, dangerousSince: null, monotonicDeadlineMs: Infinity };

function withDeadline(slice: Permissions, forMs: number, now: Moment): Permissions {
  if (forMs <= 0) return { ...slice, ...NO_DEADLINE };
  return {
    ...slice,
    dangerousSince: timestampOf(now),
    dangerousUntil: new Date(now.wallMs + forMs).toISOString(),
    monotonicDeadlineMs: now.monotonicMs + forMs,
  };
}

/** How long nsq still grants permissions by a deadline: until it has passed on either clock. Zero with no deadline. */
export function timeLeftMs({ dangerousUntil, dangerousSince, monotonicDeadlineMs }: Permissions, now: Moment): number {
  if (dangerousUntil === null) return 0;
  const readFromDisk = monotonicDeadlineMs === Infinity;
  // The clock has been set back while no host ran, so nobody knows how much time has passed.
  if (readFromDisk && dangerousSince !== null && now.wallMs < Date.parse(dangerousSince)) return 0;
  const leftMs = Math.min(Date.parse(dangerousUntil) - now.wallMs, monotonicDeadlineMs - now.monotonicMs);
  return leftMs > 0 ? leftMs : 0;
}

/** Ends a deadline that has passed, and writes one anew that the wall clock has moved away from. */
function checkDeadline(slice: Permissions, now: Moment): Permissions {
  if (slice.dangerousUntil === null) return slice;
  const leftMs = timeLeftMs(slice, now);
  const stepMs = Date.parse(slice.dangerousUntil) - now.wallMs - leftMs;
  if (leftMs === 0 || stepMs > CLOCK_STEP_MS) return withDeadline(slice, leftMs, now);
  return { ...slice, monotonicDeadlineMs: now.monotonicMs + leftMs };
}

/** Whether a conversation that skipped permissions must be made to ask again at its next launch. */
export function bypassIsRevoked({ dangerous, dangerousRevoked }: Permissions): boolean {
  return dangerousRevoked && !dangerous;
}

/** Dangerous mode: who grants the agent's permissions, and until when. */
export const permissions: Part<Permissions, PermissionsEvent> = {
  schema,
  unsaved: { monotonicDeadlineMs: Infinity },
  on(slice, event, now) {
    switch (event.type) {
      case 'dangerous-set': {
        const dangerous = event.on && event.forMs === undefined;
        const dangerousRevoked = slice.dangerousRevoked || (slice.bypassed && !dangerous);
        return withDeadline({ ...slice, dangerous, dangerousRevoked }, event.on ? (event.forMs ?? 0) : 0, now);
      }
      case 'restored':
      case 'taken-over':
      case 'clock-checked':
        return checkDeadline(slice, now);
      case 'guest-left':
        return { ...NO_DEADLINE, dangerous: false, bypassed: false, dangerousRevoked: false };
      case 'launched':
      case 'guest-launched':
        return { ...slice, bypassed: event.bypassesPermissions };
      case 'bypass-reported':
        return { ...slice, bypassed: true };
      default:
        return slice;
    }
  },
  describe(slice, now) {
    const dangerousUntil = timeLeftMs(slice, now) > 0 ? slice.dangerousUntil : null;
    const stillBypasses = slice.bypassed && !slice.dangerousRevoked;
    return { dangerous: slice.dangerous || dangerousUntil !== null || stillBypasses, dangerousUntil };
  },
};
