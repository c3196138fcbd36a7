import type { Part } from './events';

// Long enough to read a sentence. An error is longer, and names a way out.
const MESSAGE_MS = 4000;
const ERROR_MS = 10_000;

interface Message {
  readonly text: string;
  readonly isError: boolean;
}

export function shownForMs({ isError }: Message): number {
  return isError ? ERROR_MS : MESSAGE_MS;
}

/** What the bottom line says. The leader takes it away, to make room for the keys that can follow. */
export const message: Part<Message | null> = {
  initial: null,
  on(shown, event) {
    if (event.type === 'message-shown') return { text: event.text, isError: event.isError };
    if (event.type === 'message-cleared' || event.type === 'leader-pressed') return null;
    return shown;
  },
};
