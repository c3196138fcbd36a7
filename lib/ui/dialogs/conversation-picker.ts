import type { Keystroke } from '../../panes/input/keys';
import { BUILT_IN_CLIS } from '../../protocol/clis';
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
  /** One for each CLI, since OpenCode takes seconds to list its own. */
  private readonly lookups: Lookup<Result<'conversations'>>[];
  private readonly filter = new TextField();
  private readonly scroller = new Scroller();
  /** By id, so that it stays selected when a slower list comes in. */
  private selected: string | undefined;
  private refusal: string | null = null;

  constructor(
    private readonly workspace: Workspace,
    cwd: string,
    private readonly onChoice: (conversation: ConversationInfo) => void,
  ) {
    this.lookups = BUILT_IN_CLIS.map((kind) => {
      const lookup = new Lookup<Result<'conversations'>>(workspace);
      lookup.start((options) => workspace.calls.make('conversations', { cwd, kind }, options));
      return lookup;
    });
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
    const notes = [this.refusal ?? [], ...this.lookups.map(({ value }) => value?.problems ?? [])].flat();
    const unanswered = this.lookups.find(({ value }) => !value);
    const foot = [
      ...(unanswered?.lines(room.cols) ?? []),
      ...notes.flatMap((note) => paragraph(note, room.cols, 'bad')),
    ];
    const rows = Math.max(1, Math.min(MAX_LIST_ROWS, room.rows - 1 - foot.length));
    const list = unanswered && this.matching.length === 0 ? [] : this.listLines({ ...room, rows });
    const lines = [line([text, 'field']), ...list, ...foot];
    return { title: 'Resume a conversation', lines, cursor: { x: cursor, y: 0 } };
  }

  key(key: Keystroke): void {
    const name = hotkey(key);
    const step = { Down: 1, Tab: 1, 'C-n': 1, Up: -1, 'S-Tab': -1, 'C-p': -1 }[name];
    this.refusal = null;
    if (name === 'Enter') this.choose(this.matching[this.index]);
    else if (step) this.scroll(step);
    else if (this.filter.key(key)) this.selected = undefined;
  }

  paste(text: string): void {
    this.filter.paste(text);
    this.selected = undefined;
  }

  scroll(lines: number): void {
    const { matching } = this;
    this.selected = matching[Math.max(0, Math.min(this.index + lines, matching.length - 1))]?.id;
  }

  click(row: number): void {
    if (row > 0 && row <= MAX_LIST_ROWS) this.choose(this.matching[this.scroller.top + row - 1]);
  }

  closed(): void {
    for (const lookup of this.lookups) lookup.cancel();
  }

  private get index(): number {
    return Math.max(
      0,
      this.matching.findIndex(({ id }) => id === this.selected),
    );
  }

  private get matching(): ConversationInfo[] {
    const words = this.filter.text.toLowerCase().split(' ');
    const fits = ({ title, cli, id }: ConversationInfo): boolean =>
      words.every((word) => `${title} ${cli}`.toLowerCase().includes(word) || id.toLowerCase() === word);
    const found = this.lookups.flatMap(({ value }) => value?.conversations.filter(fits) ?? []);
    return found.sort((one, other) => other.updated.localeCompare(one.updated));
  }

  private listLines({ cols, rows }: Size): Line[] {
    const { matching, index } = this;
    if (matching.length === 0)
      return [line([this.filter.text ? 'None of them has these words.' : 'This folder has none.', 'muted'])];
    return this.scroller.around(matching, index, rows).map((conversation) => {
      const { title, cli, agent, updated } = conversation;
      const selected = conversation === matching[index];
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
