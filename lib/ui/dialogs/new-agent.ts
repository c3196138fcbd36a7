import type { Keystroke } from '../../panes/input/keys';
import type { Size } from '../../protocol/program';
import type { CallOptions, Result } from '../../session/calls/types';
import { around } from '../actions/handler';
import { clip, type Hint, type Line, line, type Span, spansWidth } from '../chrome/spans';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { ConversationPicker } from './conversation-picker';
import type { Dialog, DialogContent } from './dialog';
import { completeFolder } from './folders';
import { type FieldRow, NewAgentForm, type Row, type TickRow } from './new-agent-form';
import { EDITOR_HINTS } from './prompt-editor';
import { Submission } from './submission';

const LABEL_COLS = 11;
const MAX_PROMPT_ROWS = 12;
const TICK_HELP: Record<TickRow, string> = {
  Worktree: 'its own branch and folder',
  Dangerous: 'grant every permission unasked',
  'Plan mode': 'plan before changing anything',
};
/** What holds while a field is empty. */
const PLACEHOLDERS: Partial<Record<FieldRow, string>> = { Base: 'the current branch', Model: "the CLI's own choice" };

const isTick = (row: Row): row is TickRow => row in TICK_HELP;

interface Value {
  lines: Span[][];
  cursor: { x: number; y: number };
}

export class NewAgent implements Dialog {
  readonly name = 'new agent';
  readonly maxCols = 72;
  readonly submission: Submission;
  private readonly kinds: { kind: string; title: string; installed: boolean }[];
  private readonly form: NewAgentForm;
  private row: Row = 'CLI';
  /** The row of each line, as last drawn. */
  private drawnRows: Row[] = [];
  private folderChoices: string[] = [];
  /** Tab completes a folder that was just typed in, and otherwise moves on. */
  private folderEdited = false;

  constructor(
    private readonly workspace: Workspace,
    clis: Result<'clis'>,
  ) {
    this.kinds = [
      ...clis,
      { kind: 'shell', title: 'Shell', installed: true },
      { kind: 'command', title: 'Command', installed: true },
    ];
    this.form = new NewAgentForm(workspace, clis, this.kinds.find(({ installed }) => installed)!.kind);
    this.submission = new Submission(workspace, this);
  }

  hints(): Hint[] {
    const byRow: Partial<Record<Row, Hint[]>> = {
      CLI: [['← →', 'choose']],
      Folder: [['Tab', 'complete']],
      Prompt: EDITOR_HINTS,
      Resume: [
        ['Space', 'choose'],
        [this.form.conversation ? 'Backspace' : '', 'none'],
      ],
    };
    const own: Hint[] = isTick(this.row) ? [['Space', 'tick']] : (byRow[this.row] ?? []);
    return [['Enter', this.opensPicker ? 'choose' : 'start'], ...own, ['↑ ↓', 'field'], ['Esc', 'cancel']];
  }

  content(room: Size): DialogContent {
    const { rows } = this.form;
    const notes = [...this.notes(room.cols), ...this.submission.lines(room.cols)];
    const below = notes.length > 0 ? [line(), ...notes] : [];
    const promptRows = Math.max(1, Math.min(MAX_PROMPT_ROWS, room.rows - below.length - rows.length + 1));
    const lines: Line[] = [];
    let cursor: Value['cursor'] | undefined;
    this.drawnRows = [];
    for (const row of rows) {
      const value = this.valueOf(row, { cols: Math.max(1, room.cols - LABEL_COLS), rows: promptRows });
      if (row === this.row) cursor = { x: LABEL_COLS + value.cursor.x, y: lines.length + value.cursor.y };
      value.lines.forEach((spans, index) => {
        lines.push(line([(index === 0 ? row : '').padEnd(LABEL_COLS), row === this.row ? 'key' : 'muted'], ...spans));
        this.drawnRows.push(row);
      });
    }
    return { title: 'New agent', lines: [...lines, ...below], cursor };
  }

  key(key: Keystroke): void {
    const name = hotkey(key);
    const step = { Tab: 1, Down: 1, 'S-Tab': -1, Up: -1 }[name];
    if (name === 'Enter' && !this.opensPicker) this.submission.start((options) => this.start(options));
    else if (name === 'Tab' && this.row === 'Folder' && this.folderEdited) this.workspace.holdInputFor(this.complete());
    else if (this.row === 'Prompt' && this.form.prompt.key(key)) return;
    else if (step) this.goTo(around(this.form.rows, this.row, step));
    else this.editRow(key, name);
  }

