import type { Keystroke } from '../../panes/input/keys';
import type { Size } from '../../protocol/program';
import type { Hint, Line } from '../chrome/spans';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { type Dialog, type DialogContent, Scroller } from './dialog';

/** Lines to read. Any key that does not page closes it. */
export class Reference implements Dialog {
  readonly name = 'help';
  readonly maxCols = 72;
  private readonly scroller = new Scroller();
  private hasMore = false;

  constructor(
    private readonly workspace: Workspace,
    private readonly title: string,
    private readonly lines: Line[],
  ) {}

  hints(): Hint[] {
    return [
      [this.hasMore ? 'Space' : '', 'more'],
      ['Esc', 'close'],
    ];
  }

  content(room: Size): DialogContent {
    const lines = this.scroller.window(this.lines, room.rows);
    this.hasMore = this.scroller.top + lines.length < this.lines.length;
    return { title: this.title, lines };
  }

  key(key: Keystroke): void {
    if (!this.scroller.page(hotkey(key))) this.workspace.close(this);
  }

  scroll(lines: number): void {
    this.scroller.top += lines;
  }
}
