import * as z from 'zod/mini';
import { type Comment, savedComment } from '../../../protocol/comments';
import type { Part, SliceOf } from '../part';

// The oldest marks go first, and those files are then shown again.
const SEEN_FILES_KEPT = 1000;

const schema = z.object({
  /** They stay until they are sent. */
  comments: z._default(z.array(savedComment), []),
  /** Each file that the user has marked as seen, with the version that they saw. */
  seenFiles: z._default(z.array(z.tuple([z.string(), z.string()])), []),
});

interface Review {
  readonly comments: readonly Comment[];
  readonly seenFiles: SliceOf<typeof schema>['seenFiles'];
}

type ReviewEvent =
  /** With an id, it replaces that comment. */
  | { type: 'commented'; comment: Omit<Comment, 'id'>; id: number | null }
  | { type: 'comments-dropped'; ids: readonly number[] }
  /** A version of null takes the mark off. */
  | { type: 'file-seen'; path: string; version: string | null };

/** What the user has noted while reading the agent's changes. */
export const review: Part<Review, ReviewEvent> = {
  schema,
  on(slice, event) {
    switch (event.type) {
      case 'commented': {
        const id = event.id ?? Math.max(0, ...slice.comments.map((comment) => comment.id)) + 1;
        const others = slice.comments.filter((comment) => comment.id !== id);
        return { ...slice, comments: [...others, { ...event.comment, id }] };
      }
      case 'comments-dropped':
        return { ...slice, comments: slice.comments.filter(({ id }) => !event.ids.includes(id)) };
      case 'file-seen': {
        const others = slice.seenFiles.filter(([path]) => path !== event.path);
        if (event.version === null) return { ...slice, seenFiles: others };
        return { ...slice, seenFiles: [...others, [event.path, event.version] as const].slice(-SEEN_FILES_KEPT) };
      }
      default:
        return slice;
    }
  },
  describe: () => ({}),
};
