import type { Keystroke } from '../../panes/input/keys';
import type { ConversationInfo } from '../../protocol/conversations';
import type { Size } from '../../protocol/program';
import type { Result } from '../../session/calls/types';
import { age } from '../chrome/agent-text';
import { type Hint, type Line, line, paragraph, spread } from '../chrome/spans';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { type Dialog, type DialogContent, Scroller } from './dialog';
import { Lookup } from './lookup';
import { TextField } from './text-field';

const MAX_LIST_ROWS = 16;

/** Chooses one of a folder's earlier conversations. Typing filters them. */
export class ConversationPicker implements Dialog {
  readonly name = 'resume';
  readonly maxCols = 88;
  private readonly lookup: Lookup<Result<'conversations'>>;
  private readonly filter = new TextField();
  private readonly scroller = new Scroller();
  private index = 0;
  private refusal: string | null = null;

  constructor(
    private readonly workspace: Workspace,
    cwd: string,
    private readonly onChoice: (conversation: ConversationInfo) => void,
  ) {
    this.lookup = new Lookup(workspace);
    this.lookup.start((options) => workspace.calls.make('conversations', { cwd }, options));
  }

  hints(): Hint[] {
    return [
      ['Enter', 'choose'],
      ['↑ ↓', 'select'],
      ['Esc', 'back'],
    ];
  }

  content(room: Size): DialogContent {
    const { text, cursor } = this.filter.view(room.cols);
    const notes = [this.refusal ?? [], this.lookup.value?.problems ?? []].flat();
    const foot = notes.flatMap((note) => paragraph(note, room.cols, 'bad'));
    const rows = Math.max(1, Math.min(MAX_LIST_ROWS, room.rows - 1 - foot.length));
    const list = this.lookup.value ? this.listLines({ ...room, rows }) : this.lookup.lines(room.cols);
    const lines = [line([text, 'field']), ...list, ...foot];
    return { title: 'Resume a conversation', lines, cursor: { x: cursor, y: 0 } };
  }

  key(key: Keystroke): void {
    const name = hotkey(key);
    const step = { Down: 1, Tab: 1, 'C-n': 1, Up: -1, 'S-Tab': -1, 'C-p': -1 }[name];
    this.refusal = null;
    if (name === 'Enter') this.choose(this.matching[this.index]);
    else if (step) this.scroll(step);
    else if (this.filter.key(key)) this.index = 0;
  }

  paste(text: string): void {
    this.filter.paste(text);
    this.index = 0;
  }

  scroll(lines: number): void {
    this.index = Math.max(0, Math.min(this.index + lines, this.matching.length - 1));
  }

  click(row: number): void {
    if (row > 0 && row <= MAX_LIST_ROWS) this.choose(this.matching[this.scroller.top + row - 1]);
  }

  closed(): void {
    this.lookup.cancel();
  }

  private get matching(): ConversationInfo[] {
    const words = this.filter.text.toLowerCase().split(' ');
    const fits = ({ title, cli, id }: ConversationInfo): boolean =>
      words.every((word) => `${title} ${cli}`.toLowerCase().includes(word) || id.toLowerCase() === word);
    return this.lookup.value?.conversations.filter(fits) ?? [];
  }

  private listLines({ cols, rows }: Size): Line[] {
    const { matching } = this;
    if (matching.length === 0)
      return [line([this.filter.text ? 'None of them has these words.' : 'This folder has none.', 'muted'])];
    return this.scroller.around(matching, this.index, rows).map((conversation) => {
      const { title, cli, agent, updated } = conversation;
      const selected = conversation === matching[this.index];
      const note = `${agent ? `in ${agent}` : cli} ${age(updated, Date.now()).padStart(3)}`;
      const spans = spread(
        [
          [selected ? '▌' : ' ', 'key'],
          [title, agent ? 'muted' : 'plain'],
        ],
        [[note, 'muted']],
        cols,
      );
      return { spans, selected };
    });
  }

  private choose(conversation: ConversationInfo | undefined): void {
    if (!conversation) return;
    if (conversation.agent !== null) {
      this.refusal = `${conversation.agent} has that conversation now, and it takes one agent at a time.`;
      return;
    }
    this.workspace.close(this);
    this.onChoice(conversation);
  }
}
