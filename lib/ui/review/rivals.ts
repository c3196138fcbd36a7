import type { Keystroke } from '../../panes/input/keys';
import type { AgentInfo } from '../../protocol/agent-info';
import type { Size } from '../../protocol/program';
import type { RivalInfo } from '../../protocol/turns';
import { counted } from '../../text/count';
import { roughDuration } from '../../text/durations';
import { statusLook } from '../chrome/agent-text';
import { checkSpan } from '../chrome/project-text';
import { type Hint, type Line, line, type Span, spread, wrap } from '../chrome/spans';
import { openCheck } from '../dialogs/check';
import { type Dialog, type DialogContent, Scroller } from '../dialogs/dialog';
import { Lookup } from '../dialogs/lookup';
import { askToMerge } from '../dialogs/merge';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { sizeSpans } from './row-text';

const LEAST_COLUMN_COLS = 22;
const RULE: Span = [' │ ', 'border'];

function factsOf(rival: RivalInfo, isChosen: boolean): Span[][] {
  const { glyph, word, role } = statusLook(rival);
  const { name, kind, outcome, seconds, changes } = rival;
  const check = checkSpan(rival);
  return [
    [
      [isChosen ? ` ${name} ` : name, isChosen ? 'badge' : 'strong'],
      [` ${kind}`, 'muted'],
    ],
    [
      [`${glyph} ${outcome ?? word}`, role],
      [` ${roughDuration(seconds * 1000)}`, 'muted'],
    ],
    changes ? [[`${counted(changes.files, 'file')} `], ...sizeSpans(changes)] : [],
    ...(check ? [[check]] : []),
    [],
  ];
}

/** Agents that were given the same prompt, side by side. */
export class Rivals implements Dialog {
  readonly name = 'compare';
  readonly maxCols = Infinity;
  readonly fillsScreen = true;
  private readonly lookup: Lookup<RivalInfo[]>;
  private readonly columns = new Scroller();
  private readonly messages = new Scroller();
  private chosenId: string;
  private columnCols = LEAST_COLUMN_COLS;
  private stateWhenRead = '';

  constructor(
    private readonly workspace: Workspace,
    private readonly first: AgentInfo,
    private readonly onReview: (rival: AgentInfo) => void,
  ) {
    this.chosenId = first.id;
    this.lookup = new Lookup(workspace);
    this.follow();
  }

  private get rivals(): RivalInfo[] {
    return this.lookup.value ?? [];
  }

  private get index(): number {
    return Math.max(
      0,
      this.rivals.findIndex(({ id }) => id === this.chosenId),
    );
  }

  hints(): Hint[] {
    return [
      ['h l', 'choose'],
      ['Enter', 'review it'],
      ['K', 'keep it'],
      ['V', 'check it'],
      ['j k', 'scroll'],
      ['Esc', 'close'],
    ];
  }

  follow(): void {
    const { workspace, first } = this;
    const members = workspace.agents.filter(({ contest }) => contest === first.contest);
    const state = JSON.stringify(members.map(({ id, status, check }) => [id, status, check]));
    if (state === this.stateWhenRead) return;
    this.stateWhenRead = state;
    if (!members[0]) return workspace.close(this);
    const name = members[0].id;
    this.lookup.start((options) => workspace.calls.make('compare', { name }, options));
  }

  content(room: Size): DialogContent {
    const title = `${this.first.contest}: ${counted(this.rivals.length, 'rival')}`;
    const lines = this.lookup.value ? this.table(room) : this.lookup.lines(room.cols);
    while (lines.length < room.rows) lines.push(line());
    return { title, lines };
  }

  key(key: Keystroke): void {
    const { workspace } = this;
    const name = hotkey(key);
    const chosen = this.rivals[this.index];
    const step = { l: 1, Right: 1, Tab: 1, h: -1, Left: -1, 'S-Tab': -1 }[name];
    if (name === 'q' || name === '=') return workspace.close(this);
    if (!chosen || this.messages.page(name)) return;
    if (step) this.chosenId = this.rivals.at((this.index + step) % this.rivals.length)?.id ?? chosen.id;
    this.scroll({ j: 1, Down: 1, k: -1, Up: -1 }[name] ?? 0);
    if (name === 'K' && !workspace.refuseIfReadOnly()) {
      const others = this.rivals.filter((rival) => rival !== chosen).map((rival) => rival.name);
      askToMerge(workspace, chosen, { rivals: others });
    }
    if (name === 'V' && !workspace.refuseIfReadOnly()) openCheck(workspace, chosen);
    if (name !== 'Enter') return;
    workspace.close(this);
    this.onReview(chosen);
  }

  scroll(lines: number): void {
    this.messages.top += lines;
  }

  click(_row: number, column: number): void {
    const clicked = this.rivals[this.columns.top + Math.floor(column / (this.columnCols + RULE[0].length))];
    this.chosenId = clicked?.id ?? this.chosenId;
  }

  closed(): void {
    this.lookup.cancel();
  }

  private table({ cols, rows }: Size): Line[] {
    const gap = RULE[0].length;
    const fitting = Math.max(1, Math.floor((cols + gap) / (LEAST_COLUMN_COLS + gap)));
    const shown = this.columns.around(this.rivals, this.index, fitting);
    const width = Math.floor((cols + gap) / shown.length) - gap;
    this.columnCols = width;
    const sideBySide = (cells: Span[][][]): Line[] =>
      Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, row) =>
        line(...cells.flatMap((cell, index) => [...(index > 0 ? [RULE] : []), ...spread(cell[row] ?? [], [], width)])),
      );
    const facts = sideBySide(shown.map((rival) => factsOf(rival, rival === this.rivals[this.index])));
    const texts = shown.map(({ lastMessage }) => wrap(lastMessage ?? '', width).map((text): Span[] => [[text]]));
    return [...facts, ...this.messages.window(sideBySide(texts), rows - facts.length)];
  }
}
