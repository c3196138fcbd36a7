import * as z from 'zod/mini';
import { type Part, savedList, savedText, type SliceOf, startOf } from '../part';

const EARLIER_CONVERSATIONS_KEPT = 50;

const schema = z.object({
  /** The one that the next launch resumes. */
  conversation: savedText,
  /** Kept so that they can still be resumed by hand. */
  earlierConversations: savedList,
  /** Where the CLI keeps its record of the conversation. */
  transcript: savedText,
  /** Where the CLI last said that it works. Null while that is the agent's own folder. */
  folder: savedText,
  /** The mode of permissions that the CLI last said it was in, for one whose record does not keep that. */
  mode: savedText,
  /** While a turn runs, the message of the last one stands. */
  lastMessage: savedText,
});
type Conversation = SliceOf<typeof schema>;

function leave(slice: Conversation): Conversation {
  const { conversation } = slice;
  if (conversation === null) return slice;
  const others = slice.earlierConversations.filter((id) => id !== conversation);
  const earlierConversations = [...others, conversation].slice(-EARLIER_CONVERSATIONS_KEPT);
  return { ...slice, conversation: null, transcript: null, earlierConversations };
}

/** The CLI's own conversation, and the last thing that it said. */
export const conversation: Part<Conversation> = {
  schema,
  on(slice, event) {
    switch (event.type) {
      case 'conversation-reported': {
        const current = event.conversation === slice.conversation ? slice : leave(slice);
        return { ...current, conversation: event.conversation, transcript: event.transcript ?? current.transcript };
      }
      case 'conversation-lost':
        return { ...leave(slice), folder: null };
      case 'guest-typed':
        return { ...leave(slice), folder: null, mode: null, lastMessage: null };
      case 'mode-reported':
        return event.mode === slice.mode ? slice : { ...slice, mode: event.mode };
      case 'folder-reported':
        return event.folder === slice.folder ? slice : { ...slice, folder: event.folder };
      case 'message-reported':
        return { ...slice, lastMessage: event.text };
      case 'turn-ended':
        return event.turn.outcome === 'finished' ? { ...slice, lastMessage: event.turn.message } : slice;
      default:
        return slice;
    }
  },
  describe: (slice) => ({ conversation: slice.conversation, lastMessage: startOf(slice.lastMessage) }),
};
