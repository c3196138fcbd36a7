import * as z from 'zod/mini';
import type { Moment } from '../../lifetime/clock';
import type { AgentInfo } from '../../protocol/agent-info';
import type { Turn } from '../../status/types';
import type { ProcessId } from '../../system/process-entry';

/** An agent CLI as it was typed in a shell pane. */
export interface Guest {
  readonly kind: string;
  /** A name to find on the shell's PATH, or a path. */
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  /** It was started through another program, so the shell cannot start it again as it was. */
  readonly wrapped: boolean;
  /** The variables that locate the CLI's home. Null is one that was not set. */
  readonly homeEnv: Readonly<Record<string, string | null>>;
}

/** What happens in every agent's life. Only the agent itself raises these, and any part may follow them. */
export type LifeEvent =
  /** A new host has read the record. `cutOff` says that the last host ended in the middle of a turn. */
  | { type: 'restored'; cutOff: boolean }
  /** A new host has read the record, and the agent is as the last one left it. Its jobs have ended with that host. */
  | { type: 'taken-over' }
  /** Any earlier launch is being ended for a new one. `asked` is false when nsq starts it by itself. */
  | { type: 'starting'; asked: boolean }
  | { type: 'launched'; process: ProcessId; bypassesPermissions: boolean }
  /** A CLI has been started with these account variables, each as a mark of its value. `account` is one mark for all. */
  | { type: 'account-seen'; marks: Readonly<Record<string, string>>; account: string }
  | { type: 'launch-failed'; reason: string }
  | { type: 'ended'; by: 'exit'; code: number }
  | { type: 'ended'; by: 'stop' | 'host' }
  /** Its process is being ended until it is needed. */
  | { type: 'fell-asleep'; hadFinished: boolean }
  /** A new guest, which owes nothing to the one before. */
  | { type: 'guest-typed'; guest: Guest }
  /** The guest that was typed, or the last one again, is starting. */
  | { type: 'guest-launched'; file: string; bypassesPermissions: boolean }
  /** The shell has its terminal back for good. `problem` says why, if the user did not end the guest. */
  | { type: 'guest-left'; problem: string | null }
  /** No process of the last launch is left. */
  | { type: 'processes-gone' }
  /** `turn-changed` brings a prompt or a message that came late. A turn ends again if its outcome is corrected. */
  | { type: 'turn-began' | 'turn-changed' | 'turn-ended'; turn: Turn }
  /** nsq has interrupted it. It may have gone straight on to a prompt in its own queue, with no rest between. */
  | { type: 'interrupt-confirmed' }
  | { type: 'message-reported'; text: string }
  | { type: 'failure-reported'; reason: string | null }
  | { type: 'model-reported'; model: string }
  | { type: 'mode-reported'; mode: string }
  | { type: 'folder-reported'; folder: string | null }
  | { type: 'conversation-reported'; conversation: string; transcript: string | null }
  /** The CLI could not find the conversation that it was asked to resume. */
  | { type: 'conversation-lost' }
  /** The CLI says that it skips permissions, whatever flags it was given. */
  | { type: 'bypass-reported' };

/**
 * One feature of an agent: its fields, every rule about them, and what it shows. It is pure, so its spec needs no
 * process. `OwnEvent` is what the rest of nsq may ask of it, through `Agent.apply`.
 */
export interface Part<Slice, OwnEvent = never> {
  /** The saved fields. Each has a default, so that a new one needs no migration. */
  readonly schema: z.ZodMiniObject;
  /** The first values of the fields that are not saved. */
  readonly unsaved?: Partial<Slice>;
  /** Those of them that a host which takes over gets. Never a time on `performance.now()`. */
  readonly handedOver?: readonly string[];
  /** Returns the same slice for an event that means nothing to it. */
  on(slice: Slice, event: LifeEvent | OwnEvent, now: Moment): Slice;
  describe(slice: Slice, now: Moment): Partial<AgentInfo>;
}

type DeepReadonly<T> = T extends object ? { readonly [Key in keyof T]: DeepReadonly<T[Key]> } : T;

/** The slice that a schema and some unsaved fields make. */
export type SliceOf<Schema extends z.ZodMiniType, Unsaved = unknown> = DeepReadonly<z.infer<Schema> & Unsaved>;

export const savedFlag = z._default(z.boolean(), false);
export const savedText = z._default(z.nullable(z.string()), null);
export const savedList = z._default(z.array(z.string()), []);

// Enough for the inbox to show, and small enough to go in every event.
const SHOWN_TEXT_CHARS = 2000;

export function startOf(text: string | null): string | null {
  return text !== null && text.length > SHOWN_TEXT_CHARS ? `${text.slice(0, SHOWN_TEXT_CHARS)}…` : text;
}
