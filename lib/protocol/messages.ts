import * as z from 'zod/mini';
import type { Refusal } from '../errors/refusal';
import { wordForShell } from '../errors/shell-advice';
import type { SessionEvent } from './agent-info';

const caller = z.object({ env: z.record(z.string(), z.string()), cwd: z.string() });
const size = z.object({ cols: z.int(), rows: z.int() });
const tty = z.optional(z.object({ path: z.string(), id: z.string() }));
const opening = { protocol: z.int(), caller };

/** A connection opens with `call`, `events` or `attach`, and serves that one purpose. Clients import only the types. */
export const clientMessage = z.discriminatedUnion('type', [
  z.object({ type: z.literal('call'), ...opening, name: z.string(), args: z.record(z.string(), z.unknown()) }),
  z.object({ type: z.literal('events'), ...opening }),
  z.object({
    type: z.literal('attach'),
    ...opening,
    size,
    readOnly: z.boolean(),
    focus: z.nullable(z.string()),
    lastFocus: z.optional(z.nullable(z.string())),
    wasCovered: z.optional(z.boolean()),
    tty,
  }),
  z.object({ type: z.literal('resize'), size }),
  z.object({ type: z.literal('ping') }),
]);
export type ClientMessage = z.infer<typeof clientMessage>;

export type HostMessage =
  | Hello
  | { type: 'pong' }
  | { type: 'result'; result: unknown; warning: string | null }
  /** What a slow call has to show meanwhile. From protocol 2. */
  | { type: 'progress'; text: string }
  | { type: 'event'; event: SessionEvent }
  /** Nothing was done, since the host is shutting down. */
  | { type: 'closing' }
  /** Nothing was changed, and another host has taken over. Ask that one. */
  | { type: 'reloaded' }
  | Focused
  | Released
  | Refused;

/** The host speaks first. The optional fields are missing from a host that speaks only protocol 1. */
export interface Hello {
  type: 'hello';
  /** The oldest that it speaks. */
  protocol: number;
  newestProtocol?: number;
  version: string;
  build: string;
  pid: number;
  /** The calls that need the caller's environment. */
  environmentFor?: readonly string[];
  canReload?: boolean;
  /** It has the agents of the host before it, still running. */
  tookOver?: boolean;
}

/** Where a terminal's keys go now. Its client remembers that for the next host. */
export interface Focused {
  type: 'focused';
  agent: string | null;
  /** Something in front of that pane takes them, such as a dialog or copy mode. */
  isCovered?: boolean;
}

export interface Released {
  type: 'released';
  message: string;
}

export interface Refused {
  type: 'refused';
  /** The cause and the way out, worded for a shell. */
  message: string;
  exitCode: number;
  /** Missing from a host that speaks only protocol 1. */
  code?: string;
}

export function refusedMessage(refusal: Refusal): Refused {
  return { type: 'refused', message: wordForShell(refusal), exitCode: refusal.exitCode, code: refusal.code };
}
