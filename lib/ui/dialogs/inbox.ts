import type { Keystroke } from '../../panes/input/keys';
import type { Size } from '../../protocol/program';
import type { Reply } from '../../status/types';
import { answerAfterAsking, answerArgs, sendAnswer } from './answers';
import { type Hint, type Line, line, paragraph, spread } from '../chrome/spans';
import { hotkey } from '../input/keymap';
import { openReview } from '../review/keys';
import type { Workspace } from '../workspace';
import { Prompt } from './prompt';
import { type Dialog, type DialogContent, Scroller } from './dialog';
import { type InboxItem, inboxItems, itemLine, nameColumn } from './inbox-items';
import { markAllRead, outcomeHints, outcomeKey } from './inbox-outcomes';
import { Reading } from './inbox-reading';
import { Reference } from './reference';

const MAX_EFFECT_ROWS = 3;
const KEY_COLS = 7;

/** All that waits on the user, with the full text of one item. */
export class Inbox implements Dialog {
  readonly name = 'inbox';
  readonly maxCols = 120;
  private readonly list = new Scroller();
  private listRows = 0;
  /** The item on display. Keys act on this one, whatever has happened since it was drawn. */
  private reading: Reading | null = null;

  constructor(
    private readonly workspace: Workspace,
    /** Opened for one request, it closes once that is dealt with. */
    private readonly only: string | null = null,
  ) {
    this.select(this.items.find((item) => item.key === only) ?? this.items[0]);
  }

  private get items(): InboxItem[] {
    return inboxItems(this.workspace.agents);
  }

  hints(): Hint[] {
    const request = this.reading?.item.request;
    const question = this.reading?.question;
    const own: Hint[] = !request?.answerable
      ? this.outcomeHints()
      : question
        ? [
            [`1-${Math.max(1, question.options.length)}`, 'choose'],
            [question.multiple ? 'y' : '', 'done'],
            ['t', 'type'],
            ['n', 'dismiss'],
          ]
        : [
            ['y', 'yes'],
            [request.alwaysEffect ? 'a' : '', 'always'],
            ['n', 'no'],
            ['t', 'no, and why'],
          ];
    const scroll: Hint = this.reading?.hasMoreBelow ? ['Space', 'more'] : [this.reading?.position ? 'b' : '', 'back'];
    const allRead: Hint = [this.items.some((item) => !item.request) ? 'X' : '', 'all read'];
    return this.reading
      ? [scroll, ...own, ['Enter', 'pane'], ['g', 'review'], ['j k', 'item'], allRead, ['Esc', 'close'], ['?', 'keys']]
      : [['Esc', 'close']];
  }

  proseGuard(): { subject: unknown; harmless: string[] } {
    const ticks = this.reading?.question?.multiple ? [...'123456789'] : [];
    return { subject: this.reading, harmless: [...'jkJKbGq?', 'Space', ...ticks] };
  }

  follow(): void {
    const { items, reading } = this;
    const same = items.find((item) => item.key === reading?.item.key);
    if (same && !same.request) reading?.update(same);
    if (same) return;
    if (this.only !== null && reading?.item.key === this.only) return this.workspace.close(this);
    this.select(items[0]);
    if (!items[0]?.request) return;
    const reason = 'The inbox shows another request now';
    if (reading) this.workspace.strayKeys.tripForNextKey(reason, performance.now());
    else this.workspace.strayKeys.trip(reason);
  }

  content(room: Size): DialogContent {
    const { items, reading } = this;
    if (!reading) return { title: 'Inbox', lines: [line(), line(['Nothing waits on you.', 'muted']), line()] };
    const index = items.findIndex((item) => item.key === reading.item.key);
    const columns = { width: room.cols, nameCols: nameColumn(items, room.cols) };
    const list = this.list
      .around(items, index, Math.max(1, Math.floor(room.rows / 4)))
      .map((item) => itemLine(item, item === items[index], columns, Date.now()));
    this.listRows = list.length;
    const foot = this.effects(reading.item, room.cols);
    const bodyRows = room.rows - list.length - 1 - foot.length;
    const body = reading.lines({ cols: room.cols, rows: bodyRows });
    while (body.length < bodyRows) body.push(line());
    const { agent } = reading.item;
    const rule = spread(
      [
        ['─', 'border'],
        [` ${agent.name} `, 'strong'],
        [`${agent.cwd} `, 'muted'],
      ],
      reading.position ? [[` ${reading.position} `, 'alarm']] : [],
      room.cols,
      ['─', 'border'],
    );
    return { title: `Inbox ${index + 1}/${items.length}`, lines: [...list, line(...rule), ...body, ...foot] };
  }

