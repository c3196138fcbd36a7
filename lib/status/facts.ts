import type { Request } from './types';

/** What a program says of itself in a status report. Being blocked is part of a turn, so it counts as `working`. */
export type Reported = 'idle' | 'working' | 'done' | 'error';

export type Occurrence =
  | { type: 'heard' }
  | { type: 'ready' }
  /** The input box cannot take a prompt, as when a report says that a dialog is over it. Or it can again. */
  | { type: 'input-covered'; covered: boolean }
  /** A prompt was sent. */
  | { type: 'turn-expected'; prompt?: string }
  /** A prompt waits for the end of this turn. */
  | { type: 'prompt-queued'; prompt?: string }
  /** The prompt that was sent or queued has led to no turn of its own. */
  | { type: 'expectation-lapsed' }
  | { type: 'turn-started'; prompt?: string }
  | { type: 'message'; text: string }
  | { type: 'turn-ended' }
  | { type: 'turn-failed'; error: string | null }
  | { type: 'turn-interrupted' }
  /** nsq has interrupted it. It may have gone straight on to a prompt in its own queue, with no rest between. */
  | { type: 'interrupt-confirmed' }
  /** The user has turned down the plan that the turn ended with. */
  | { type: 'turn-dismissed' }
  | { type: 'reported'; state: Reported; text: string | null }
  | { type: 'request-opened'; request: Request }
  /** A key that answers it was typed, and the CLI has yet to confirm that. */
  | { type: 'answer-presumed'; id: string }
  | { type: 'answer-unconfirmed'; id: string }
  | { type: 'request-closed'; id: string }
  /** How many subagents are at work. */
  | { type: 'background-changed'; tasks: number }
  | { type: 'conversation-changed'; conversation: string; transcript: string | null }
  /** The CLI has started on a new conversation, since it does not have the one that it was to resume. */
  | { type: 'conversation-lost' }
  /** The user has chosen another model in the CLI. */
  | { type: 'model-changed'; model: string }
  /** The CLI's own name for its mode of permissions, where its record does not keep that. */
  | { type: 'mode-changed'; mode: string }
  /** Where the CLI works. Null is the folder that it was started in. */
  | { type: 'folder-changed'; folder: string | null }
  | { type: 'bypass-changed'; bypassing: boolean }
  | { type: 'notice'; text: string | null }
  /** A program in a shell pane has begun to send reports, or has left. */
  | { type: 'guest-changed'; guest: string | null }
  | { type: 'exited'; code: number };

/** `at` is in milliseconds since the epoch. */
export type Fact = Occurrence & { at: number };
