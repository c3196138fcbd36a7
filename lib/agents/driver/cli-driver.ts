import { Refusal } from '../../errors/refusal';
import { Timer } from '../../lifetime/timer';
import type { UserInput } from '../../protocol/keys';
import type { Answer, Request } from '../../status/types';
import type { Diagnosis, Driver, DriverPort, DriverSpec, Receipt, Relaunch, Settlement, Typing } from '../adapter';
import type { Entry } from '../transcript/history';
import { emit } from './emit';
import { InputBox, pasted } from './input-box';
import { comesTrue, INTERRUPT_WORKS_WITHIN_MS, interruptUntil } from './interruption';
import { keepFields } from './kept';
import type { Chord, KeyBindings } from './key-bindings';
import { Notices } from './notices';
import { findInRecord, isCommand, Receipts } from './receipts';
import { parseReport, type Report, ReportBoard } from './reports';
import { GRANTED_BY_NSQ, type Pending, Requests } from './requests';
import { SilentStart } from './silent-start';
import { carryOnAfterSuspend } from './suspension';
import { TurnSignals } from './turn-signals';

// The hook for the same dialog is on its way, or the dialog is about to be granted unseen.
const REPORTED_DIALOG_HOLD_MS = 2000;
// A CLI speaks within a second or two of its first frame.
const SPEAKS_WITHIN_MS = 6000;
// How long after a report of work a hook may still come, and say more about the prompt.
const HOOK_FOLLOWS_WITHIN_MS = 3000;
// An Escape that only leaves vim's insert mode has no effect to wait for.
const LEAVES_INSERT_MODE_WITHIN_MS = 1000;
// A hook tells of an interrupt before the CLI's screen has taken it in. With a prompt in its own queue, it never rests.
const RESTS_WITHIN_MS = 1000;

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

/** Joins the parts that following any agent CLI takes: its reports, input box, prompts, turns and requests. */
export abstract class CliDriver<Handle> implements Driver {
  protected readonly notices: Notices;
  protected readonly turns: TurnSignals;
  protected readonly requests: Requests<Handle>;
  protected readonly box: InputBox;
  protected readonly receipts: Receipts;
  protected readonly board: ReportBoard;
  protected hasReports = false;
  protected readonly speaksWithinMs: number = SPEAKS_WITHIN_MS;
  protected abstract readonly lastWords: LastWords;
  private readonly silentStart: SilentStart;
  private readonly reportedDialog: Timer;
  /** The request in whose text field the user is typing, where a digit is only a digit. */
  private typingIn: string | null = null;
  /** A prompt, from just before it is typed until the receipts follow it. */
  private entering: string | null = null;

  constructor(
    protected readonly port: DriverPort,
    protected readonly spec: DriverSpec,
  ) {
    this.board = new ReportBoard(port);
    this.turns = new TurnSignals(port);
    this.requests = new Requests(port);
    this.notices = new Notices(port);
    this.box = new InputBox(port, () => this.board.blocked !== undefined);
    this.receipts = new Receipts(port);
    this.silentStart = new SilentStart(port, () => this.speaksWithinMs);
    port.scope.defer(this.turns.changed.listen(() => this.turnChanged()));
    this.reportedDialog = new Timer(port.scope);
    if (spec.withoutLayer) this.notices.flagsRejected();
    this.spec = {
      ...spec,
      withoutLayer: port.keep('without-layer', () => this.spec.withoutLayer) ?? spec.withoutLayer,
    };
    const isTakenOver = keepFields(port, 'cli', this, () => ({
      hasReports: this.hasReports,
      typingIn: this.typingIn,
      entering: this.entering,
    }));
    if (isTakenOver) this.takeOver();
  }

  /** A turn or a dialog is under way, or a turn is about to be. */
  protected get busy(): boolean {
    const { turnRunning, turnExpected } = this.port.summary();
    return turnRunning || turnExpected || this.requests.dialogOpen;
  }

  /** There is nothing to interrupt. */
  private get rests(): boolean {
    return !this.port.summary().turnRunning && this.requests.all.length === 0;
  }

  abstract answer(request: Request, answer: Answer, settlement?: Settlement): Promise<void>;

  /** The launch waits neither for the diagnosis nor for the user's keys to be read. */
  diagnosedBy(diagnosis: Promise<Diagnosis>): this {
    void this.refreshKeys();
    void diagnosis.then(({ problems }) => this.notices.diagnosed(problems[0]));
    return this;
  }

