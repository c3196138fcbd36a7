import type { Keystroke } from '../../panes/input/keys';
import type { Mouse } from '../../panes/input/mouse';

export type InputEvent =
  | { type: 'key'; key: Keystroke }
  | { type: 'paste'; text: string }
  | { type: 'oversized-paste' }
  | { type: 'mouse'; mouse: Mouse }
  | { type: 'focus'; focused: boolean }
  /** The terminal's own word, without its ESC and its terminator: `[?62c`, `]11;rgb:…`. */
  | { type: 'reply'; text: string };
