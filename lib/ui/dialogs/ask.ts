import { messageOf } from '../../errors/refusal';
import type { Keystroke } from '../../panes/input/keys';
import type { Size } from '../../protocol/program';
import { type Hint, line, paragraph } from '../chrome/spans';
import { hotkey } from '../input/keymap';
import type { ViewState } from '../view-state';
import { type Dialog, type DialogContent, Scroller } from './dialog';
import { TextField } from './text-field';

/** A question whose answer is no, unless the user presses `y`. */
export class Confirm implements Dialog {
  readonly name = 'confirm';
  readonly maxCols = 60;
  private readonly scroller = new Scroller();

  constructor(
    private readonly state: ViewState,
    private readonly question: { title: string; text: string },
    private readonly onYes: () => void,
  ) {}

  hints(): Hint[] {
    return [
      ['y', 'yes'],
      ['n', 'no'],
    ];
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
    if (this.scroller.page(name) || !['y', 'Y', 'n', 'N', 'q', 'Enter'].includes(name)) return;
    this.state.close(this);
    if (name.toLowerCase() === 'y') this.onYes();
  }
}

/** Keeps a dialog open until what it asked for is done, so that a refusal costs the user none of their typing. */
export class Submission {
  private running = false;
  private error: string | null = null;

  constructor(private readonly state: ViewState) {}

  lines(width: number): DialogContent['lines'] {
    if (this.running) return [line(['Working…', 'muted'])];
    return this.error === null ? [] : paragraph(this.error, width, 'bad');
  }

  start(dialog: Dialog, run: () => Promise<unknown> | void): void {
    if (this.running) return;
    this.running = true;
    this.state.holdInputFor(
      (async () => {
        try {
          await run();
          this.state.close(dialog);
        } catch (error) {
          this.error = messageOf(error);
          if (!this.state.dialogs.includes(dialog)) this.state.complain(error);
        }
        this.running = false;
        this.state.redraw();
      })(),
    );
  }
}

interface TextQuestion {
  title: string;
  help?: string;
  initial?: string;
  multiline?: boolean;
}

/** Asks for one text. */
export class Prompt implements Dialog {
  readonly name = 'input';
  readonly maxCols = 72;
  private readonly field: TextField;
  private readonly submission: Submission;

  constructor(
    state: ViewState,
    private readonly question: TextQuestion,
    private readonly submit: (text: string) => Promise<unknown> | void,
  ) {
    this.field = new TextField(question.initial, question.multiline);
    this.submission = new Submission(state);
  }

  hints(): Hint[] {
    return [
      ['Enter', 'done'],
      [this.question.multiline ? 'Ctrl+J' : '', 'new line'],
      ['Esc', 'cancel'],
    ];
  }

  content(room: Size): DialogContent {
    const { text, cursor } = this.field.view(room.cols);
    const help = this.question.help ? paragraph(this.question.help, room.cols, 'muted') : [];
    return {
      title: this.question.title,
      lines: [line([text, 'field']), ...help, ...this.submission.lines(room.cols)],
      cursor: { x: cursor, y: 0 },
    };
  }

  key(key: Keystroke): void {
    if (hotkey(key) === 'Enter') this.submission.start(this, () => this.submit(this.field.text));
    else this.field.key(key);
  }

  paste(text: string): void {
    this.field.paste(text);
  }
}
