import * as z from 'zod/mini';
import type { Moment } from '../../../lifetime/clock';
import type { PullRequest } from '../../../protocol/agent-info';
import type { Part, SliceOf } from '../part';

// Well within GitHub's rate limit, with any number of agents that one person can follow.
export const ASK_EVERY_MS = 60_000;

const saved = z.object({
  number: z.int(),
  url: z.string(),
  state: z.enum(['open', 'merged', 'closed']),
  checks: z.nullable(z.enum(['none', 'pending', 'passing', 'failing'])),
  /** When gh was last asked about it, in milliseconds since the epoch. */
  askedAt: z.nullable(z.number()),
});

const schema = z.object({ pullRequest: z._default(z.nullable(saved), null) });

type Slice = SliceOf<typeof schema>;

type PullRequestEvent =
  | { type: 'pull-request-found'; number: number; url: string }
  | { type: 'pull-request-asked' }
  /** `answer` is null if gh failed. */
  | { type: 'pull-request-answered'; url: string; answer: Pick<PullRequest, 'state' | 'checks'> | null }
  | { type: 'commits-pushed' };

/** How long until gh may be asked again. Null if there is nothing to ask about. */
export function nextAskInMs({ pullRequest }: Slice, now: Moment): number | null {
  if (pullRequest?.state !== 'open') return null;
  if (pullRequest.askedAt === null) return 0;
  // The clock may have been set back.
  return Math.min(Math.max(0, pullRequest.askedAt + ASK_EVERY_MS - now.wallMs), ASK_EVERY_MS);
}

/** The pull request of the agent's branch, and what was last heard of it. */
export const pullRequest: Part<Slice, PullRequestEvent> = {
  schema,
  on(slice, event, now) {
    const known = slice.pullRequest;
    if (event.type === 'pull-request-found') {
      const { number, url } = event;
      const kept = known?.url === url ? known : { number, url, checks: null, askedAt: null };
      return { pullRequest: { ...kept, state: 'open' } };
    }
    if (known?.state !== 'open') return slice;
    switch (event.type) {
      case 'pull-request-asked':
        return { pullRequest: { ...known, askedAt: now.wallMs } };
      case 'pull-request-answered':
        return event.url === known.url ? { pullRequest: { ...known, checks: null, ...event.answer } } : slice;
      case 'commits-pushed':
        // What passed or failed was an older commit.
        return known.checks === 'passing' || known.checks === 'failing'
          ? { pullRequest: { ...known, checks: 'pending' } }
          : slice;
      default:
        return slice;
    }
  },
  describe({ pullRequest: known }) {
    return { pullRequest: known && { number: known.number, url: known.url, state: known.state, checks: known.checks } };
  },
};
