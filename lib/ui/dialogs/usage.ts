import { basename } from 'node:path';
import { Scope } from '../../lifetime/scope';
import { Timer } from '../../lifetime/timer';
import type { Keystroke } from '../../panes/input/keys';
import type { AgentInfo } from '../../protocol/agent-info';
import { progressText } from '../../protocol/budget';
import { accountLimitName } from '../../protocol/limit-text';
import type { Size } from '../../protocol/program';
import { contextFill, GROUPINGS, type Spending, tokensOf, type UsageReport, type UsageRow } from '../../protocol/usage';
import { dollarsText, memoryText, tokensText } from '../../text/amounts';
import { clockTime } from '../../text/durations';
import { plainLine } from '../../text/plain';
import { around } from '../actions/handler';
import { errorText } from '../calls/error-text';
import { type Hint, type Line, line, paragraph, type Span, spread } from '../chrome/spans';
import type { Role } from '../chrome/theme';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { type Dialog, type DialogContent, Scroller } from './dialog';

const REFRESH_MS = 3000;
const NAME_COLS = 22;
const FIGURE_COLS = 16;
const LEAST_BAR_COLS = 6;
const WARN_AT_PERCENT = 80;

const PERIODS = [
  { name: 'in all', sinceMs: () => 0 },
  { name: 'today', sinceMs: () => new Date().setHours(0, 0, 0, 0) },
  { name: 'in the last 7 days', sinceMs: () => Date.now() - 7 * 86_400_000 },
];

/** A name, a bar that is filled by `share`, and figures. A null share leaves the bar out. */
function barLine(name: Span, share: number | null, role: Role, figures: string, width: number): Line {
  const nameCols = Math.min(NAME_COLS, width - FIGURE_COLS - LEAST_BAR_COLS);
  const barCols = Math.max(0, width - nameCols - FIGURE_COLS - 1);
  const filled = Math.ceil(Math.min(1, share ?? 0) * barCols);
  const bar: Span[] = [
    ['█'.repeat(filled), role],
    [(share === null ? ' ' : '·').repeat(barCols - filled), 'border'],
  ];
  return line(...spread([[plainLine(name[0]), name[1]]], [], nameCols), [' '], ...bar, [figures.padStart(FIGURE_COLS)]);
}

const figuresOf = (spent: Spending): string =>
  `${spent.input === null ? '-' : tokensText(tokensOf(spent))}${(spent.cost === null ? '-' : dollarsText(spent.cost)).padStart(9)}`;

function nameOf({ name, removed }: UsageRow): Span {
  return removed ? [`${name} (removed)`, 'muted'] : [name === null ? 'no repository' : basename(name), 'strong'];
}

function spendingLines({ rows, total, costIsPartial }: UsageReport, width: number): Line[] {
  if (rows.length === 0) return [line(['Nothing has been spent.', 'muted'])];
  const most = Math.max(1, ...rows.map(tokensOf));
  return [
    ...rows.map((row) => barLine(nameOf(row), tokensOf(row) / most, 'accent', figuresOf(row), width)),
    barLine(['total'], null, 'plain', figuresOf(total), width),
    ...(costIsPartial ? paragraph('The cost leaves out the agents whose CLI reports none.', width, 'muted') : []),
  ];
}

const roleAt = (percent: number): Role => (percent >= 100 ? 'bad' : percent >= WARN_AT_PERCENT ? 'attention' : 'good');

function limitLines({ limits }: UsageReport, width: number): Line[] {
  return limits.map((limit) => {
    const { usedPercent, resetsAt } = limit;
    const figures = `${Math.round(usedPercent)}%${(resetsAt ? clockTime(resetsAt) : '-').padStart(11)}`;
    return barLine([accountLimitName(limit, limits), 'strong'], usedPercent / 100, roleAt(usedPercent), figures, width);
  });
}

