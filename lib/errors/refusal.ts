export const EXIT = { done: 0, failed: 1, usage: 2, needsYou: 3, timedOut: 124 } as const;

/** An error meant for the user: its message names the cause and the way out, and is shown with no stack trace. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly exitCode: number = EXIT.failed,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `ENOENT` of a system error. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
