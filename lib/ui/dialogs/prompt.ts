import type { Keystroke } from '../../panes/input/keys';
import type { CallOptions } from '../../session/calls/types';
import type { Size } from '../../protocol/program';
import { type Hint, line, paragraph } from '../chrome/spans';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import type { Dialog, DialogContent } from './dialog';
import { Submission } from './submission';
import { TextField } from './text-field';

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
  readonly submission: Submission;
  private readonly field: TextField;

  constructor(
    workspace: Workspace,
    private readonly question: TextQuestion,
    private readonly submit: (text: string, options: CallOptions) => Promise<unknown> | void,
  ) {
    this.field = new TextField(question.initial, question.multiline);
    this.submission = new Submission(workspace, this);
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
    if (hotkey(key) === 'Enter') this.submission.start((options) => this.submit(this.field.text, options));
    else this.field.key(key);
  }

  paste(text: string): void {
    this.field.paste(text);
  }
}
