import type { Keystroke } from '../../panes/input/keys';
import type { Size } from '../../protocol/program';
import { type Hint, line, paragraph } from '../chrome/spans';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { type Dialog, type DialogContent, Scroller } from './dialog';

/** A question whose answer is no, unless the user presses `y`. */
export class Confirm implements Dialog {
  readonly name = 'confirm';
  readonly maxCols = 60;
  private readonly scroller = new Scroller();

  constructor(
    private readonly workspace: Workspace,
    private readonly question: { title: string; text: string; grants?: boolean },
    private readonly onYes: () => void,
  ) {}

  hints(): Hint[] {
    return [
      ['y', 'yes'],
      ['n', 'no'],
    ];
  }

  /** One that `grants` permissions can be opened by a word such as "a", so its `y` must stand between two pauses. */
  proseGuard(): { subject: unknown; harmless: string[] } | null {
    return this.question.grants ? { subject: this, harmless: [...'nNqbgG', 'Space'] } : null;
  }

  content(room: Size): DialogContent {
    const all = paragraph(this.question.text, room.cols);
    const text = this.scroller.window(all, room.rows - 2);
    const more = all.length - this.scroller.top - text.length;
    const choices = line(
      ['y', 'key'],
      [' yes   '],
      ['N', 'key'],
      [' no'],
      [more > 0 ? `   Space: ${more} more lines` : '', 'urgent'],
    );
    return { title: this.question.title, role: 'attention', lines: [...text, line(), choices] };
  }

  key(key: Keystroke): void {
    const name = hotkey(key);
    if (this.scroller.page(name)) return;
    if (!['y', 'Y', 'n', 'N', 'q', 'Enter'].includes(name)) return this.workspace.takeForProse(key);
    this.workspace.close(this);
    if (name.toLowerCase() === 'y') this.onYes();
  }
}
