import type { Keystroke } from '../../panes/input/keys';
import type { AgentInfo } from '../../protocol/agent-info';
import type { Size } from '../../protocol/program';
import type { CallOptions, Result } from '../../session/calls/types';
import { type Hint, hintSpans, type Line, line, paragraph } from '../chrome/spans';
import { hotkey } from '../input/keymap';
import type { Workspace } from '../workspace';
import { type Dialog, type DialogContent, Scroller } from './dialog';
import { Submission } from './submission';

type Report = Result<'check'>;

function headLines({ command, passed, exitCode, mergedWith, current }: Report, width: number): Line[] {
  const failure = exitCode === null ? 'took too long' : `failed with exit code ${exitCode}`;
  const where = mergedWith === null ? '' : `, on its work merged with ${mergedWith}`;
  return [
    ...paragraph(
      `${passed ? '✓' : '✗'} ${command} ${passed ? 'passed' : failure}${where}`,
      width,
      passed ? 'good' : 'bad',
    ),
    ...(current ? [] : paragraph('Its files changed meanwhile.', width, 'attention')),
  ];
}

/** The result of an agent's check, with the end of its output. The check runs first unless the row shows a result. */
class CheckDialog implements Dialog {
  readonly name = 'check';
  readonly maxCols = 100;
  readonly submission: Submission;
  private readonly scroller = new Scroller();
  private report: Report | null = null;

  constructor(
    private readonly workspace: Workspace,
    private readonly agent: AgentInfo,
  ) {
    this.submission = new Submission(workspace, this, 'stays open');
  }

  private get canSend(): boolean {
    return this.report?.passed === false && Boolean(this.agent.cli);
  }

  hints(): Hint[] {
    if (this.submission.running)
      return [
        ['Enter', 'leave it running'],
        ['Esc', 'cancel'],
      ];
    return [
      [this.canSend ? 's' : '', 'send to agent'],
      ['r', 'run again'],
      ['Esc', 'close'],
    ];
  }

  content({ cols, rows }: Size): DialogContent {
    const { report } = this;
    const head = [...(report ? headLines(report, cols) : []), ...this.submission.lines(cols)];
    const output = report?.output ? this.scroller.window(paragraph(report.output, cols), rows - head.length - 3) : [];
    const keys = line(...hintSpans(this.hints(), cols));
    return {
      title: `Check of ${this.agent.name}`,
      lines: [...head, ...(output.length > 0 ? [line(), ...output] : []), line(), keys],
    };
  }

  key(key: Keystroke): void {
    const name = hotkey(key);
    if (name === 'Enter' || name === 'q') return this.workspace.close(this);
    if (this.submission.running || this.scroller.page(name)) return;
    if (name === 'r') this.show('check');
    if (name === 's' && this.canSend) this.submission.start((options) => this.send(options));
    this.scroll({ j: 1, Down: 1, k: -1, Up: -1 }[name] ?? 0);
  }

  scroll(lines: number): void {
    this.scroller.top += lines;
  }

  show(call: 'check' | 'lastCheck'): void {
    const { workspace, agent } = this;
    this.report = null;
    this.submission.start(async (options) => {
      const report = await workspace.calls.make(call, { agent: agent.id }, options);
      this.report = report;
      // A failure says why at its end.
      this.scroller.top = Number.MAX_SAFE_INTEGER;
      if (report && !workspace.isOpen(this))
        workspace.say(`The check of ${report.name} ${report.passed ? 'passed' : 'failed'}.`, !report.passed);
    });
  }

  private async send(options: CallOptions): Promise<void> {
    await this.workspace.calls.makeAndShow('sendCheck', { agent: this.agent.id }, options);
    this.workspace.close(this);
  }
}

export function openCheck(workspace: Workspace, agent: AgentInfo): void {
  const dialog = new CheckDialog(workspace, agent);
  workspace.open(dialog);
  dialog.show(agent.check && agent.check.state !== 'running' ? 'lastCheck' : 'check');
}
