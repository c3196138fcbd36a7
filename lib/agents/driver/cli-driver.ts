import { Refusal } from '../../errors/refusal';
import { Timer } from '../../lifetime/timer';
import type { UserInput } from '../../protocol/keys';
import type { Answer, Request } from '../../status/types';
import type { Diagnosis, Driver, DriverPort, LaunchSpec, Relaunch, Settlement } from '../adapter';
import { Draft } from './draft';
import { emit } from './emit';
import { Notices } from './notices';
import { parseReport, type Report, ReportBoard } from './reports';
import { GRANTED_BY_NSQ, type Pending, Requests } from './requests';
import { TurnSignals } from './turn-signals';

// The hook for the same dialog is on its way, or the dialog is about to be granted unseen.
const REPORTED_DIALOG_HOLD_MS = 2000;
// Back to the start of the line, the break before it, on to the end of the line, the break after it.
const ERASE_LINE = ['C-u', 'BSpace', 'C-k', 'Delete'];

/** What a CLI prints before it exits, when it would start if it were asked differently. */
interface LastWords {
  lostConversation: RegExp;
  rejectedFlags: RegExp;
}

export type DialogKey = string | { paste: string };

/** How long a CLI keeps keys from a new dialog, so that nobody answers it by accident. */
interface KeyDelays {
  afterTypingMs: number;
  afterOpeningMs: number;
}

function pasted(text: string): string {
  return `\x1b[200~${text}\x1b[201~`;
}

/** What following any agent CLI takes: its reports, its input box and the keys that answer its dialogs. */
export abstract class CliDriver<Handle> implements Driver {
  protected readonly notices: Notices;
  protected readonly turns: TurnSignals;
  protected readonly requests: Requests<Handle>;
  protected readonly draft = new Draft();
  protected readonly board = new ReportBoard();
  protected hasReports = false;
  /** As `performance.now()` tells it, like every time here that a duration is taken from. */
  protected lastTypingMs = -Infinity;
  protected abstract readonly lastWords: LastWords;
  private readonly inputPause: Timer;
  private readonly reportedDialog: Timer;
  /** The request in whose text field the user is typing, where a digit is only a digit. */
  private typingIn: string | null = null;

  constructor(
    protected readonly port: DriverPort,
    protected readonly spec: LaunchSpec,
  ) {
    this.turns = new TurnSignals(port);
    this.requests = new Requests(port);
    this.notices = new Notices(port);
    this.inputPause = new Timer(port.scope);
    this.reportedDialog = new Timer(port.scope);
    if (spec.withoutLayer) this.notices.flagsRejected();
  }

  /** A turn or a dialog is under way, or a turn is about to be. */
  protected get busy(): boolean {
    const { turnRunning, turnExpected } = this.port.summary();
    return turnRunning || turnExpected || this.requests.dialogOpen;
  }

  abstract answer(request: Request, answer: Answer, settlement?: Settlement): Promise<void>;

  /** The launch does not wait for the diagnosis. */
  diagnosedBy(diagnosis: Promise<Diagnosis>): this {
    void diagnosis.then(({ problems }) => this.notices.diagnosed(problems[0]));
    return this;
  }

  report(text: string): void {
    const report = parseReport(text);
    if (!report) return;
    const wasBlocked = this.board.blocked !== undefined;
    this.board.apply(report);
    this.hasReports = true;
    if (!this.port.summary().heard) emit(this.port, { type: 'heard' });
    if (report.id === '') this.ownReport(report);
    if (this.board.blocked) {
      if (!wasBlocked) emit(this.port, { type: 'input-covered', covered: true });
      return this.blocked();
    }
    this.reportedDialog.cancel();
    this.requests.showReported(undefined);
    if (!wasBlocked) return;
    this.unblocked?.(report);
    emit(this.port, { type: 'input-covered', covered: false });
  }

  input(input: UserInput): void {
    if (!this.requests.dialogOpen && !this.board.blocked) return this.edit(input);
    const [shown, ...others] = this.requests.all;
    // Of two requests, either may be the one on screen.
    if (!shown || others.length > 0 || input.type !== 'key') return;
    const { request } = shown;
    if (this.typingIn === request.id && input.text !== null) return;
    if (this.keyInDialog?.(input.key, shown)) return;
    if (input.key === 'Tab' || (input.text !== null && request.kind !== 'permission')) this.typingIn = request.id;
  }

