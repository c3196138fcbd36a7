import * as z from 'zod/mini';
import { type Part, savedText, type SliceOf } from '../part';

// More than the subject of a commit takes.
const TASK_CHARS = 200;

const schema = z.object({
  /** The start of the first prompt since its work was last merged. Later prompts mostly correct that work. */
  task: savedText,
  /** The same since its work was last committed. */
  uncommittedTask: savedText,
});

/** What the agent was asked to do, from which its commits take their subjects. */
export const task: Part<SliceOf<typeof schema>, { type: 'work-committed' | 'work-merged' }> = {
  schema,
  on(slice, event) {
    switch (event.type) {
      case 'turn-began':
      case 'turn-changed': {
        const line = event.turn.prompt?.trim().split('\n')[0]?.slice(0, TASK_CHARS);
        // A slash command, a line for a shell and a CLI's own note to its model describe no work.
        if (!line || /^[/!<]/.test(line) || slice.uncommittedTask !== null) return slice;
        return { task: slice.task ?? line, uncommittedTask: line };
      }
      case 'work-committed':
        return { ...slice, uncommittedTask: null };
      case 'work-merged':
        return { task: null, uncommittedTask: null };
      default:
        return slice;
    }
  },
  describe: () => ({}),
};