  report(text: string): void {
    const report = parseReport(text);
    if (!report) return;
    const wasBlocked = this.board.blocked !== undefined;
    this.board.apply(report);
    this.hasReports = true;
    this.silentStart.end();
    if (!this.port.summary().heard) emit(this.port, { type: 'heard' });
    if (report.id === '') {
      this.noticeWork(report);
      this.ownReport(report);
    }
    if (this.board.blocked) {
      if (!wasBlocked) this.box.showCover();
      return this.blocked();
    }
    this.reportedDialog.cancel();
    this.requests.showReported(undefined);
    if (!wasBlocked) return;
    this.unblocked?.(report);
    this.box.showCover();
  }

  input(input: UserInput): void {
    if (input.type === 'key' && input.key === 'C-z') return carryOnAfterSuspend(this.port, this.box);
    if (this.silentStart.takes(input)) return;
    if (!this.requests.dialogOpen && !this.board.blocked) return this.box.take(input);
    const [shown, ...others] = this.requests.all;
    // Of two requests, either may be the one on screen.
    if (!shown || others.length > 0 || input.type !== 'key') return;
    const { request } = shown;
    if (this.typingIn === request.id && input.text !== null) return;
    if (this.keyInDialog?.(input.key, shown)) return;
    if (input.key === 'Tab' || (input.text !== null && request.kind !== 'permission')) this.typingIn = request.id;
  }

  output(): void {
    this.box.output();
    this.turns.output();
  }

  async submit(prompt: string, force: boolean): Promise<Receipt | void> {
    await this.refreshKeys();
    this.box.makeRoom(force);
    // With no hook to carry it, the note is typed.
    const hasNoHooks = this.notices.silent || this.spec.withoutLayer;
    const note = hasNoHooks && !isCommand(prompt) ? this.port.note() : null;
    const text = note === null ? prompt : `${prompt}\n\n${note}`;
    this.entering = text;
    this.port.save();
    try {
      this.enter(text);
    } finally {
      this.entering = null;
    }
    const receipt = await this.awaitReceipt(text);
    if (receipt.doubt !== null) this.box.takeOut(text);
    else if (note !== null) this.port.noteTold(note);
    return receipt;
  }

  receiptOf(prompt: string): Promise<Receipt> | null {
    const inherited = this.receipts.takeInherited(prompt)?.then((receipt) => {
      if (receipt.doubt === null) return receipt;
      // That host may have ended before it had written the prompt, or the key after it.
      this.box.takeOut(prompt);
      this.turns.stopExpecting();
      return receipt;
    });
    return inherited ?? null;
  }

  async findPrompts(typings: readonly Typing[]): Promise<boolean[] | null> {
    const conversation = this.port.summary().conversation ?? this.spec.conversation;
    const entries = conversation === null ? null : await this.readRecord(conversation).catch(() => null);
    return entries && findInRecord(entries, typings);
  }

  async grantOpen(): Promise<void> {
    // One that cannot be granted stays open, and is shown as any other.
    await Promise.allSettled(
      this.requests.grantable.map((request) => this.answer(request, { type: 'yes' }, GRANTED_BY_NSQ)),
    );
  }

  // An interrupt and a prompt must not cross:
  //
  //   prompt, interrupt    too soon, the interrupt misses the turn, or the CLI drops the prompt unrecorded
  //   interrupt, prompt    too soon, the CLI runs the prompt and puts it back in its input box as well
  interrupt(): Promise<boolean> {
    return this.box.holdDuring(async () => {
      await this.receipts.answered();
      await this.turns.begun();
      const isInterrupted = await this.stopTurn();
      if (isInterrupted) emit(this.port, { type: 'interrupt-confirmed' });
      return isInterrupted;
    });
  }

  unsavedWork(): string | null {
    if (this.box.isUnderMenu) return 'a menu open';
    return this.box.draft.present ? 'a draft in its input box' : null;
  }

  exit(code: number): Relaunch | null {
    // As after /exit.
    if (code === 0 && this.receipts.awaitsCommand) this.receipts.accept();
    if (code === 0 || this.port.summary().conversation !== null) return null;
    const words = this.port.screenText().replace(/\s+/g, ' ');
    if (this.spec.conversation !== null && this.lastWords.lostConversation.test(words)) return 'lost-conversation';
    return !this.spec.withoutLayer && this.lastWords.rejectedFlags.test(words) ? 'rejected-flags' : null;
  }

