import type { Keystroke } from '../../panes/input/keys';
import type { Size } from '../../protocol/program';
import type { TimelineEntry } from '../../protocol/timeline';
import { timeOfDay } from '../../text/durations';
import { plainLine } from '../../text/plain';
import { clip, type Hint, type Line, line, paragraph, spread } from '../chrome/spans';
import type { Role } from '../chrome/theme';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { type Dialog, type DialogContent, Scroller } from './dialog';

const NAME_COLS = 12;
const EVENT_COLS = 11;
// With less, the columns are not padded.
const WIDE_COLS = 70;
const DETAIL_ROWS = 4;
const ROWS_ABOVE_NEWS = 2;

const ROLES: Partial<Record<TimelineEntry['event'], Role>> = {
  asked: 'attention',
  finished: 'good',
  merged: 'good',
  failed: 'bad',
  'cut off': 'bad',
  'queue held': 'attention',
  limited: 'attention',
  'over budget': 'bad',
  prompted: 'busy',
};

/** An event, or a rule across the list. */
type Row = TimelineEntry | { rule: string; role: Role };

const dayOf = ({ at }: TimelineEntry): string => new Date(at).toDateString();

function rowLine(row: Row, selected: boolean, width: number): Line {
  if ('rule' in row) return line(...spread([[`── ${row.rule} `, row.role]], [], width, ['─', row.role]));
  const { at, agent, event, text } = row;
  const column = (word: string, cols: number): string => `${width < WIDE_COLS ? word : word.padEnd(cols)} `;
  const spans = spread(
    [
      [selected ? '▌' : ' ', 'key'],
      [`${timeOfDay(at).slice(0, 5)} `, 'muted'],
      [column(plainLine(agent, NAME_COLS), NAME_COLS), 'strong'],
      [column(event, EVENT_COLS), ROLES[event] ?? 'muted'],
      [plainLine(text)],
    ],
    [],
    width,
  );
  return { spans: clip(spans, width), selected };
}

/** All that has happened in the session. It opens on the first thing that the user has not been there for. */
export class Timeline implements Dialog {
  readonly name = 'timeline';
  readonly maxCols = 120;
  private readonly scroller = new Scroller();
  private readonly rows: Row[] = [];
  private readonly lastLookedMs: number;
  private readonly stopListening: () => void;
  private newsStart: number | null = null;
  private index: number;
  private pageRows = 1;

  constructor(private readonly workspace: Workspace) {
    const { timeline } = workspace.session;
    this.lastLookedMs = timeline.lastLookedMs;
    for (const entry of timeline.entries()) this.add(entry);
    this.index = this.newsStart === null ? this.rows.length - 1 : this.newsStart + 1;
    this.scroller.top = this.index - 1 - ROWS_ABOVE_NEWS;
    this.stopListening = timeline.grew.listen((entry) => {
      this.add(entry);
      workspace.redraw();
    });
    workspace.terminal.scope.defer(this.stopListening);
  }

  hints(): Hint[] {
    return [
      ['j k', 'select'],
      ['Enter', 'pane'],
      ['Space b', 'page'],
      ['g G', 'ends'],
      ['Esc', 'close'],
    ];
  }

  content(room: Size): DialogContent {
    const { rows, selected } = this;
    if (rows.length === 0)
      return { title: 'Timeline', lines: [line(), line(['Nothing has happened.', 'muted']), line()] };
    this.pageRows = Math.max(1, room.rows - DETAIL_ROWS - 1);
    const list = this.scroller.around(rows, this.index, this.pageRows);
    const text = selected ? `${plainLine(selected.text)}${selected.by ? ` (by ${selected.by})` : ''}` : '';
    const detail = paragraph(text, room.cols, 'muted').slice(0, DETAIL_ROWS);
    while (detail.length < DETAIL_ROWS) detail.push(line());
    const lines = list.map((row) => rowLine(row, row === selected, room.cols));
    return { title: 'Timeline', lines: [...lines, line(['─'.repeat(room.cols), 'border']), ...detail] };
  }

  key(key: Keystroke): void {
    const name = hotkey(key);
    const { pageRows, workspace, selected } = this;
    const lines = { j: 1, Down: 1, k: -1, Up: -1, g: -Infinity, Home: -Infinity, G: Infinity, End: Infinity }[name];
    const pages = { Space: 1, PageDown: 1, b: -1, PageUp: -1 }[name];
    if (lines ?? pages) return this.scroll(lines ?? pages! * pageRows);
    if (name === 'q') return workspace.close(this);
    if (name !== 'Enter' || !selected) return;
    if (!workspace.agents.some(({ id }) => id === selected.id)) return workspace.say(`${selected.agent} was removed.`);
    for (const dialog of workspace.state.dialogs) workspace.close(dialog);
    workspace.enter(selected.id);
  }

  scroll(lines: number): void {
    const { rows } = this;
    const wanted = Math.max(0, Math.min(this.index + lines, rows.length - 1));
    const isEvent = (row: Row): boolean => !('rule' in row);
    const above = lines < 0 ? rows.slice(0, wanted + 1).findLastIndex(isEvent) : -1;
    this.index = above >= 0 ? above : wanted + rows.slice(wanted).findIndex(isEvent);
    if (wanted === 0) this.scroller.top = 0;
  }

  click(row: number): void {
    if (row >= 0 && row < this.pageRows) this.scroll(this.scroller.top + row - this.index);
  }

  closed(): void {
    this.stopListening();
    if (!this.workspace.options.readOnly) this.workspace.session.timeline.markRead();
  }

  private get selected(): TimelineEntry | undefined {
    const row = this.rows[this.index];
    return row && 'rule' in row ? undefined : row;
  }

  private add(entry: TimelineEntry): void {
    const last = this.rows.at(-1) as TimelineEntry | undefined;
    if (!last || dayOf(last) !== dayOf(entry)) this.rows.push({ rule: dayOf(entry), role: 'border' });
    if (this.newsStart === null && Date.parse(entry.at) > this.lastLookedMs)
      this.newsStart = this.rows.push({ rule: 'Since you last looked', role: 'attention' }) - 1;
    this.rows.push(entry);
  }
}