function budgetLines({ dailyBudgets }: UsageReport, width: number): Line[] {
  return dailyBudgets.map((budget) => {
    const share = budget.used / budget.amount;
    return barLine(
      [progressText(budget, budget.used), 'strong'],
      share,
      roleAt(share * 100),
      `${Math.round(share * 100)}%`,
      width,
    );
  });
}

function agentLine({ name, usage, memory, asleep }: AgentInfo, width: number): Line {
  const percent = contextFill(usage)?.percent;
  const held = asleep ? 'asleep' : memory === null ? '-' : memoryText(memory);
  const figures = `${percent === undefined ? '-' : `${percent}%`}${held.padStart(9)}`;
  return barLine([name, 'strong'], percent === undefined ? null : percent / 100, roleAt(percent ?? 0), figures, width);
}

function section(heading: string, columns: string, lines: Line[], width: number): Line[] {
  return lines.length === 0
    ? []
    : [line(), line(...spread([[heading, 'heading']], [[columns, 'muted']], width)), ...lines];
}

/** What has been spent, how near each account is to its limits, and each agent's context and memory. */
export class UsageScreen implements Dialog {
  readonly name = 'usage';
  readonly maxCols = 90;
  private readonly scope = new Scope();
  private readonly nextRefresh = new Timer(this.scope);
  private readonly scroller = new Scroller();
  private wanted = { by: GROUPINGS[0] as (typeof GROUPINGS)[number], period: PERIODS[0]! };
  private shown: { heading: string; report: UsageReport; agents: AgentInfo[] } | null = null;
  private error: string | null = null;

  constructor(private readonly workspace: Workspace) {
    workspace.terminal.scope.defer(() => this.scope.close());
    void this.refresh();
  }

  hints(): Hint[] {
    return [
      ['Tab', 'group'],
      ['t', 'time'],
      ['j k', 'scroll'],
      ['Esc', 'close'],
    ];
  }

  content({ cols, rows }: Size): DialogContent {
    const title = 'Usage';
    if (this.error !== null) return { title, lines: paragraph(this.error, cols, 'bad') };
    if (!this.shown) return { title, lines: [line(['Looking…', 'muted'])] };
    const { heading, report, agents } = this.shown;
    const lines = [
      ...section(heading, 'tokens     cost', spendingLines(report, cols), cols).slice(1),
      ...section('Daily budget', 'used', budgetLines(report, cols), cols),
      ...section('Limits', 'used     resets', limitLines(report, cols), cols),
      ...section(
        'Now',
        'context   memory',
        agents.map((agent) => agentLine(agent, cols)),
        cols,
      ),
    ];
    return { title, lines: this.scroller.window(lines, rows) };
  }

  key(key: Keystroke): void {
    const name = hotkey(key);
    const { by, period } = this.wanted;
    if (name === 'q') return this.workspace.close(this);
    if (name === 'Tab') this.wanted = { by: around(GROUPINGS, by, 1)!, period };
    else if (name === 't') this.wanted = { by, period: around(PERIODS, period, 1)! };
    else return void (this.scroller.page(name) || this.scroll({ j: 1, Down: 1, k: -1, Up: -1 }[name] ?? 0));
    void this.refresh();
  }

  scroll(lines: number): void {
    this.scroller.top += lines;
  }

  closed(): void {
    this.scope.close();
  }

  private async refresh(): Promise<void> {
    const { workspace, wanted } = this;
    const { by, period } = wanted;
    try {
      const report = await workspace.calls.make('usage', { by, sinceMs: period.sinceMs() });
      const agents = await workspace.calls.make('measure', {});
      if (wanted !== this.wanted) return;
      this.shown = { heading: `By ${by === 'cli' ? 'CLI' : by}, ${period.name}`, report, agents };
      this.error = null;
    } catch (error) {
      this.error = errorText(error, workspace.keymap);
    }
    if (this.scope.closed) return;
    workspace.redraw();
    this.nextRefresh.set(REFRESH_MS, () => void this.refresh());
  }
}