  /** A report says that no dialog is open any more. */
  protected unblocked?(report: Report): void;

  /** The user's own keys. They are read again before each use, since a CLI takes a change of them at once. */
  protected readKeys?(): Promise<KeyBindings>;

  /** The conversation, from the CLI's own record. */
  protected abstract readRecord(conversation: string): Promise<Entry[]>;

  /** The keys that turn down the dialog that is open. */
  protected dismissal(): Chord {
    return ['Escape'];
  }

  protected hookHeard(): void {
    this.silentStart.end();
    this.notices.hookHeard();
  }

  /** False if there was nothing to interrupt. */
  protected async stopTurn(): Promise<boolean> {
    await this.refreshKeys();
    // At a trust dialog, which no hook tells of, Escape would quit.
    if (this.rests) return false;
    const before = this.turns.interruptions;
    const isOver = (): boolean => this.rests || this.port.scope.closed;
    const wasInserting = !this.box.draft.inNormalMode;
    await interruptUntil(
      () => isOver() || this.turns.interruptions > before,
      () => this.pressInterrupt(),
    );
    await comesTrue(isOver, RESTS_WITHIN_MS);
    if (wasInserting && !this.requests.dialogOpen) this.box.resumeInserting();
    return true;
  }

  protected enter(prompt: string): void {
    this.box.enter(prompt);
  }

  /** Follows a prompt that has just been typed. */
  protected async awaitReceipt(prompt: string): Promise<Receipt> {
    const wasExpecting = this.port.summary().turnExpected;
    this.turns.expect(prompt);
    let isTaken = false;
    try {
      const receipt = await this.receipts.follow(prompt);
      isTaken = receipt.doubt === null;
      return receipt;
    } finally {
      this.box.stopWatching();
      if (!isTaken && !wasExpecting) this.turns.stopExpecting();
    }
  }

  /** Takes a key that was typed in the only open dialog. False if it is not one that answers. */
  protected keyInDialog?(key: string, entry: Pending<Handle>): boolean;

  /** Presses the keys once the dialog takes them, and only if it is certain to be the dialog of this request. */
  protected async answerByKeys(
    request: Request,
    keys: DialogKey[],
    delays: KeyDelays,
    settlement: Settlement,
  ): Promise<Pending<Handle>> {
    const openedMs = this.requests.all.find((entry) => entry.request.id === request.id)?.openedMs ?? -Infinity;
    const remainingMs = (): number =>
      Math.max(this.box.lastTypingMs + delays.afterTypingMs, openedMs + delays.afterOpeningMs) - performance.now();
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

  private takeOver(): void {
    if (this.entering !== null) {
      this.receipts.inherit(this.entering);
      this.turns.expect(this.entering);
    }
    this.entering = null;
    // A subclass has its own fields only once its constructor has run.
    queueMicrotask(() => {
      void this.refreshKeys();
      if (this.board.blocked) this.blocked();
    });
  }

  /** A turn that breaks off may leave the prompts that it had not taken in the input box. */
  private turnChanged(): void {
    const { status } = this.port.summary();
    if (this.receipts.hasUnrecorded && (status === 'idle' || status === 'failed')) this.box.mayHoldLeftover = true;
    this.receipts.turnChanged();
  }

  private async refreshKeys(): Promise<void> {
    if (this.readKeys) this.box.keys = await this.readKeys();
  }

  /** A report of work is the first sign that a prompt was taken, and the only one where hooks are off. */
  private noticeWork({ state }: Report): void {
    if (state !== 'working' || this.port.summary().turnRunning) return;
    this.receipts.notice(this.notices.silent || this.spec.withoutLayer ? 0 : HOOK_FOLLOWS_WITHIN_MS);
  }

  /** Returns how long its effect may take. */
  private pressInterrupt(): number {
    const { draft, keys } = this.box;
    const chord = this.requests.dialogOpen ? this.dismissal() : keys.interrupt[0];
    if (!chord) throw new Refusal('no-interrupt-key', 'Its settings leave no key that nsq can press to interrupt it.');
    const wasInserting = !draft.inNormalMode;
    this.box.press(chord);
    for (const key of chord) this.input({ type: 'key', key, text: null });
    return wasInserting && draft.inNormalMode ? LEAVES_INSERT_MODE_WITHIN_MS : INTERRUPT_WORKS_WITHIN_MS;
  }
}
