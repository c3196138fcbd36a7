import type { Part, SessionChanged } from './events';

export interface Focus {
  /** The agent that is typed to, which is also the one selected in the sidebar. */
  readonly id: string | null;
  /** Where keys go. `leader` lasts for one key. */
  readonly mode: 'pane' | 'leader' | 'sidebar';
  /** The pane last entered, and the one before it. Passing over an agent in the sidebar does not enter it. */
  readonly entered: string | null;
  readonly previous: string | null;
  /** The pane that the active tab opened on, when the session last changed. */
  readonly entrance: string | null;
  /** While the host has not yet shown what this terminal asked for, the layout is no guide to the focus. */
  readonly pendingShows: number;
  /** False once the terminal reports that its window has lost the focus. */
  readonly terminalFocused: boolean;
}

function staysPut({ id, entrance, pendingShows }: Focus, session: SessionChanged): boolean {
  if (id === null || !session.panes.includes(id)) return false;
  // A read-only terminal may look around, and goes along when the others move.
  if (session.readOnly) return session.entrance === entrance;
  return pendingShows > 0 || session.visible.includes(id);
}

/** A pane that is gone, or out of sight, gives up the focus. */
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
    pendingShows: 0,
    terminalFocused: true,
  },
  on(slice, event) {
    switch (event.type) {
      case 'session-changed':
        return followSession(slice, event);
      case 'agent-selected':
        return { ...slice, id: event.id };
      case 'show-called':
        return { ...slice, pendingShows: slice.pendingShows + 1 };
      case 'show-answered':
        return { ...slice, pendingShows: slice.pendingShows - 1 };
      case 'pane-entered':
        return enterPane(slice);
      case 'leader-pressed':
        return slice.mode === 'leader' ? enterPane(slice) : { ...enterPane(slice), mode: 'leader' };
      case 'action-key-pressed':
        return slice.mode === 'leader' ? { ...slice, mode: 'pane' } : slice;
      case 'sidebar-entered':
        return { ...slice, mode: 'sidebar' };
      case 'terminal-focus-changed':
        return { ...slice, terminalFocused: event.focused };
      default:
        return slice;
    }
  },
};
