import * as z from 'zod/mini';
import type { Part, SliceOf } from '../part';

const resultSchema = z.object({
  command: z.string(),
  /** Null if it took too long. */
  exitCode: z.nullable(z.int()),
  /** The end of what it printed. */
  output: z.string(),
  /** The branch that a merge tried the work on. */
  mergedWith: z.nullable(z.string()),
  /** The tree of the agent's files that it holds for. Null once they have changed. */
  files: z.nullable(z.string()),
});

export type CheckResult = z.infer<typeof resultSchema>;

const schema = z.object({ lastCheck: z._default(z.nullable(resultSchema), null) });

interface Unsaved {
  checksRunning: number;
  /** This host has seen the files of the result. They can change while no host is up. */
  filesSeen: boolean;
}

type Check = SliceOf<typeof schema, Unsaved>;

type CheckEvent =
  | { type: 'check-began' }
  /** There is no result if it was cancelled, or could not run. */
  | { type: 'check-ended'; result: CheckResult | null }
  /** The files are still that tree, or are no longer. */
  | { type: 'check-confirmed' | 'check-outdated'; files: string };

/** The last result of the project's check, which shows until the agent's files change. */
export const check: Part<Check, CheckEvent> = {
  schema,
  unsaved: { checksRunning: 0, filesSeen: false },
  on(slice, event) {
    const { lastCheck, checksRunning } = slice;
    switch (event.type) {
      case 'check-began':
        return { ...slice, checksRunning: checksRunning + 1 };
      case 'check-ended':
        if (!event.result) return { ...slice, checksRunning: checksRunning - 1 };
        return { lastCheck: event.result, checksRunning: checksRunning - 1, filesSeen: true };
      case 'check-confirmed':
        return lastCheck?.files === event.files && !slice.filesSeen ? { ...slice, filesSeen: true } : slice;
      case 'check-outdated':
        return lastCheck?.files === event.files ? { ...slice, lastCheck: { ...lastCheck, files: null } } : slice;
      default:
        return slice;
    }
  },
  describe({ lastCheck, checksRunning, filesSeen }) {
    if (checksRunning > 0) return { check: { state: 'running', exitCode: null, mergedWith: null } };
    if (!lastCheck?.files || !filesSeen) return { check: null };
    const { exitCode, mergedWith } = lastCheck;
    return { check: { state: exitCode === 0 ? 'passed' : 'failed', exitCode, mergedWith } };
  },
};
