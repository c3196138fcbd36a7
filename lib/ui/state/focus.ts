import type { Part, SessionChanged } from './events';

export interface Focus {
  /** The agent that is typed to, which is also the one selected in the sidebar. */
  readonly id: string | null;
  /** Where keys go. `leader` lasts for one key, and `filter` is the field at the top of the sidebar. */
  readonly mode: 'pane' | 'leader' | 'sidebar' | 'filter';
  /** The pane last entered, and the one before it. Passing over an agent in the sidebar does not enter it. */
  readonly entered: string | null;
  readonly previous: string | null;
  /** The pane that the active tab opened on, when the session last changed. */
  readonly entrance: string | null;
  /** False once the terminal reports that its window has lost the focus. */
  readonly terminalFocused: boolean;
}

function staysPut({ id, entrance }: Focus, session: SessionChanged): boolean {
  if (id === null || !session.panes.includes(id)) return false;
  // A read-only terminal may look around, and goes along when the others move.
  if (session.readOnly) return session.entrance === entrance;
  return !session.isLastUsed || session.visible.includes(id);
}

/** A pane that is gone gives up the focus. So does one that a command has hidden, in the terminal last used. */
function followSession(slice: Focus, session: SessionChanged): Focus {
  const { entrance } = session;
  if (staysPut(slice, session)) return { ...slice, entrance };
  return { ...slice, entrance, id: entrance, entered: slice.mode === 'pane' ? entrance : slice.entered };
}

function enterPane(slice: Focus): Focus {
  const previous = slice.entered === slice.id ? slice.previous : slice.entered;
  return { ...slice, mode: 'pane', entered: slice.id, previous };
}

export const focus: Part<Focus> = {
  initial: {
    id: null,
    mode: 'pane',
    entered: null,
    previous: null,
    entrance: null,
    terminalFocused: true,
  },
  on(slice, event) {
    switch (event.type) {
      case 'session-changed':
        return followSession(slice, event);
      case 'agent-selected':
        return { ...slice, id: event.id };
      case 'pane-entered':
        return enterPane(slice);
      case 'leader-pressed':
        return slice.mode === 'leader' ? enterPane(slice) : { ...enterPane(slice), mode: 'leader' };
      case 'action-key-pressed':
        return slice.mode === 'leader' ? { ...slice, mode: 'pane' } : slice;
      case 'sidebar-entered':
        return { ...slice, mode: 'sidebar' };
      case 'filter-entered':
        return { ...slice, mode: 'filter' };
      case 'terminal-focus-changed':
        return { ...slice, terminalFocused: event.focused };
      default:
        return slice;
    }
  },
};
