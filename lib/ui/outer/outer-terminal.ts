import type { Scope } from '../../lifetime/scope';
import { Signal } from '../../lifetime/signal';
import { Timer } from '../../lifetime/timer';
import { type Appearance, DEFAULT_APPEARANCE, parseColourSpec } from '../../panes/colours';
import type { Caller } from '../../protocol/program';
import type { Terminal } from '../../protocol/terminal';
import { TERMINAL_RESET } from '../../protocol/terminal-reset';
import type { Abilities } from '../draw/writer';
import { Decoder } from '../input/decoder';
import type { InputEvent } from '../input/events';
import { abilitiesOf, hintsLightBackground, isBasic } from './abilities';
import { copyByHelper } from './clipboard';
import { notificationSequence, showsNotifications } from './notification';

// Under 10 ms with a timer's slack.
const LONE_ESCAPE_MS = 7;
// While replies are on their way, a slow link may cut one just after its ESC.
const ESCAPE_AMONG_REPLIES_MS = 250;
// A terminal that has said nothing for this long will not answer.
const REPLY_PATIENCE_MS = 1000;
// A terminal that does answer may first have to work through a slow link's backlog: 150 kB at 5 kB a second.
const LAST_REPLY_PATIENCE_MS = 30_000;
// The rest of a cut paste must not arrive as keys, so this errs on the long side.
const SEQUENCE_PATIENCE_MS = 5000;

// The alternate screen, no wrapping, and bracketed pastes.
const BASIC_MODES = '\x1b[?1049h\x1b[?7l\x1b[?2004h';
// Keep the title; focus and colour scheme events; modifyOtherKeys; kitty keys with their layout but no releases.
const MODERN_MODES = '\x1b[22;2t\x1b[?1004h\x1b[?2031h\x1b[>4;2m\x1b[>5u';
const ABILITY_QUERIES = '\x1b[>0q\x1b[?2026$p\x1b[16t';
const COLOUR_QUERIES = ['10', '11', ...Array.from({ length: 16 }, (_, index) => `4;${index}`)]
  .map((what) => `\x1b]${what};?\x1b\\`)
  .join('');
// Every terminal answers this, and in order: its reply is the last.
const FENCE = '\x1b[c';
const LIGHT_APPEARANCE = { ...DEFAULT_APPEARANCE, foreground: 0x000000, background: 0xffffff };

export type UserEvent = Exclude<InputEvent, { type: 'reply' }>;

/** The user's terminal: its modes, what it can do, and its input with the replies taken out. */
export class OuterTerminal {
  readonly events = new Signal<UserEvent>();
  /** `abilities` or `appearance` has changed. */
  readonly learned = new Signal();
  abilities: Abilities;
  appearance: Appearance;
  private name = '';
  private readonly decoder = new Decoder((event) => this.dispatch(event));
  private readonly inputTimer: Timer;
  private readonly fenceTimer: Timer;
  private reads = 0;
  private openFences = 0;
  private answers = false;
  private afterFences: (() => void) | null = null;
  /** What is not part of a frame, by kind. A terminal that is behind gets only the newest of each. */
  private readonly extras = new Map<'bell' | 'notification' | 'clipboard', string>();
  private copying: { next: string | null } | null = null;

  constructor(
    private readonly terminal: Terminal,
    private readonly caller: Caller,
    private readonly scope: Scope,
  ) {
    this.abilities = abilitiesOf(caller.env);
    this.appearance = hintsLightBackground(caller.env) ? LIGHT_APPEARANCE : DEFAULT_APPEARANCE;
    this.inputTimer = new Timer(scope);
    this.fenceTimer = new Timer(scope);
    scope.defer(terminal.input.listen((bytes) => this.read(bytes)));
  }

  get showsTitle(): boolean {
    return !isBasic(this.caller.env);
  }

  get isLocal(): boolean {
    const { SSH_CONNECTION, SSH_TTY } = this.caller.env;
    return !SSH_CONNECTION && !SSH_TTY;
  }

  get showsNotifications(): boolean {
    return showsNotifications(this.name, this.caller.env);
  }

  enter(): void {
    this.terminal.write(BASIC_MODES);
    if (!isBasic(this.caller.env)) this.ask(MODERN_MODES + ABILITY_QUERIES + COLOUR_QUERIES, REPLY_PATIENCE_MS);
  }

