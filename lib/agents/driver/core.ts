import type { Diagnosis, DriverPort, DriverSpec } from '../adapter';
import { emit } from './emit';
import { InputBox } from './input-box';
import { keepFields } from './kept';
import { Notices } from './notices';
import { Receipts } from './receipts';
import { ReportBoard } from './reports';
import { Requests } from './requests';
import { SilentStart } from './silent-start';
import { TurnSignals } from './turn-signals';

// A CLI speaks within a second or two of its first frame.
const SPEAKS_WITHIN_MS = 6000;

interface CoreOptions {
  /** The launch does not wait for it. A driver that takes over has none. */
  diagnosis?: Promise<Diagnosis>;
  /** How long the CLI may show a screen before it has to send a hook or a report. */
  speaksWithinMs?: number;
  /** What to call the screen at which it has stayed silent for that long, if it is a known one. */
  silentScreen?: () => string | undefined;
  /** False for a CLI that is never given any. */
  usesHooks?: boolean;
  /** Whether something that no report tells of is over its input box. Call `box.showCover` when that changes. */
  isCovered?: () => boolean;
}

/** What the parts of one driver share: the launch's turns, requests, input box and prompts. */
export class DriverCore<Handle = unknown> {
  readonly spec: DriverSpec;
  readonly notices: Notices;
  readonly turns: TurnSignals;
  readonly requests: Requests<Handle>;
  readonly box: InputBox;
  readonly receipts: Receipts;
  readonly board: ReportBoard;
  readonly silentStart: SilentStart;
  private readonly usesHooks: boolean;
  hasReports = false;
  /** The request in whose text field the user is typing, where a digit is only a digit. */
  typingIn: string | null = null;
  /** A prompt, from just before it is typed until the receipts follow it. */
  entering: string | null = null;

  constructor(
    readonly port: DriverPort,
    spec: DriverSpec,
    {
      diagnosis,
      speaksWithinMs = SPEAKS_WITHIN_MS,
      usesHooks = true,
      isCovered = () => false,
      silentScreen,
    }: CoreOptions = {},
  ) {
    this.usesHooks = usesHooks;
    this.board = new ReportBoard(port);
    this.turns = new TurnSignals(port);
    this.requests = new Requests(port);
    this.notices = new Notices(port);
    this.box = new InputBox(port, () => this.board.blocked !== undefined || isCovered());
    this.receipts = new Receipts(port);
    this.silentStart = new SilentStart(port, speaksWithinMs, silentScreen);
    port.scope.defer(this.turns.changed.listen(() => this.turnChanged()));
    if (spec.withoutLayer) this.notices.flagsRejected();
    this.spec = {
      ...spec,
      withoutLayer: port.keep('without-layer', () => this.spec.withoutLayer) ?? spec.withoutLayer,
    };
    keepFields(port, 'cli', this, () => ({
      hasReports: this.hasReports,
      typingIn: this.typingIn,
      entering: this.entering,
    }));
    void diagnosis?.then(({ problems }) => this.notices.diagnosed(problems[0]));
  }

  /** A turn or a dialog is under way, or a turn is about to be. */
  get busy(): boolean {
    const { turnRunning, turnExpected } = this.port.summary();
    return turnRunning || turnExpected || this.requests.dialogOpen;
  }

  get hasNoHooks(): boolean {
    return !this.usesHooks || this.notices.silent || this.spec.withoutLayer;
  }

  hookHeard(): void {
    this.silentStart.end();
    this.notices.hookHeard();
  }

  output(): void {
    this.box.output();
    this.turns.output();
  }

  /** Settings, or a resumed conversation, can bypass permissions with no flag to show for it. */
  noteBypassing(bypassing: boolean): void {
    if (bypassing !== this.port.summary().bypassing) emit(this.port, { type: 'bypass-changed', bypassing });
  }

  noteConversation(conversation: string, transcript: string | null): void {
    const known = this.port.summary();
    if (known.conversation === conversation && known.transcript === transcript) return;
    emit(this.port, { type: 'conversation-changed', conversation, transcript });
  }

  /** A turn that breaks off may leave the prompts that it had not taken in the input box. */
  private turnChanged(): void {
    const { status } = this.port.summary();
    if (this.receipts.hasUnrecorded && (status === 'idle' || status === 'failed')) this.box.mayHoldLeftover = true;
    this.receipts.turnChanged();
  }
}
