import { readFile, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Keystroke } from '../../panes/input/keys';
import { widthOf } from '../../panes/width';
import type { Size } from '../../protocol/program';
import type { Hint } from '../chrome/spans';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { Scroller } from './dialog';
import { TextField } from './text-field';
import { placeIn, rowsAround, shownText } from './text-rows';

export const EDITOR_HINTS: Hint[] = [
  ['Ctrl+J', 'new line'],
  ['Ctrl+P', 'earlier'],
  ['Ctrl+G', 'editor'],
];

/** Edits a prompt of several lines. The session keeps it as a draft at each change, until it is sent. */
export class PromptEditor {
  private readonly field: TextField;
  private readonly scroller = new Scroller();
  /** The history and then the draft, each with the changes made to it, while the user goes through them. */
  private recalled: { texts: string[]; index: number } | null = null;
  private width = 1;

  /** `owner` is the id of the agent that the draft is for, or the name of a dialog. */
  constructor(
    private readonly workspace: Workspace,
    private readonly owner: string,
  ) {
    this.field = new TextField(workspace.session.prompts.draft(owner), true);
  }

  get text(): string {
    return this.field.text;
  }

  /** If a prompt from the history was sent, the draft is still there next time. */
  wasSent(): void {
    if (!this.showsEarlierPrompt) this.workspace.session.prompts.keepDraft(this.owner, '');
  }

  /** False for an arrow that would leave the text, and for a key that is not the editor's. */
  key(key: Keystroke): boolean {
    const name = hotkey(key);
    if (name === 'Up' || name === 'Down') return this.moveRow(name === 'Up' ? -1 : 1);
    if (name === 'C-p' || name === 'C-n') this.recall(name === 'C-p' ? -1 : 1);
    else if (name === 'C-g') this.workspace.holdInputFor(this.openEditor());
    else return this.edit(() => this.field.key(key));
    return true;
  }

  paste(text: string): void {
    this.edit(() => this.field.paste(text));
  }

  recall(step: 1 | -1): void {
    const { history } = this.workspace.session.prompts;
    const { texts, index } = this.recalled ?? { texts: [...history, ''], index: history.length };
    const text = texts[index + step];
    if (text === undefined) return;
    this.recalled = { texts: texts.with(index, this.text), index: index + step };
    this.field.text = text;
  }

  /** The rows around the cursor, each padded to the width, and at least `leastRows` of them. */
  view({ cols, rows: height }: Size, leastRows: number): { rows: string[]; cursor: { x: number; y: number } } {
    const { text, cursor } = this.field;
    // The last column is the cursor's.
    this.width = Math.max(1, cols - 1);
    const { rows, current } = rowsAround(text, cursor, this.width);
    const shown = this.scroller
      .around(rows, current, height)
      .map(({ start, end }) => shownText(text.slice(start, end)));
    while (shown.length < Math.min(leastRows, height)) shown.push('');
    return {
      rows: shown.map((row) => row + ' '.repeat(Math.max(0, cols - widthOf(row)))),
      cursor: { x: widthOf(shownText(text.slice(rows[current]!.start, cursor))), y: current - this.scroller.top },
    };
  }

  private get showsEarlierPrompt(): boolean {
    return this.recalled !== null && this.recalled.index < this.recalled.texts.length - 1;
  }

  private edit<Result>(change: () => Result): Result {
    const before = this.text;
    const result = change();
    if (this.text === before) return result;
    // An earlier prompt that is changed becomes the draft, unless there is one.
    if (this.recalled?.texts.at(-1) === '') this.recalled = null;
    if (!this.showsEarlierPrompt) this.workspace.session.prompts.keepDraft(this.owner, this.text);
    return result;
  }

  private moveRow(step: 1 | -1): boolean {
    const { text, cursor } = this.field;
    const { rows, current } = rowsAround(text, cursor, this.width);
    const row = rows[current + step];
    if (row) this.field.cursor = placeIn(text, row, widthOf(text.slice(rows[current]!.start, cursor)));
    return row !== undefined;
  }

  /** A dialog would take the editor's keys, so all of them make way until it is done. */
  private async openEditor(): Promise<void> {
    const { workspace } = this;
    const { file, program } = await workspace.calls.make('promptEditor', { text: this.text });
    const { dialogs } = workspace.state;
    const takeText = async (): Promise<void> => {
      for (const dialog of dialogs) workspace.open(dialog);
      const text = new TextDecoder().decode(await readFile(file));
      this.edit(() => {
        this.field.text = '';
        this.field.paste(text.trimEnd());
      });
      workspace.redraw();
      await rm(dirname(file), { recursive: true, force: true });
    };
    for (const dialog of dialogs) workspace.close(dialog);
    workspace.openPopup(program, 'prompt', 'editor', () => workspace.holdInputFor(takeText()));
  }
}
