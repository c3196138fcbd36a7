import type { Keystroke } from '../../panes/input/keys';
import type { AgentInfo } from '../../protocol/agent-info';
import type { Size } from '../../protocol/program';
import { sizeOf } from '../../protocol/turns';
import type { CallOptions, Result } from '../../session/calls/types';
import { counted } from '../../text/count';
import { plainLine } from '../../text/plain';
import { needsYou, needsYouText } from '../chrome/agent-text';
import { type Hint, type Line, line, paragraph, type Span, spread } from '../chrome/spans';
import type { Dialog, DialogContent } from '../dialogs/dialog';
import { Lookup } from '../dialogs/lookup';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { DiffView, type Notes } from './diff-view';
import { ReviewLayout } from './layout';
import { MAX_ROWS, readPatch } from './patch-rows';
import { sizeSpans } from './row-text';

/** As the calls take it. With neither, it is everything. */
interface Scope {
  turn?: number | 'last';
  since?: 'review';
}

interface Shown extends Omit<Result<'changes'>, 'patch'> {
  view: DiffView;
  isCut: boolean;
}

/** Differs once the agent may have changed its files. */
const workOf = (agent: AgentInfo | undefined): string => JSON.stringify([agent?.turn?.number, agent?.turn?.ended]);

/** An agent's changes, over the whole screen. What its keys do is in keys.ts. */
export class Review implements Dialog {
  readonly name = 'review';
  readonly maxCols = Infinity;
  readonly fillsScreen = true;
  scope: Scope = { since: 'review' };
  notes: Notes = { comments: [], seenFiles: [] };
  private readonly lookup: Lookup<Shown>;
  private readonly layout = new ReviewLayout();
  private workWhenRead = '';
  private headRows = 0;

  constructor(
    readonly workspace: Workspace,
    readonly agentId: string,
    private readonly onKey: (review: Review, key: string) => void,
  ) {
    this.lookup = new Lookup(workspace);
  }

  get agent(): AgentInfo | undefined {
    return this.workspace.agents.find(({ id }) => id === this.agentId);
  }

  /** Null while it is being read, and if it could not be. */
  get shown(): Shown | null {
    return this.lookup.value;
  }

  /** Reads the changes again, or those of another scope, and stays at the same file and line. */
  read(scope: Scope = this.scope): void {
    const before = this.shown?.view;
    const { calls } = this.workspace;
    const agent = this.agentId;
    this.scope = scope;
    this.workWhenRead = workOf(this.agent);
    this.lookup.start(async (options: CallOptions) => {
      this.notes = await calls.make('reviewNotes', { agent }, options);
      const { patch, ...changes } = await calls.make('changes', { agent, ...scope, patch: true }, options);
      const { files, isCut } = await readPatch(patch ?? '', changes.files);
      const view = new DiffView(files, this.notes);
      view.goBackTo(before?.place ?? null);
      view.search = before?.search ?? null;
      return { ...changes, view, isCut };
    });
  }

  showNotes(notes: Notes): void {
    this.notes = notes;
    this.shown?.view.showNotes(notes);
    this.workspace.redraw();
  }

  hints(): Hint[] {
    const { comments } = this.notes;
    if (this.shown?.view.choosesRange)
      return [
        ['j k', 'extend'],
        ['c', 'comment'],
        ['Esc', 'cancel'],
      ];
    const onDiff = (key: string): string => (this.shown?.view.row ? key : '');
    return [
      [comments.length > 0 ? 's' : '', `send ${comments.length}`],
      [onDiff('c'), 'comment'],
      ['t', 'scope'],
      [onDiff('m'), 'seen'],
      ['u', 'undo'],
      ['q', 'close'],
      [this.agent?.contest ? '=' : '', 'compare'],
      [this.agent?.worktree ? 'M' : '', 'merge'],
      [onDiff('Tab'), 'next file'],
      [onDiff('x'), 'revert hunk'],
      [onDiff('e'), 'edit'],
      [onDiff('/'), 'search'],
      ['d', 'done'],
      ['?', 'keys'],
    ];
  }

  content(room: Size): DialogContent {
    const { shown } = this;
    const warnings = shown ? this.warnings(shown) : [];
    this.headRows = shown ? 1 + warnings.length : 0;
    // First, since the summary says how far down the body has got.
    const body = this.body({ cols: room.cols, rows: room.rows - this.headRows });
    const lines = shown ? [this.summary(shown, room.cols), ...warnings, ...body] : body;
    while (lines.length < room.rows) lines.push(line());
    return { title: `${this.agent?.name ?? ''}: ${this.scopeText()}`, lines };
  }

  key(key: Keystroke): void {
    this.onKey(this, hotkey(key));
  }

  escape(): boolean {
    const view = this.shown?.view;
    if (view?.choosesRange) view.toggleRange();
    else if (view?.search) view.search = null;
    else return false;
    return true;
  }

  scroll(lines: number): void {
    this.shown?.view.scroll(lines);
  }

  click(row: number, column: number): void {
    if (this.shown && row >= this.headRows) this.layout.click(this.shown.view, row - this.headRows, column);
  }

  drag(row: number, column: number): void {
    if (this.shown) this.layout.drag(this.shown.view, row - this.headRows, column);
  }

  follow(): void {
    if (!this.agent) this.workspace.close(this);
  }

  closed(): void {
    this.lookup.cancel();
  }

  private scopeText(): string {
    const { scope, shown } = this;
    if (scope.turn !== undefined) return `turn ${shown?.turn?.number ?? scope.turn}`;
    if (!scope.since) return 'everything';
    return shown?.scope === 'everything' ? 'all changes, not reviewed yet' : 'new since the last review';
  }

  private body(room: Size): Line[] {
    const { shown } = this;
    if (!shown) return [line(), ...this.lookup.lines(room.cols)];
    if (shown.files.length > 0) return this.layout.lines(shown.view, room);
    const nothing = {
      turn: 'This turn changed no file.',
      since: 'Nothing is new.',
      everything: 'There are no changes.',
    };
    return [line(), ...paragraph(`${nothing[shown.scope]} Press t for another scope.`, room.cols, 'muted')];
  }

  private summary({ files, turn, view }: Shown, width: number): Line {
    const size = sizeOf(files);
    // The sidebar is out of sight.
    const waiting = this.workspace.agents.filter(needsYou).length;
    const prompt: Span[] = turn?.prompt ? [[`  ${plainLine(turn.prompt, width)}`, 'muted']] : [];
    const summary = spread(
      [[`${counted(size.files, 'file')} `], ...sizeSpans(size), ...prompt],
      [
        [waiting > 0 ? ` ${needsYouText(waiting)} ` : '', 'alarm'],
        [files.length > 0 ? ` ${view.percent}%` : '', 'muted'],
      ],
      width,
    );
    return line(...summary);
  }

  private warnings({ turn, isCut }: Shown): Line[] {
    const warnings = [
      workOf(this.agent) !== this.workWhenRead && 'The agent has worked on since. Press r to read its changes again.',
      turn?.outcome === null && 'This turn is still under way.',
      turn?.undone && 'This turn is undone. U puts it back.',
      turn?.problem,
      turn?.overlapped[0] && `It may include changes by ${turn.overlapped.join(', ')}, in the same folder.`,
      turn?.leftOut[0] && `Ignored or large, and so not shown: ${turn.leftOut.join(', ')}`,
      isCut && `Only the first ${MAX_ROWS} lines are shown.`,
    ];
    return warnings.flatMap((text) => (text ? line([text, 'attention']) : []));
  }
}