  /** Resets every mode, and calls back once the last reply and report has been read: none is left for the shell. */
  leave(done: () => void): void {
    this.afterFences = done;
    if (this.answers) return this.ask(TERMINAL_RESET, LAST_REPLY_PATIENCE_MS);
    this.terminal.write(TERMINAL_RESET);
    if (this.openFences === 0) this.closeFences();
  }

  stopWaiting(): void {
    this.closeFences();
  }

  /** False means: write no more until the terminal has drained. */
  send(frame: Buffer): boolean {
    const extras = this.extras.size > 0 ? Buffer.from([...this.extras.values()].join('')) : null;
    this.extras.clear();
    const bytes = extras ? Buffer.concat([frame, extras]) : frame;
    return bytes.length === 0 || this.terminal.write(bytes);
  }

  ring(): void {
    this.extras.set('bell', '\x07');
  }

  notify(title: string, body: string): void {
    if (!isBasic(this.caller.env))
      this.extras.set('notification', notificationSequence(title, body, this.name, this.caller.env));
  }

  copy(text: string): void {
    if (!isBasic(this.caller.env))
      this.extras.set('clipboard', `\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);
    this.copyByHelper(text);
  }

  /** One at a time, so that the last copy wins and a program that copies in a loop starts no crowd. */
  private copyByHelper(text: string): void {
    if (this.copying) return void (this.copying.next = text);
    const copying: { next: string | null } = (this.copying = { next: null });
    void copyByHelper(text, this.caller).then(() => {
      this.copying = null;
      if (copying.next !== null) this.copyByHelper(copying.next);
    });
  }

  private ask(queries: string, patienceMs: number): void {
    this.openFences++;
    this.fenceTimer.set(patienceMs, () => this.closeFences());
    this.terminal.write(queries + FENCE);
  }

  private closeFences(): void {
    this.openFences = 0;
    this.fenceTimer.cancel();
    this.afterFences?.();
  }

  private read(bytes: Buffer): void {
    const read = ++this.reads;
    this.decoder.feed(bytes);
    const { waitingFor } = this.decoder;
    if (waitingFor === null) return this.inputTimer.cancel();
    const waitMs =
      waitingFor === 'sequence' ? SEQUENCE_PATIENCE_MS : this.openFences > 0 ? ESCAPE_AMONG_REPLIES_MS : LONE_ESCAPE_MS;
    // Timers run before reads, so on a busy host the rest may be there already.
    this.inputTimer.set(waitMs, () =>
      setImmediate(() => read === this.reads && !this.scope.closed && this.decoder.flush()),
    );
  }

  private dispatch(event: InputEvent): void {
    if (event.type === 'reply') this.hear(event.text);
    else if (!this.afterFences) this.events.emit(event);
  }

  private hear(reply: string): void {
    const { abilities, appearance } = this;
    const [, which, spec = ''] = /^\](10|11|4;\d+);(.*)/.exec(reply) ?? [];
    const rgb = parseColourSpec(spec);
    const cell = /^\[6;([1-9]\d{0,2});([1-9]\d{0,2})t$/.exec(reply);
    if (which && rgb !== null) {
      const palette = { ...appearance.palette, [Number(which.slice(2))]: rgb };
      this.appearance = {
        ...appearance,
        ...(which === '10' ? { foreground: rgb } : which === '11' ? { background: rgb } : { palette }),
      };
      this.learned.emit();
    } else if (cell) {
      this.appearance = { ...appearance, cellPixels: { height: Number(cell[1]), width: Number(cell[2]) } };
      this.learned.emit();
    } else if (reply.startsWith('P>|')) {
      this.name = reply.slice(3);
      // SSH drops COLORTERM. A terminal new enough to give its name takes any colour.
      if (abilities.colours === 256) this.abilities = { ...abilities, colours: 'true', decorations: true };
      this.learned.emit();
    } else if (/^\[\?2026;[12]\$y$/.test(reply)) {
      abilities.synchronizedOutput = true;
    } else if (/^\[\?997;\dn$/.test(reply)) {
      if (!this.afterFences) this.ask(COLOUR_QUERIES, REPLY_PATIENCE_MS);
    } else if (/^\[\?[\d;]*c$/.test(reply)) {
      this.answers = true;
      if (--this.openFences <= 0) this.closeFences();
    }
  }
}