  paste(text: string): void {
    if (this.row === 'Prompt') return this.form.prompt.paste(text);
    if (this.row in this.form.fields) this.form.fields[this.row as FieldRow].paste(text);
    this.folderEdited = true;
  }

  click(lineIndex: number): void {
    this.goTo(this.drawnRows[lineIndex]);
  }

  /** Enter on that row with nothing chosen would start a new conversation, which is not what it looks like. */
  private get opensPicker(): boolean {
    return this.row === 'Resume' && this.form.conversation === null;
  }

  private goTo(row: Row | undefined): void {
    this.row = row ?? this.row;
    this.folderChoices = [];
    this.folderEdited = false;
  }

  private editRow(key: Keystroke, name: string): void {
    const { row, form, workspace } = this;
    if (row === 'CLI') {
      const kinds = this.kinds.map(({ kind }) => kind);
      form.kind = around(kinds, form.kind, { Left: -1, h: -1, Right: 1, l: 1, Space: 1 }[name] ?? 0)!;
    } else if (isTick(row)) {
      if (name === 'Space') form.ticks[row] = !form.ticks[row];
    } else if (row === 'Resume') {
      if (name === 'BSpace' || name === 'Delete') form.conversation = null;
      if (name === 'Space' || name === 'Enter')
        workspace.open(new ConversationPicker(workspace, form.folder, (chosen) => (form.conversation = chosen)));
    } else if (row !== 'Prompt') {
      this.folderEdited = form.fields[row].key(key);
    }
  }

  private valueOf(row: Row, room: Size): Value {
    const { form } = this;
    const oneLine = (spans: Span[], x: number): Value => ({ lines: [clip(spans, room.cols)], cursor: { x, y: 0 } });
    if (row === 'CLI') return oneLine(...this.kindSpans(room.cols));
    if (row === 'Resume')
      return oneLine([form.conversation ? [form.conversation.title, 'accent'] : ['a new conversation', 'muted']], 0);
    if (row === 'Prompt') {
      const { rows, cursor } = form.prompt.view(room, 1);
      return { lines: rows.map((text) => [[text, 'field']]), cursor };
    }
    if (isTick(row)) {
      const role = form.ticks[row] && row === 'Dangerous' ? 'danger' : 'plain';
      return oneLine(
        [
          [form.ticks[row] ? '[x] ' : '[ ] ', role],
          [TICK_HELP[row], 'muted'],
        ],
        1,
      );
    }
    const { text, cursor } = form.fields[row].view(room.cols);
    const placeholder = row !== this.row && form.fields[row].text === '' && PLACEHOLDERS[row];
    return oneLine([placeholder ? [placeholder, 'muted'] : [text, 'field']], cursor);
  }

  /** All of them, or only the chosen one where they do not fit. With the cursor's column. */
  private kindSpans(width: number): [Span[], number] {
    const chosen = this.kinds.findIndex(({ kind }) => kind === this.form.kind);
    const all = this.kinds.map(({ title, installed }, index): Span => {
      const role = installed ? 'plain' : 'border';
      return [` ${title} `, index === chosen ? 'badge' : role];
    });
    if (spansWidth(all) <= width) return [all, spansWidth(all.slice(0, chosen)) + 1];
    return [[['← ', 'key'], all[chosen]!, [' →', 'key']], 3];
  }

  private notes(width: number): Line[] {
    const missing = this.kinds.filter((each) => !each.installed).map((each) => each.title);
    if (this.folderChoices.length > 0)
      return [line(...clip([[this.folderChoices.slice(0, width).join('  '), 'accent']], width))];
    return missing.length > 0 ? [line([`Not on PATH: ${missing.join(', ')}`, 'muted'])] : [];
  }

  private async complete(): Promise<void> {
    const field = this.form.fields.Folder;
    const typed = field.text;
    const { text, choices } = await completeFolder(typed, this.workspace.options.caller);
    if (field.text !== typed) return;
    field.text = text;
    this.folderChoices = choices;
    this.folderEdited = false;
    this.workspace.redraw();
  }

  private async start(options: CallOptions): Promise<void> {
    const order = this.form.order();
    const agent = await this.workspace.calls.make('run', order, options);
    if (order.prompt !== undefined) this.form.prompt.wasSent();
    if (order.resume !== undefined && agent.conversation !== order.resume)
      this.workspace.say(`That conversation could not be resumed, so ${agent.name} has begun a new one.`, true);
    if (this.workspace.isOpen(this)) this.workspace.enter(agent.id);
  }
}
