import type { Keystroke } from '../../panes/input/keys';
import type { Size } from '../../protocol/program';
import { BORDER_INSET, type Panel } from '../chrome/chrome';
import type { Hint, Line } from '../chrome/spans';
import type { Role } from '../chrome/theme';

export interface DialogContent {
  title: string;
  lines: Line[];
  role?: Role;
  /** Counted from the first line's start. */
  cursor?: { x: number; y: number };
}

/** A box over the panes that takes all input until it closes. */
export interface Dialog {
  /** For the bottom line. */
  readonly name: string;
  /** The widest that its text should be. */
  readonly maxCols: number;
  /** It stays in sight behind the dialogs that open over it. */
  readonly fillsScreen?: boolean;
  /** What it has asked the host for. Closing the dialog by key cancels that. */
  readonly submission?: { readonly running: boolean; cancel(): void; forgetFailure?(): void };
  hints(): Hint[];
  /** `room` is the most that its lines may take. */
  content(room: Size): DialogContent;
  /** Escape and Ctrl+C close a dialog without reaching it. */
  key(key: Keystroke): void;
  /**
   * For a dialog in which one letter decides something. Each letter but the `harmless` ones then reaches `key` only
   * between two pauses in typing, and only if the `subject` is still the same.
   */
  proseGuard?(): { subject: unknown; harmless: readonly string[] } | null;
  /** True if it had something smaller than itself for that key to end, such as a selection. */
  escape?(): boolean;
  paste?(text: string): void;
  scroll?(lines: number): void;
  click?(line: number, column: number): void;
  drag?(line: number, column: number): void;
  /** The session has changed. */
  follow?(): void;
  closed?(): void;
}

/** The dialog in the middle of `screen`. */
export function dialogPanel(dialog: Dialog, screen: Size): Panel & Pick<DialogContent, 'cursor'> {
  const cols = Math.min(screen.cols, dialog.maxCols + 2 * BORDER_INSET.x);
  const room = { cols: Math.max(1, cols - 2 * BORDER_INSET.x), rows: Math.max(1, screen.rows - 2 * BORDER_INSET.y) };
  const { title, lines, role = 'accent', cursor } = dialog.content(room);
  const rows = Math.min(screen.rows, lines.length + 2 * BORDER_INSET.y);
  const x = Math.floor((screen.cols - cols) / 2);
  const y = Math.floor((screen.rows - rows) / 2);
  const inside = cursor && { x: x + BORDER_INSET.x + cursor.x, y: y + BORDER_INSET.y + cursor.y };
  return { rect: { x, y, cols, rows }, lines, border: { title, role }, cursor: inside };
}

/** A window on more lines than fit. */
export class Scroller {
  top = 0;
  private height = 1;

  window<Item>(items: Item[], height: number): Item[] {
    this.height = Math.max(1, height);
    this.top = Math.max(0, Math.min(this.top, items.length - this.height));
    return items.slice(this.top, this.top + this.height);
  }

  /** As `window`, moved as little as it takes to hold that item. */
  around<Item>(items: Item[], index: number, height: number): Item[] {
    this.top = Math.min(Math.max(this.top, index + 1 - height), index);
    return this.window(items, height);
  }

  /** False if it is no key for paging. */
  page(key: string): boolean {
    const pages = {
      Space: 1,
      PageDown: 1,
      'C-f': 1,
      'C-d': 0.5,
      b: -1,
      PageUp: -1,
      'C-b': -1,
      'C-u': -0.5,
      g: -Infinity,
      Home: -Infinity,
      G: Infinity,
      End: Infinity,
    }[key];
    if (pages !== undefined)
      this.top = Math.min(Math.max(0, this.top + Math.round(pages * this.height)), Number.MAX_SAFE_INTEGER);
    return pages !== undefined;
  }
}
