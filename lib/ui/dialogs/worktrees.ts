import { basename } from 'node:path';
import type { Keystroke } from '../../panes/input/keys';
import type { AgentInfo, WorktreeInfo } from '../../protocol/agent-info';
import type { Size } from '../../protocol/program';
import type { CallOptions } from '../../session/calls/types';
import { daysLeft } from '../../text/durations';
import { landingSpans } from '../chrome/landing-text';
import { type Hint, type Line, line, paragraph, type Span, spansWidth, spread } from '../chrome/spans';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { Decision } from './decision';
import { type Dialog, type DialogContent, Scroller } from './dialog';
import { withTilde } from './folders';
import { Lookup } from './lookup';
import { askToMerge } from './merge';
import { askToRemove, askToRemoveLeftOver } from './remove';
import { Submission } from './submission';

const HEADINGS: Record<WorktreeInfo['state'], string> = {
  agent: 'With an agent',
  'left-over': 'Left over',
  trash: 'In the trash',
};
const NAME_COLS = 24;

/** Something that a key does to the selected worktree, or to all of them. */
interface Command {
  key: string;
  does: string;
  run(): void;
}

function inOrder(worktrees: WorktreeInfo[]): WorktreeInfo[] {
  return Object.keys(HEADINGS).flatMap((state) => worktrees.filter((each) => each.state === state));
}

function standingSpans({ expires, landing, trouble }: WorktreeInfo): Span[] {
  if (expires === null) return landing ? landingSpans(landing) : [[trouble ?? 'folder gone', 'bad']];
  return [[daysLeft(expires), 'muted']];
}

/** Every worktree that nsq has made, in any session. */
export class Worktrees implements Dialog {
  readonly name = 'worktrees';
  readonly maxCols = 96;
  readonly submission: Submission;
  private readonly lookup: Lookup<unknown>;
  private readonly scroller = new Scroller();
  /** Stays on screen while a newer list is fetched. */
  private worktrees: WorktreeInfo[] | null = null;
  private selectedId: string | undefined;
  private agentIds = '';
  /** What each line of the list shows, as last drawn. */
  private drawn: (WorktreeInfo | undefined)[] = [];

  constructor(private readonly workspace: Workspace) {
    this.lookup = new Lookup(workspace);
    this.submission = new Submission(workspace, this, 'stays open');
    this.follow();
  }

  hints(): Hint[] {
    return [['j k', 'choose'], ...this.commands().map(({ key, does }): Hint => [key, does]), ['Esc', 'close']];
  }

  content(room: Size): DialogContent {
    const title = 'Worktrees';
    const { selected, worktrees, lookup } = this;
    this.drawn = [];
    if (worktrees === null) return { title, lines: lookup.lines(room.cols) };
    if (!selected)
      return { title, lines: paragraph('There are none. Tick Worktree when you start an agent.', room.cols) };

    const place = `${selected.state === 'trash' ? 'Was in' : 'In'} ${withTilde(selected.path, this.workspace.options.caller)}`;
    const foot = [line(), ...paragraph(place, room.cols, 'muted'), ...this.submission.lines(room.cols)];
    const nameCols = Math.min(NAME_COLS, Math.max(...worktrees.map(({ name }) => spansWidth([[name]]))) + 2);
    const rows = worktrees.flatMap((worktree, index) => {
      const row = { worktree, line: this.lineOf(worktree, nameCols, room.cols) };
      const heading = { worktree: undefined, line: line([HEADINGS[worktree.state], 'heading']) };
      return worktree.state === worktrees[index - 1]?.state ? [row] : [heading, row];
    });
    const at = rows.findIndex(({ worktree }) => worktree === selected);
    // The line above may be its heading.
    this.scroller.top = Math.min(this.scroller.top, at - 1);
    const shown = this.scroller.around(rows, at, room.rows - foot.length);
    this.drawn = shown.map(({ worktree }) => worktree);
    const position = shown.length < rows.length ? ` (${worktrees.indexOf(selected) + 1} of ${worktrees.length})` : '';
    return { title: title + position, lines: [...shown.map((row) => row.line), ...foot] };
  }

