import type { Losses } from '../protocol/agent-info';

export const EXIT = { done: 0, failed: 1, usage: 2, needsYou: 3, timedOut: 124 } as const;

const IS_REFUSAL = Symbol.for('nsq.refusal');

interface RefusalDetails {
  exitCode?: number;
  /** The name of the agent that it is about. */
  agent?: string;
  /** The branch that it is about. */
  branch?: string;
  /** The checkout that it is about. */
  folder?: string;
  /** What removing a worktree would lose. */
  losses?: Losses;
  /** Shown under the way out, such as the choices that there are. */
  lines?: string[];
}

/**
 * An error meant for the user, shown with no stack trace. The message is the cause, with the way out if that is the
 * same everywhere. A way out that is a command in a shell and a key in the workspace is added by each, from the code.
 */
export class Refusal extends Error {
  readonly [IS_REFUSAL] = true;

  /** Each bundle has its own copy of this class, and a refusal can come from another. */
  static override [Symbol.hasInstance](value: unknown): value is Refusal {
    return value instanceof Error && IS_REFUSAL in value;
  }

  constructor(
    readonly code: string,
    message: string,
    readonly details: RefusalDetails = {},
  ) {
    super(message);
  }

  get exitCode(): number {
    return this.details.exitCode ?? EXIT.failed;
  }
}

export function wrongUsage(message: string, code = 'wrong-usage'): Refusal {
  return new Refusal(code, message, { exitCode: EXIT.usage });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `ENOENT` of a system error. */
export function codeOf(error: unknown): string | undefined {
  if (error instanceof Refusal) return undefined;
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
