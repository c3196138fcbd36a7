import type { Keystroke } from '../../panes/input/keys';
import type { Kind } from '../../protocol/agent-info';
import type { CallOptions, Result } from '../../session/calls/types';
import type { Size } from '../../protocol/program';
import { clip, type Hint, type Line, line, type Span, spansWidth } from '../chrome/spans';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import type { Dialog, DialogContent } from './dialog';
import { completeFolder, withHome, withTilde } from './folders';
import { Submission } from './submission';
import { TextField } from './text-field';

const ROWS = ['CLI', 'Name', 'Folder', 'Prompt', 'Worktree', 'Dangerous'] as const;
type Row = (typeof ROWS)[number];
const LABEL_COLS = 11;
const BOX_HELP = { Worktree: 'its own branch and folder', Dangerous: 'grant every permission unasked' };

export class NewAgent implements Dialog {
  readonly name = 'new agent';
  readonly maxCols = 60;
  readonly submission: Submission;
  private readonly kinds: { kind: Kind; title: string; installed: boolean }[];
  private readonly fields: Partial<Record<Row, TextField>>;
  private readonly boxes = { Worktree: false, Dangerous: false };
  private chosen: number;
  private row: Row = 'CLI';
  private folderChoices: string[] = [];
  /** Tab completes a folder that was just typed in, and otherwise moves on. */
  private folderEdited = false;

  constructor(
    private readonly workspace: Workspace,
    clis: Result<'clis'>,
  ) {
    const { caller } = workspace.options;
    this.kinds = [...clis, { kind: 'shell', title: 'Shell', installed: true }];
    this.chosen = this.kinds.findIndex((each) => each.installed);
    // A second agent beside one in a worktree belongs in the repository, not in that worktree.
    const near = workspace.agent;
    const folder = (near?.worktree ? near.repository : near?.kind === 'shell' ? null : near?.cwd) ?? caller.cwd;
    this.fields = {
      Name: new TextField(),
      Folder: new TextField(withTilde(folder, caller)),
      Prompt: new TextField('', true),
    };
    this.submission = new Submission(workspace, this);
  }

  hints(): Hint[] {
    const own: Hint =
      this.row === 'CLI'
        ? ['← →', 'choose']
        : this.row === 'Folder'
          ? ['Tab', 'complete']
          : this.row in this.boxes
            ? ['Space', 'tick']
            : ['', ''];
    return [['Enter', 'start'], ['↑ ↓', 'field'], own, ['Esc', 'cancel']];
  }

  content(room: Size): DialogContent {
    const width = Math.max(1, room.cols - LABEL_COLS);
    const field = this.fields[this.row];
    const x = field
      ? field.view(width).cursor
      : this.row === 'CLI'
        ? spansWidth(this.kindSpans().slice(0, this.chosen)) + 1
        : 1;
    const lines = ROWS.map((row) =>
      line([row.padEnd(LABEL_COLS), row === this.row ? 'key' : 'muted'], ...this.valueSpans(row, width)),
    );
    const below = [...this.notes(room.cols), ...this.submission.lines(room.cols)];
    return {
      title: 'New agent',
      lines: below.length > 0 ? [...lines, line(), ...below] : lines,
      cursor: { x: LABEL_COLS + x, y: ROWS.indexOf(this.row) },
    };
  }

  key(key: Keystroke): void {
    const name = hotkey(key);
    const field = this.fields[this.row];
    if (name === 'Enter') this.submission.start((options) => this.start(options));
    else if (name === 'Tab' && this.row === 'Folder' && this.folderEdited) this.workspace.holdInputFor(this.complete());
    else if (name === 'Tab' || name === 'Down') this.click((ROWS.indexOf(this.row) + 1) % ROWS.length);
    else if (name === 'S-Tab' || name === 'Up') this.click((ROWS.indexOf(this.row) + ROWS.length - 1) % ROWS.length);
    else if (field) this.folderEdited = field.key(key);
    else if (this.row === 'CLI') this.choose({ Left: -1, h: -1, Right: 1, l: 1, Space: 1 }[name] ?? 0);
    else if (name === 'Space' && (this.row === 'Worktree' || this.row === 'Dangerous'))
      this.boxes[this.row] = !this.boxes[this.row];
  }

  paste(text: string): void {
    this.fields[this.row]?.paste(text);
    this.folderEdited = true;
  }

  click(row: number): void {
    this.row = ROWS[row] ?? this.row;
    this.folderChoices = [];
    this.folderEdited = false;
  }

  private choose(step: number): void {
    this.chosen = (this.chosen + step + this.kinds.length) % this.kinds.length;
  }

  private kindSpans(): Span[] {
    return this.kinds.map(({ title, installed }, index) => [
      ` ${title} `,
      index === this.chosen ? 'badge' : installed ? 'plain' : 'border',
    ]);
  }

  private valueSpans(row: Row, width: number): Span[] {
    if (row === 'CLI') return this.kindSpans();
    if (row !== 'Worktree' && row !== 'Dangerous') return [[this.fields[row]!.view(width).text, 'field']];
    const ticked = this.boxes[row];
    return [
      [ticked ? '[x] ' : '[ ] ', ticked && row === 'Dangerous' ? 'danger' : 'plain'],
      [BOX_HELP[row], 'muted'],
    ];
  }

  private notes(width: number): Line[] {
    const missing = this.kinds.filter((each) => !each.installed).map((each) => each.title);
    if (this.folderChoices.length > 0)
      return [line(...clip([[this.folderChoices.slice(0, width).join('  '), 'accent']], width))];
    return missing.length > 0 ? [line([`Not on PATH: ${missing.join(', ')}`, 'muted'])] : [];
  }

  private async complete(): Promise<void> {
    const field = this.fields.Folder!;
    const typed = field.text;
    const { text, choices } = await completeFolder(typed, this.workspace.options.caller);
    if (field.text !== typed) return;
    field.text = text;
    this.folderChoices = choices;
    this.folderEdited = false;
    this.workspace.redraw();
  }

  private async start(options: CallOptions): Promise<void> {
    const { caller } = this.workspace.options;
    const text = (row: Row): string | undefined => this.fields[row]!.text.trim() || undefined;
    const order = {
      kind: this.kinds[this.chosen]!.kind,
      name: text('Name'),
      cwd: withHome(text('Folder') ?? '.', caller),
      prompt: text('Prompt'),
      dangerous: this.boxes.Dangerous || undefined,
      worktree: this.boxes.Worktree ? {} : undefined,
    };
    const agent = await this.workspace.calls.make('run', order, options);
    if (this.workspace.isOpen(this)) this.workspace.enter(agent.id);
  }
}
