import * as z from 'zod/mini';
import type { AgentInfo } from '../../../protocol/agent-info';
import { type Part, savedList, savedText, type SliceOf } from '../part';

const WRITTEN_FILES_KEPT = 500;

const worktree = z.looseObject({
  path: z.string(),
  branch: z.string(),
  /** The checkout that it was made from. */
  checkout: z.string(),
  /** The branch that `merge` goes into. Null if the checkout was on none. */
  target: savedText,
  baseCommit: z.string(),
  /** Files that nsq copied in, which are not the agent's work. */
  copied: savedList,
});

const schema = z.object({
  worktree: z._default(z.nullable(worktree), null),
  /** What its tools have written in a folder that it shares, for collisions. */
  written: savedList,
});

/** What git last said of the agent's folder. */
type GitFacts = Pick<AgentInfo, 'repository' | 'branch' | 'changes' | 'landing'>;

type Checkout = SliceOf<typeof schema, { git: GitFacts | null; collisions: AgentInfo['collisions'] }>;

type CheckoutEvent =
  | { type: 'files-written'; files: string[] }
  /** They have been committed or put back, so a later change to them is somebody else's. */
  | { type: 'files-settled'; files: string[] }
  /** Null outside a repository. */
  | { type: 'git-looked'; git: GitFacts | null }
  | { type: 'collisions-found'; collisions: AgentInfo['collisions'] };

/** The agent's place in git: its worktree, what it has changed, and whom that collides with. */
export const checkout: Part<Checkout, CheckoutEvent> = {
  schema,
  unsaved: { git: null, collisions: [] },
  handedOver: ['git', 'collisions'],
  on(slice, event) {
    switch (event.type) {
      case 'files-written':
        // In a worktree every change is the agent's.
        if (slice.worktree) return slice;
        return { ...slice, written: [...new Set([...slice.written, ...event.files])].slice(-WRITTEN_FILES_KEPT) };
      case 'files-settled':
        return { ...slice, written: slice.written.filter((file) => !event.files.includes(file)) };
      case 'git-looked':
        return { ...slice, git: event.git };
      case 'collisions-found':
        return { ...slice, collisions: event.collisions };
      default:
        return slice;
    }
  },
  describe: (slice) => ({
    repository: slice.worktree?.checkout ?? null,
    branch: slice.worktree?.branch ?? null,
    worktree: slice.worktree?.path ?? null,
    changes: null,
    landing: null,
    ...slice.git,
    collisions: [...slice.collisions],
  }),
};
