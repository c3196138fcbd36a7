import type { PaneView } from '../../panes/pane-view';
import type { Part } from './events';

export interface Popup {
  readonly pane: PaneView;
  readonly title: string;
  /** The leader closes a pager. The others may hold unsaved work, so they get that key like any other. */
  readonly kind: 'pager' | 'editor' | 'command';
}

/** A program over everything else, such as a pager. There is one at most. */
export const popup: Part<Popup | null> = {
  initial: null,
  on(open, event) {
    if (event.type === 'popup-opened') return { pane: event.pane, title: event.title, kind: event.kind };
    if (event.type === 'popup-closed') return null;
    return open;
  },
};
