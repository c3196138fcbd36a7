import * as z from 'zod/mini';
import type { AgentEvent } from './agent-info';

const caller = z.object({ env: z.record(z.string(), z.string()), cwd: z.string() });
const size = z.object({ cols: z.int(), rows: z.int() });
const tty = z.optional(z.object({ path: z.string(), id: z.string() }));
const opening = { protocol: z.int(), caller };

/** A connection opens with `call`, `events` or `attach`, and serves that one purpose. Clients import only the types. */
export const clientMessage = z.discriminatedUnion('type', [
  z.object({ type: z.literal('call'), ...opening, name: z.string(), args: z.record(z.string(), z.unknown()) }),
  z.object({ type: z.literal('events'), ...opening }),
  z.object({ type: z.literal('attach'), ...opening, size, readOnly: z.boolean(), focus: z.nullable(z.string()), tty }),
  z.object({ type: z.literal('resize'), size }),
  z.object({ type: z.literal('ping') }),
]);
export type ClientMessage = z.infer<typeof clientMessage>;

export type HostMessage =
  | { type: 'hello'; protocol: number; version: string; build: string; pid: number }
  | { type: 'pong' }
  | { type: 'result'; result: unknown; warning: string | null }
  | { type: 'event'; event: AgentEvent }
  /** Nothing was done, since the host is shutting down. */
  | { type: 'closing' }
  | Released
  | Refused;

export interface Released {
  type: 'released';
  message: string;
}

export interface Refused {
  type: 'refused';
  message: string;
  exitCode: number;
}
