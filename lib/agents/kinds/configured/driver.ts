import { Refusal } from '../../../errors/refusal';
import type { UserInput } from '../../../protocol/keys';
import type { Driver, DriverPort } from '../../adapter';
import { Draft } from '../../driver/draft';
import { emit } from '../../driver/emit';
import { draftInTheWay, pasted } from '../../driver/input-box';
import { comesTrue, pause } from '../../driver/interruption';
import { keepFields } from '../../driver/kept';
import { isCommand } from '../../driver/receipts';
import { parseReport, type Report, ReportBoard } from '../../driver/reports';
import { Requests } from '../../driver/requests';
import { TurnSignals } from '../../driver/turn-signals';
import { plainKeys } from '../plain/command';
import { OutputTurns } from './output-turns';

const GUESSED = 'status guessed from output and silence';
// Some CLIs take an Enter that follows a paste closely for a part of it.
const ENTER_AFTER_PASTE_MS = 500;
// A hook of its own has to start nsq first.
const INTERRUPT_REPORTED_WITHIN_MS = 8000;

/** Follows a CLI that has no adapter: by its reports from the first one on, and until then by its output. */
export class ConfiguredDriver implements Driver {
  private readonly turns: TurnSignals;
  private readonly guesses: OutputTurns;
  private readonly board: ReportBoard;
  private readonly requests: Requests<never>;
  private readonly draft: Draft;
  private hasReports = false;
  /** It tells when a turn begins. One that only tells of the end has its turn begun by the prompt. */
  private reportsWork = false;
  private readonly hadFirstPrompt: boolean;

  constructor(
    private readonly port: DriverPort,
    silenceMs: number,
    firstPrompt: string | null,
  ) {
    this.hadFirstPrompt = firstPrompt !== null;
    this.turns = new TurnSignals(port);
    this.guesses = new OutputTurns(port, this.turns, silenceMs);
    this.board = new ReportBoard(port);
    this.requests = new Requests(port);
    this.draft = new Draft(port);
    keepFields(port, 'configured', this, () => ({
      hasReports: this.hasReports,
      reportsWork: this.reportsWork,
      hadFirstPrompt: this.hadFirstPrompt,
    }));
    if (!this.hasReports) emit(port, { type: 'notice', text: GUESSED });
    if (firstPrompt !== null) this.prompted(firstPrompt);
  }

  report(text: string): void {
    const report = parseReport(text);
    if (!report) return;
    const isFirst = !this.hasReports;
    this.hasReports = true;
    this.guesses.stop();
    this.board.apply(report);
    if (isFirst) emit(this.port, { type: 'notice', text: null });
    this.turns.ready();
    if (report.id === '') this.moveTurn(report, isFirst);
    this.requests.showReported(this.board.blocked);
  }

  output(): void {
    if (!this.hasReports) this.guesses.output();
  }

  resized(): void {
    this.guesses.expectEcho();
  }

  input(input: UserInput): void {
    if (this.board.blocked) return;
    if (input.type === 'key' && input.key === 'Enter') this.guesses.prompted();
    else this.guesses.expectEcho();
    this.draft.take(input);
  }

  checkTakesPrompts(): void {
    if (this.hasReports) return;
    const cause = 'It sends no reports, so it may be at a dialog that Enter would approve. Nothing was sent.';
    throw new Refusal('dialogs-unseen', cause);
  }

  async submit(prompt: string, force: boolean): Promise<void> {
    const { port, draft } = this;
    if (!force) this.checkTakesPrompts();
    if (draft.present && !force) throw draftInTheWay();
    if (draft.present)
      for (let line = 0; line < draft.lines; line++) for (const key of ['C-u', 'BSpace']) port.press(key);
    draft.clear();
    if (port.takesPastes()) await this.paste(prompt);
    else await plainKeys(port).submit(prompt, force);
    this.prompted(prompt);
  }

  /** Presses Ctrl+C only once, since a second one ends many a CLI. */
  async interrupt(): Promise<boolean> {
    const rests = (): boolean => !this.turns.running && !this.board.blocked;
    if (rests()) return false;
    this.port.press('C-c');
    if (!this.hasReports) this.guesses.interrupted();
    else if (!(await comesTrue(() => rests() || this.port.scope.closed, INTERRUPT_REPORTED_WITHIN_MS)))
      throw new Refusal('not-interrupted', 'It was sent Ctrl+C, and has not reported a stop. Look at its pane.');
    emit(this.port, { type: 'interrupt-confirmed' });
    return true;
  }

  unsavedWork(): string | null {
    return this.draft.present ? 'a draft in its input box' : null;
  }

  private async paste(prompt: string): Promise<void> {
    this.guesses.expectEcho();
    this.port.write(pasted(prompt));
    await pause(ENTER_AFTER_PASTE_MS);
    if (this.port.summary().ready && !this.port.scope.closed) return this.port.press('Enter');
    this.draft.restore(prompt);
    throw new Refusal(
      'not-submitted',
      'It asked something, or ended, before the prompt was submitted. Look at its pane.',
    );
  }

  private prompted(prompt: string): void {
    // A command of its own may start no turn, and then no report would end one.
    if (this.reportsWork || (this.hasReports && isCommand(prompt))) return this.turns.expect(prompt);
    this.turns.start(prompt);
    if (this.hasReports) return;
    this.guesses.prompted();
    this.guesses.awaitSilence();
  }

  private moveTurn({ state, text }: Report, isFirst: boolean): void {
    const { turns } = this;
    if (state === 'working') this.reportsWork = true;
    if (state === 'working' && !turns.running) turns.start();
    if (state === 'error') turns.fail(text);
    // As it starts, it rests for a moment before it takes up its first prompt.
    const isStarting = isFirst && this.hadFirstPrompt;
    if ((state === 'idle' || state === 'clear') && !isStarting && turns.running) turns.interrupt();
    if (state !== 'done') return;
    if (!turns.running && this.port.summary().status !== 'finished') turns.start();
    turns.say(text);
    turns.end();
  }
}
