import type { PaneView } from '../../panes/pane-view';
import type { Part } from './events';

export interface Popup {
  readonly pane: PaneView;
  readonly title: string;
}

/** A program over everything else, such as a pager. There is one at most. */
export const popup: Part<Popup | null> = {
  initial: null,
  on(open, event) {
    if (event.type === 'popup-opened') return { pane: event.pane, title: event.title };
    if (event.type === 'popup-closed') return null;
    return open;
  },
};