  submit(prompt: string, force: boolean): Promise<void> | void {
    if (this.draft.present) {
      if (!force) throw new Refusal('draft-in-input', 'There is a draft in its input box.');
      for (let line = this.draft.lines; line > 0; line--) for (const key of ERASE_LINE) this.port.press(key);
      this.draft.clear();
    }
    this.type(prompt);
  }

  async grantOpen(): Promise<void> {
    // One that cannot be granted stays open, and is shown as any other.
    await Promise.allSettled(
      this.requests.grantable.map((request) => this.answer(request, { type: 'yes' }, GRANTED_BY_NSQ)),
    );
  }

  async interrupt(): Promise<boolean> {
    await this.turns.begun();
    // At a trust dialog, which no hook tells of, Escape would quit.
    if (!this.port.summary().turnRunning && this.requests.all.length === 0) return false;
    this.port.press('Escape');
    this.input({ type: 'key', key: 'Escape', text: null });
    return true;
  }

  exit(code: number): Relaunch | null {
    if (code === 0 || this.port.summary().conversation !== null) return null;
    const words = this.port.screenText().replace(/\s+/g, ' ');
    if (this.spec.conversation !== null && this.lastWords.lostConversation.test(words)) return 'lost-conversation';
    return !this.spec.withoutLayer && this.lastWords.rejectedFlags.test(words) ? 'rejected-flags' : null;
  }

  /** A report says that no dialog is open any more. */
  protected unblocked?(report: Report): void;

  protected type(prompt: string): void {
    this.turns.expect(prompt);
    this.lastTypingMs = performance.now();
    this.enter(prompt);
  }

  protected enter(prompt: string): void {
    // After a last word such as @file, Enter would pick a completion. The space ends the word.
    this.port.write(`${pasted(`${prompt} `)}\r`);
  }

  /** Takes a key that was typed in the only open dialog. False if it is not one that answers. */
  protected keyInDialog?(key: string, entry: Pending<Handle>): boolean;

  /** Keeps the next prompt from being typed for that long. */
  protected pauseInput(ms: number, then?: () => void): void {
    emit(this.port, { type: 'input-covered', covered: true });
    this.inputPause.set(ms, () => {
      this.resumeInput();
      then?.();
    });
  }

  protected resumeInput(): void {
    this.inputPause.cancel();
    emit(this.port, { type: 'input-covered', covered: this.board.blocked !== undefined });
  }

  protected edit(input: UserInput): void {
    this.draft.take(input);
    if (input.type !== 'click') this.lastTypingMs = performance.now();
  }

  /** Presses the keys once the dialog takes them, and only if it is certain to be the dialog of this request. */
  protected async answerByKeys(
    request: Request,
    keys: DialogKey[],
    delays: KeyDelays,
    settlement: Settlement,
  ): Promise<Pending<Handle>> {
    const openedMs = this.requests.all.find((entry) => entry.request.id === request.id)?.openedMs ?? -Infinity;
    const remainingMs = (): number =>
      Math.max(this.lastTypingMs + delays.afterTypingMs, openedMs + delays.afterOpeningMs) - performance.now();
    while (remainingMs() > 0) await new Promise((resolve) => setTimeout(resolve, remainingMs()));
    if (this.requests.all.length > 1 || this.typingIn === request.id) {
      throw new Refusal(
        'keys-uncertain',
        'It takes keys to answer this, and nsq cannot tell what they would hit. Answer it in its pane.',
      );
    }
    const entry = this.requests.claim(request, settlement);
    for (const key of keys) {
      if (typeof key === 'string') this.port.press(key);
      else this.port.write(pasted(key.paste));
    }
    return entry;
  }

  protected blocked(): void {
    const show = (): void => this.requests.showReported(this.board.blocked);
    if (this.notices.hooksHeard) this.reportedDialog.set(REPORTED_DIALOG_HOLD_MS, show);
    else show();
  }

  protected ownReport({ state, text }: Report): void {
    if (state === 'blocked' || state === 'clear') return;
    this.turns.reported(state, text);
    this.turns.ready();
    if (state !== 'idle') this.notices.hooksDue();
  }

  /** Settings, or a resumed conversation, can bypass permissions with no flag to show for it. */
  protected noteMode(mode: string | undefined): void {
    const bypassing = mode === 'bypassPermissions';
    if (mode !== undefined && bypassing !== this.port.summary().bypassing)
      emit(this.port, { type: 'bypass-changed', bypassing });
  }

  protected follow(conversation: string, transcript: string | null): void {
    const known = this.port.summary();
    if (known.conversation === conversation && known.transcript === transcript) return;
    emit(this.port, { type: 'conversation-changed', conversation, transcript });
  }
}
