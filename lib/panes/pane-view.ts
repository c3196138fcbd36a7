import type { Listenable } from '../lifetime/signal';
import type { Emulator } from './emulator/emulator';
import type { Pane } from './pane';

type ScreenView = Readonly<
  Pick<Emulator, 'cols' | 'rows' | 'cursorX' | 'cursorY' | 'freeze' | 'rowStamp' | 'readRow'>
> & {
  readonly modes: Readonly<Emulator['modes']>;
};

/** A pane as a user has it: it can be read, typed to and pointed at, but not started, resized or closed. */
export interface PaneView extends Readonly<
  Pick<Pane, 'pid' | 'title' | 'revision' | 'midFrame' | 'text' | 'type' | 'press' | 'paste' | 'point' | 'setFocused'>
> {
  readonly screen: ScreenView;
  readonly changed: Listenable;
  readonly titled: Listenable<string>;
  readonly beginningFrame: Listenable;
}