  key(key: Keystroke): void {
    const name = hotkey(key);
    const step = { j: 1, Down: 1, k: -1, Up: -1, Home: -Infinity, End: Infinity }[name];
    const command = this.commands().find((each) => each.key === name);
    if (step) this.scroll(step);
    else if (name === 'q') this.workspace.close(this);
    else if (!this.submission.running) command?.run();
  }

  scroll(lines: number): void {
    const { selected, worktrees } = this;
    if (!selected || !worktrees) return;
    this.selectedId = worktrees[Math.max(0, Math.min(worktrees.indexOf(selected) + lines, worktrees.length - 1))]?.id;
  }

  click(row: number): void {
    this.selectedId = this.drawn[row]?.id ?? this.selectedId;
  }

  follow(): void {
    const agentIds = JSON.stringify(this.workspace.agents.map(({ id }) => id));
    if (agentIds !== this.agentIds) this.reload();
    this.agentIds = agentIds;
  }

  closed(): void {
    this.lookup.cancel();
  }

  private get selected(): WorktreeInfo | undefined {
    return this.worktrees?.find(({ id }) => id === this.selectedId) ?? this.worktrees?.[0];
  }

  private agentOf({ path }: WorktreeInfo): AgentInfo | undefined {
    return this.workspace.agents.find(({ worktree }) => worktree === path);
  }

  private reload(): void {
    this.lookup.start(async (options) => {
      try {
        this.worktrees = inOrder(await this.workspace.calls.make('worktrees', {}, options));
      } catch (error) {
        if (!options.signal?.aborted) this.worktrees = null;
        throw error;
      }
    });
  }

  private lineOf(worktree: WorktreeInfo, nameCols: number, width: number): Line {
    const { name, repository, branch, session } = worktree;
    const selected = worktree === this.selected;
    const elsewhere = session !== null && session !== this.workspace.session.name;
    const left: Span[] = [
      [selected ? '▌ ' : '  ', 'key'],
      ...spread([[name, 'strong']], [['']], nameCols),
      [`${basename(repository)}  ${branch}${elsewhere ? `  in session ${session}` : ''}`, 'muted'],
    ];
    return { spans: spread(left, standingSpans(worktree), width), selected };
  }

  private commands(): Command[] {
    const { workspace, selected } = this;
    if (!selected) return [];
    const agent = this.agentOf(selected);
    const go = (id: string): void => {
      workspace.close(this);
      workspace.enter(id);
    };
    const looking: Command[] = agent ? [{ key: 'Enter', does: 'go there', run: () => go(agent.id) }] : [];
    return workspace.options.readOnly ? looking : [...looking, ...this.changesTo(selected, agent), ...this.pruning()];
  }

  private changesTo(worktree: WorktreeInfo, agent: AgentInfo | undefined): Command[] {
    const { workspace } = this;
    const reload = (): void => this.reload();
    if (worktree.state === 'trash') return [{ key: 'r', does: 'restore', run: () => this.restore(worktree) }];
    // Another session's agent is that session's to merge or remove.
    if (worktree.state === 'agent' && !agent) return [];
    const remove = (): void =>
      agent ? askToRemove(workspace, agent, true) : askToRemoveLeftOver(workspace, worktree, reload);
    return [
      { key: 'm', does: 'merge', run: () => askToMerge(workspace, agent ?? worktree, { onClose: reload }) },
      { key: 'x', does: 'remove', run: remove },
    ];
  }

  private pruning(): Command[] {
    const { workspace } = this;
    if (!this.worktrees?.some(({ state }) => state === 'left-over')) return [];
    const text = 'Each left-over worktree whose work is merged, or that has none, goes to the trash. The others stay.';
    const question = {
      name: 'prune',
      title: 'Prune the left-over worktrees?',
      body: (width: number) => paragraph(text, width),
      submit: (options: CallOptions) => workspace.calls.makeAndShow('pruneWorktrees', {}, options),
      onClose: () => this.reload(),
    };
    return [{ key: 'p', does: 'prune', run: () => workspace.open(new Decision(workspace, question)) }];
  }

  private restore({ id }: WorktreeInfo): void {
    this.submission.start(async (options) => {
      await this.workspace.calls.makeAndShow('restoreWorktree', { name: id }, options);
      this.selectedId = id;
      if (this.workspace.isOpen(this)) this.reload();
    });
  }
}
