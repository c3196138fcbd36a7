import type { Dialog } from '../dialogs/dialog';
import type { Part } from './events';

/** The open dialogs. The last one is on top, and takes the keys. */
export const dialogs: Part<readonly Dialog[]> = {
  initial: [],
  on(stack, event) {
    if (event.type === 'dialog-opened') return [...stack, event.dialog];
    if (event.type === 'dialog-closed') return stack.filter((dialog) => dialog !== event.dialog);
    return stack;
  },
};
