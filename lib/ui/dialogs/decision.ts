import type { Keystroke } from '../../panes/input/keys';
import type { Size } from '../../protocol/program';
import type { CallOptions } from '../../session/calls/types';
import { type Hint, type Line, line, type Span } from '../chrome/spans';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { type Dialog, type DialogContent, Scroller } from './dialog';
import { Submission } from './submission';
import type { TextField } from './text-field';

const LABEL_COLS = 9;

/** An agent, or a worktree that is left over. */
export interface Subject {
  id: string;
  name: string;
}

interface Tick {
  /** The key that switches it. */
  readonly key: string;
  readonly label: string;
  on: boolean;
}

interface LabelledField {
  readonly label: string;
  readonly field: TextField;
  /** What holds while it is empty. */
  placeholder(): string;
}

interface Question {
  /** What `y` does, as a verb. */
  name: string;
  title: string;
  body(width: number): Line[];
  ticks?: Tick[];
  fields?: LabelledField[];
  /** A tick has been switched, or a field left. */
  onChange?(): void;
  /** False while the body does not show what `y` would do. */
  isReady?(): boolean;
  /** `y` does nothing unless the end of the body is on screen. */
  mustBeRead?: boolean;
  submit(options: CallOptions): Promise<unknown>;
  onClose?(): void;
}

/** A question with options, whose answer is no unless the user presses `y`. It stays open until the work is done. */
export class Decision implements Dialog {
  readonly name: string;
  readonly maxCols = 72;
  readonly submission: Submission;
  private readonly ticks: Tick[];
  private readonly fields: LabelledField[];
  private readonly scroller = new Scroller();
  private editing: LabelledField | undefined;
  /** The line of the first field or tick, as last drawn. */
  private optionsTop = 0;
  private endIsShown = false;

  constructor(
    private readonly workspace: Workspace,
    private readonly question: Question,
  ) {
    this.name = question.name;
    this.ticks = question.ticks ?? [];
    this.fields = question.fields ?? [];
    this.submission = new Submission(workspace, this);
  }

  hints(): Hint[] {
    const cancel: Hint = ['Esc', 'cancel'];
    if (this.submission.running) return [['Enter', 'leave it running'], cancel];
    if (this.editing) return [['Enter', this.name], ['Tab', 'next'], cancel];
    return [
      [this.isReady ? 'y' : '', this.name],
      [this.fields.length > 0 ? 'Tab' : '', 'edit'],
      ['n', 'no'],
    ];
  }

  content(room: Size): DialogContent {
    const width = Math.max(1, room.cols - LABEL_COLS);
    const options = [...this.fields.map((each) => this.fieldLine(each, width)), ...this.ticks.map(tickLine)];
    const foot = options.length > 0 ? [line(), ...options, line()] : [line()];
    const outcome = this.submission.lines(room.cols);
    // A failure takes the body's place, so that it is seen at any height.
    const all = outcome.length > 0 ? outcome : this.question.body(room.cols);
    const body = this.scroller.window(all, room.rows - foot.length - 1);
    this.optionsTop = body.length + 1;
    this.endIsShown = this.scroller.top + body.length >= all.length && (this.question.isReady?.() ?? true);
    const { editing } = this;
    return {
      title: this.question.title,
      role: 'attention',
      lines: [...body, ...foot, this.choicesLine(all.length - this.scroller.top - body.length)],
      cursor: editing && {
        x: LABEL_COLS + editing.field.view(width).cursor,
        y: this.optionsTop + this.fields.indexOf(editing),
      },
    };
  }

  key(key: Keystroke): void {
    const name = hotkey(key);
    // A hook can take minutes, and other agents may need the user meanwhile. The bottom line then gives the result.
    if (this.submission.running) return name === 'Enter' ? this.workspace.close(this) : undefined;
    const { editing } = this;
    const step = { Tab: 1, Down: 1, 'S-Tab': -1, Up: -1 }[name];
    if (step) return this.moveOn(step);
    if (editing && name !== 'Enter') return void editing.field.key(key);
    if (editing || name === 'y' || name === 'Y') return this.submit();
    if (['n', 'N', 'q', 'Enter'].includes(name)) return this.workspace.close(this);
    if (this.scroller.page(name)) return;
    const tick = this.ticks.find((each) => each.key === name);
    if (tick) this.toggle(tick);
    else this.workspace.takeForProse(key);
  }

  paste(text: string): void {
    this.editing?.field.paste(text);
  }

  scroll(lines: number): void {
    this.scroller.top += lines;
  }

  click(row: number): void {
    if (this.submission.running) return;
    const index = row - this.optionsTop;
    this.edit(this.fields[index]);
    this.toggle(this.ticks[index - this.fields.length]);
  }

  closed(): void {
    this.question.onClose?.();
  }

  private get isReady(): boolean {
    if (this.question.mustBeRead && !this.endIsShown) return false;
    return this.question.isReady?.() ?? true;
  }

  private moveOn(step: number): void {
    const stops = [undefined, ...this.fields];
    this.edit(stops.at((stops.indexOf(this.editing) + step) % stops.length));
  }

  private edit(field: LabelledField | undefined): void {
    if (this.editing) this.changed();
    this.editing = field;
  }

  private toggle(tick: Tick | undefined): void {
    if (!tick) return;
    tick.on = !tick.on;
    this.changed();
  }

  private changed(): void {
    this.submission.forgetFailure();
    this.question.onChange?.();
  }

  private submit(): void {
    this.edit(undefined);
    if (!this.isReady) return;
    this.scroller.top = 0;
    this.submission.start((options) => this.question.submit(options));
  }

  private fieldLine(labelled: LabelledField, width: number): Line {
    const { label, field } = labelled;
    const isEdited = labelled === this.editing;
    const value: Span = field.text || isEdited ? [field.view(width).text, 'field'] : [labelled.placeholder(), 'muted'];
    return line([label.padEnd(LABEL_COLS), isEdited ? 'key' : 'muted'], value);
  }

  private choicesLine(moreLines: number): Line {
    const choices: Hint[] = this.hints().filter(([key]) => key !== '');
    const spans = choices.flatMap(([key, does]): Span[] => [[key, 'key'], [` ${does}   `]]);
    return line(...spans, [moreLines > 0 && !this.editing ? `Space: ${moreLines} more lines` : '', 'urgent']);
  }
}

function tickLine({ key, label, on }: Tick): Line {
  return line([key, 'key'], [on ? ' [x] ' : ' [ ] '], [label]);
}