  key(key: Keystroke): void {
    const name = hotkey(key);
    const { reading, items, workspace } = this;
    const step = { j: 1, Down: 1, Tab: 1, k: -1, Up: -1, 'S-Tab': -1 }[name];
    if (name === 'q') return workspace.close(this);
    if (name === '?') return this.showKeys();
    if (reading && name === 'g') return openReview(workspace, reading.item.agent);
    if (!reading || reading.scroller.page(name)) return;
    if (step)
      return this.select(items.at((items.findIndex((item) => item.key === reading.item.key) + step) % items.length));
    if (name === 'J' || name === 'K') return this.scroll(name === 'J' ? 1 : -1);
    if (name === 'Enter') {
      workspace.close(this);
      return workspace.enter(reading.item.agent.id);
    }
    if (workspace.refuseIfReadOnly()) return;
    if (name === 'X') markAllRead(workspace);
    else if (reading.item.request) this.answerKey(name, reading);
    else outcomeKey(workspace, reading.item.agent, name);
  }

  scroll(lines: number): void {
    if (this.reading) this.reading.scroller.top += lines;
  }

  click(row: number): void {
    if (row >= 0 && row < this.listRows) this.select(this.items[this.list.top + row]);
  }

  /** A narrow bottom line has room for only a few of them. */
  private showKeys(): void {
    const hints = this.hints().filter(([key]) => key !== '' && key !== '?');
    const lines = hints.map(([key, does]) => line([key.padEnd(KEY_COLS), 'key'], [does]));
    this.workspace.open(new Reference(this.workspace, 'Keys for this item', lines));
  }

  private outcomeHints(): Hint[] {
    const item = this.reading?.item;
    return item && !item.request ? outcomeHints(item.agent) : [];
  }

  private select(item: InboxItem | undefined): void {
    if (item?.key === this.reading?.item.key) return;
    this.reading = item ? new Reading(item, this.workspace.session.panes.pane(item.agent.id)) : null;
  }

  private effects({ request }: InboxItem, width: number): Line[] {
    const notes = [
      request?.answerable === false && 'Only its pane can answer this: press Enter.',
      request?.answerable && request.truncated && 'This text is cut short. The pane has all of it.',
      request?.yesEffect && `Yes: ${request.yesEffect}`,
      request?.alwaysEffect && `Always: ${request.alwaysEffect}`,
    ];
    return notes.flatMap((note) => (note ? paragraph(note, width, 'attention').slice(0, MAX_EFFECT_ROWS) : []));
  }

  private answerKey(name: string, reading: Reading): void {
    const { workspace } = this;
    const { question, ticked } = reading;
    const target = { agent: reading.item.agent, request: reading.item.request! };
    const reply = (given: Reply): void => {
      reading.reply(given);
      if (!reading.question) sendAnswer(workspace, target, { type: 'replies', replies: reading.replies.splice(0) });
    };
    const option = /^[1-9]$/.test(name) && question && Number(name) <= question.options.length ? Number(name) : null;
    if (name === 'n') {
      sendAnswer(workspace, target, { type: 'no' });
    } else if (name === 't' && question) {
      workspace.open(
        new Prompt(workspace, { title: `Answer ${target.agent.name}`, help: question.text }, (text) =>
          text.trim() ? reply({ text }) : undefined,
        ),
      );
    } else if (name === 't') {
      const title = `Say no to ${target.agent.name}, and why`;
      workspace.open(
        new Prompt(workspace, { title }, (text, options) =>
          workspace.calls.makeAndShow(
            'answer',
            answerArgs(target, { type: 'no', feedback: text || undefined }),
            options,
          ),
        ),
      );
    } else if (option !== null) {
      if (!question!.multiple) reply({ options: [option] });
      else if (!ticked.delete(option)) ticked.add(option);
    } else if (name === 'y' && ticked.size > 0) {
      reply({ options: [...ticked].sort() });
    } else if (!question && (name === 'y' || name === 'a')) {
      answerAfterAsking(workspace, target, name === 'y' ? 'yes' : 'always', reading.unseenLines);
    }
  }
}
