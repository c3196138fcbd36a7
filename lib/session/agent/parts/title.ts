import * as z from 'zod/mini';
import { plainLine } from '../../../text/plain';
import { type Part, savedText, type SliceOf } from '../part';
import type { QueueEvent } from './queue';

// More than any row shows.
const TITLE_CHARS = 200;

const schema = z.object({
  /** What the CLI calls the conversation. */
  cliTitle: savedText,
  /** The start of its first prompt. */
  openingPrompt: savedText,
  /** The conversation that those two are of. */
  titledConversation: savedText,
});
type Title = SliceOf<typeof schema>;

const UNTITLED: Title = { cliTitle: null, openingPrompt: null, titledConversation: null };

function withPrompt(slice: Title, prompt: string | null): Title {
  const line = plainLine(prompt?.trim().slice(0, 2 * TITLE_CHARS) ?? '', TITLE_CHARS);
  // A line for a shell and a CLI's own note to its model describe no task.
  return slice.openingPrompt !== null || /^($|[!<])/.test(line) ? slice : { ...slice, openingPrompt: line };
}

/** What the conversation is about, which tells one agent from another. */
export const title: Part<Title, { type: 'titled'; title: string } | QueueEvent> = {
  schema,
  on(slice, event) {
    switch (event.type) {
      case 'titled':
        return { ...slice, cliTitle: plainLine(event.title, TITLE_CHARS) };
      case 'first-prompt-given':
        return withPrompt(slice, event.prompt);
      case 'turn-began':
      case 'turn-changed':
        return withPrompt(slice, event.turn.prompt);
      case 'conversation-reported': {
        if (event.conversation === slice.titledConversation) return slice;
        return { ...(slice.titledConversation === null ? slice : UNTITLED), titledConversation: event.conversation };
      }
      case 'conversation-lost':
      case 'guest-typed':
      case 'guest-left':
        return UNTITLED;
      default:
        return slice;
    }
  },
  describe: ({ cliTitle, openingPrompt }) => ({ title: cliTitle ?? openingPrompt }),
};
