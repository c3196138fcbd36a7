import type { PaneView } from '../../panes/pane-view';
import type { Size } from '../../protocol/program';
import type { Question, Reply } from '../../status/types';
import { type Line, line, paragraph, wrap } from '../chrome/spans';
import { Scroller } from './dialog';
import { type InboxItem, itemBody, showsOutput } from './inbox-items';

/** How far the user has got with one item of the inbox: what they have seen of it, and their replies so far. */
export class Reading {
  readonly scroller = new Scroller();
  readonly replies: Reply[] = [];
  readonly ticked = new Set<number>();
  private body: { width: number; lines: Line[] } | null = null;
  /** The share of the body, from its start, that has been on screen with no gap. */
  private seenShare = 0;
  private total = 0;
  private shown = 0;

  constructor(
    public item: InboxItem,
    private readonly pane: PaneView | undefined,
  ) {
    if (showsOutput(item)) this.scroller.top = Number.MAX_SAFE_INTEGER;
  }

  /** For the end of a turn, which git has more to say about a moment later. A request never changes. */
  update(item: InboxItem): void {
    if (item.agent !== this.item.agent) this.body = null;
    this.item = item;
  }

  /** The one that is up next. */
  get question(): Question | undefined {
    return this.item.request?.answerable ? this.item.request.questions[this.replies.length] : undefined;
  }

  get unseenLines(): number {
    return this.body ? Math.round(this.total * (1 - this.seenShare)) : Infinity;
  }

  get hasMoreBelow(): boolean {
    return this.scroller.top + this.shown < this.total;
  }

  /** Empty if all of it is on screen. */
  get position(): string {
    const { top } = this.scroller;
    return this.shown < this.total ? `lines ${top + 1}-${top + this.shown} of ${this.total}` : '';
  }

  lines({ cols, rows }: Size): Line[] {
    if (this.body?.width !== cols) this.body = { width: cols, lines: itemBody(this.item, this.pane, cols) };
    const all = this.question ? this.questionLines(this.question, cols) : this.body.lines;
    const lines = rows > 0 ? this.scroller.window(all, rows) : [];
    const { top } = this.scroller;
    this.total = all.length;
    this.shown = lines.length;
    if (top <= Math.round(this.seenShare * this.total))
      this.seenShare = Math.max(this.seenShare, (top + this.shown) / this.total);
    return lines;
  }

  reply(reply: Reply): void {
    this.replies.push(reply);
    this.ticked.clear();
    this.scroller.top = 0;
  }

  private questionLines({ text, options, multiple }: Question, width: number): Line[] {
    const count = this.item.request!.questions.length;
    const choices = options.flatMap((option, index) => {
      const lead = `${index + 1} ${multiple ? (this.ticked.has(index + 1) ? '[x] ' : '[ ] ') : ''}`;
      return wrap(option, width - lead.length).map((row, at) =>
        line([at === 0 ? lead : ' '.repeat(lead.length), 'key'], [row]),
      );
    });
    return [
      ...(count > 1 ? [line([`Question ${this.replies.length + 1} of ${count}`, 'muted'])] : []),
      ...paragraph(text, width, 'strong'),
      line(),
      ...choices,
      line(['t ', 'key'], ['Type an answer', 'muted']),
    ];
  }
}
