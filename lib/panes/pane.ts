import { version } from '../../package.json';
import { type Release, Scope } from '../lifetime/scope';
import { Signal } from '../lifetime/signal';
import { Timer } from '../lifetime/timer';
import { keyName, type UserInput } from '../protocol/keys';
import type { Environment, Program, Size } from '../protocol/program';
import type { JournalFile } from '../system/journal-file';
import { plainText } from '../text/plain';
import { type Appearance, DEFAULT_APPEARANCE, isLight } from './colours';
import { Emulator } from './emulator/emulator';
import { colourSchemeReport } from './emulator/queries';
import { withEditsApplied } from './scrollback/screen-journal';
import { safeSnapshot } from './scrollback/snapshot';
import { cellsText, rowsText, usedRows } from './scrollback/text';
import { encodeKey, encodePaste, type Keystroke, typedText } from './input/keys';
import { encodeMouse, isWheel, type Mouse } from './input/mouse';
import { isInLineMode } from './line-mode';
import { PaneJournal, type PaneNote } from './pane-journal';
import { Pty, type PtyHandle } from './pty';
import { Throttle } from '../lifetime/throttle';

// Longer than any program takes to draw a frame, even on a loaded machine.
const RELEASE_SYNCHRONIZED_AFTER_MS = 1000;
// About a megabyte a second: a hundred times what an agent prints, and a few percent of a core.
const GIVE_WAY = { afterBytes: 16 << 10, forMs: 15 };
// Many times what a read of ordinary output takes. The rest of a read that takes longer waits for keys and other panes.
const PARSE_FOR_MS = 5;
// A bell is a write to each terminal, and a copy may start a process.
const OUTWARD_EVERY_MS = 100;
// A program that has left this much of its replies unread waits for none, and more would only delay the user's keys.
const MAX_UNREAD_REPLY_BYTES = 64 << 10;
// These describe the terminal that nsq was started from, and a program that saw them would use what a pane lacks.
const OUTER_TERMINAL =
  /^(TMUX(_PANE)?|STY|WINDOW(ID)?|TERMCAP|COLUMNS|LINES|TERM_(SESSION_ID|FEATURES)|LC_TERMINAL(_VERSION)?|VTE_VERSION|XTERM_VERSION|WT_(SESSION|PROFILE_ID)|TERMINAL_EMULATOR|ZELLIJ(_PANE_ID|_SESSION_NAME)?|KITTY_(WINDOW_ID|PID)|WEZTERM_(PANE|EXECUTABLE)|ITERM_(SESSION_ID|PROFILE)|GHOSTTY_(RESOURCES|BIN)_DIR|ALACRITTY_(WINDOW_ID|SOCKET|LOG)|KONSOLE_VERSION)$/;

function paneEnvironment({ env, cwd }: Program): Environment {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !OUTER_TERMINAL.test(name))),
    PWD: cwd,
    TERM: 'xterm-256color',
    COLORTERM: 'truecolor',
    TERM_PROGRAM: 'nsq',
    TERM_PROGRAM_VERSION: version,
  };
}

function usable({ cols, rows }: Size): Size {
  return { cols: Math.max(cols, 2), rows: Math.max(rows, 1) };
}

/** What another host needs to take a pane over. */
export interface PaneHandle {
  journal: number;
  pty: PtyHandle | null;
}

/** What the last host's owner of a pane had noted, and the reports that came after that. */
interface PanePast {
  note: unknown;
  missedReports: string[];
}

export type PaneInput = { key: Keystroke } | { paste: string };

/** An emulator with its scrollback, which outlives the processes that run in it. */
export class Pane {
  /** Each read from the process. */
  readonly output = new Signal();
  /** There is something new to draw. */
  readonly changed = new Signal();
  /** The text of an OSC 7501 report, after `7501;`. */
  readonly reported = new Signal<string>();
  readonly titled = new Signal<string>();
  /** What a user sent to the process. */
  readonly typed = new Signal<UserInput>();
  /** The exit code, or 128 plus the signal, after the last output. */
  readonly exited = new Signal<number>();
  /** The last chance to see the screen whole before the process draws its next frame. */
  readonly beginningFrame = new Signal();
  readonly resized = new Signal();
  readonly rang = new Signal();
  /** The process has put this on the clipboard. */
  readonly copied = new Signal<string>();
  readonly screen: Emulator;
  /** Grows when the content changes. */
  revision = 0;
  title = '';
  /** Its bell does not reach the user's terminal. */
  muted = false;
  /** Gets a user's keys and pastes in place of the process. */
  takesInput: ((input: PaneInput) => void) | null = null;

  private readonly scope = new Scope();
  private readonly unfinishedFrame = new Timer(this.scope);
  private readonly focusKeepers = new Set<object>();
  private readonly watchers = new Set<object>();
  private readonly bells = new Throttle(this.scope, OUTWARD_EVERY_MS);
  private readonly copies = new Throttle(this.scope, OUTWARD_EVERY_MS);
  private pty: Pty | null = null;
  private isFrozen = false;
  /** To the queries of the output that is being parsed. */
  private replies = '';
  private unreadReplyBytes = 0;
  private bytesSincePause = 0;
  private journal: PaneJournal | null = null;
  private reportCount = 0;
  /** Set while a journal is played, whose bells have rung and whose queries have been answered. */
  private replayedReports: string[] | null = null;
  private inheritedInput: Buffer | undefined;

  constructor(
    size: Size,
    scrollback: number,
    private appearance: Appearance = DEFAULT_APPEARANCE,
  ) {
    this.screen = new Emulator(usable(size), scrollback, {
      appearance: () => this.appearance,
      reply: (data) => (this.replies += data),
      report: (text) => {
        this.reportCount++;
        if (this.replayedReports) this.replayedReports.push(text);
        else this.reported.emit(text);
      },
      title: (title) => this.titled.emit((this.title = title)),
      beginFrame: () => {
        this.unfinishedFrame.cancel();
        this.beginningFrame.emit();
      },
      bell: () => this.replayedReports ?? this.bells.run(() => this.rang.emit()),
      copy: (base64) =>
        this.replayedReports ?? this.copies.run(() => this.copied.emit(Buffer.from(base64, 'base64').toString())),
    });
    this.scope.defer(() => this.screen.dispose());
    this.scope.defer(() => this.hangUp());
  }

  get pid(): number | null {
    return this.pty?.pid ?? null;
  }

  get bracketedPaste(): boolean {
    return this.screen.modes.bracketedPaste;
  }

  /** The process is in the middle of a frame, which must not be shown yet. */
  get midFrame(): boolean {
    return this.screen.modes.synchronized;
  }

  /** Null unless it has a journal. */
  get handle(): PaneHandle | null {
    return this.journal && { journal: this.journal.file.fd, pty: this.pty?.handle ?? null };
  }

  /** Starts a process on a clean screen, and resolves to its pid if it got one. One that still runs is hung up on. */
  spawn(program: Program): Promise<number | null> {
    this.hangUp();
    this.isFrozen = false;
    if (this.revision > 0) this.screen.startAfresh();
    this.title = '';
    this.journal?.takeSnapshot();
    const withEnvironment = { ...program, env: paneEnvironment(program) };
    return this.connect({ program: withEnvironment, size: this.screen, outlivesHost: this.journal !== null }).started;
  }

  /** From now on all that happens is recorded there, and its processes are started so that they can outlive the host. */
  keepJournal(file: JournalFile): void {
    this.openJournal(file).takeSnapshot();
  }

  /** Becomes the pane that an earlier host has recorded there, and goes on recording. Null if that left no note. */
  continueJournal(file: JournalFile): PanePast | null {
    const { screen } = this;
    const reports: string[] = [];
    const journal = this.openJournal(file);
    let note: PaneNote | null;
    this.replayedReports = reports;
    try {
      note = journal.replay({
        snapshot: (snapshot) => {
          screen.restore(snapshot.screen);
          this.title = snapshot.title;
          this.reportCount = snapshot.reportCount;
        },
        output: (bytes) => screen.write(bytes),
        resize: (resize) => screen.resize(resize.size, resize.hasProgram),
      });
    } finally {
      this.replayedReports = null;
      this.replies = '';
    }
    if (!file.isWhole) journal.takeSnapshot();
    this.touch();
    if (!note) return null;
    this.inheritedInput = note.unreadInput;
    const missed = this.reportCount - note.reportCount;
    return { note: note.value, missedReports: missed > 0 ? reports.slice(-missed) : [] };
  }

  /** Takes over the process that ran in it under an earlier host. */
  adopt(handle: PtyHandle): void {
    const pty = this.connect(handle);
    // That host may have crashed between resizing the screen and telling the program.
    pty.resize(this.screen);
    if (this.inheritedInput?.length) pty.write(this.inheritedInput);
    this.inheritedInput = undefined;
  }

  /** Leaves a value for its next owner. With `handingOver`, that also gets the input which the program has yet to read. */
  leaveNote(value: unknown, handingOver = false): void {
    const unreadInput = handingOver ? this.pty?.unreadInput : undefined;
    this.journal?.recordNote({ value, reportCount: this.reportCount, unreadInput });
  }

  /** Parses all that has been read. False if the journal has no room for the pane. */
  catchUp(): boolean {
    this.pty?.catchUp();
    if (this.journal?.file.isWhole === false) this.journal.takeSnapshot();
    return this.journal?.file.isWhole ?? false;
  }

  /** Call it after its descriptors have been passed to a child. */
  stopBlocking(): void {
    this.pty?.stopBlocking();
  }

  /** For after another host has written to the journal, and failed. */
  rewriteJournal(): void {
    this.journal?.file.read();
    this.journal?.takeSnapshot();
  }

  /** Takes output as if the process had written it. */
  feed(bytes: Uint8Array): void {
    this.journal?.recordOutput(Buffer.from(bytes));
    this.screen.write(bytes);
    this.parsed(bytes.length);
  }

  /** Call after each read for as long as this pane should leave the processor to another. */
  giveWay(): void {
    if (this.bytesSincePause < GIVE_WAY.afterBytes) return;
    this.bytesSincePause = 0;
    this.pty?.pauseFor(GIVE_WAY.forMs);
  }

  /** Raw bytes to the process. False if there is none, or it has left too much unread. */
  write(data: string | Buffer): boolean {
    return this.pty?.write(data) ?? false;
  }

  press(key: Keystroke): boolean {
    return this.write(encodeKey(key, this.screen.modes));
  }

  /** A key from a user. */
  type(key: Keystroke): void {
    if (this.takesInput) this.takesInput({ key });
    else this.give({ key });
  }

  paste(text: string): boolean {
    if (!this.takesInput) return this.give({ paste: text });
    this.takesInput({ paste: text });
    return true;
  }

  /** A user's input, to the process itself. */
  give(input: PaneInput): boolean {
    if ('paste' in input) {
      const sent = this.write(encodePaste(input.paste, this.bracketedPaste));
      if (sent) this.typed.emit({ type: 'paste', text: input.paste });
      return sent;
    }
    const { key } = input;
    const sent = this.press(key);
    if (sent && !key.super) this.typed.emit({ type: 'key', key: keyName(key), text: typedText(key) });
    return sent;
  }

  /** Keeps the screen as it is until the next process, whatever this one prints as it leaves. */
  freeze(): void {
    this.pty?.catchUp();
    this.isFrozen = true;
  }

  /** In the pane's own coordinates. */
  point(mouse: Mouse): void {
    const report = encodeMouse(mouse, this.screen.modes, this.appearance.cellPixels);
    if (report && this.write(report) && mouse.action === 'press' && !isWheel(mouse)) this.typed.emit({ type: 'click' });
  }

  /** The process has the focus while any view gives it. */
  setFocused(view: object, focused: boolean): void {
    const had = this.watchers.size > 0;
    if (focused) this.watchers.add(view);
    else this.watchers.delete(view);
    const isWithheld = had && this.focusKeepers.size > 0;
    if (had !== this.watchers.size > 0 && this.screen.modes.focusEvents && !isWithheld)
      this.write(had ? '\x1b[O' : '\x1b[I');
  }

  /** Until it is released, the process is not told when it loses the focus. */
  keepFocused(keeper: object): Release {
    this.focusKeepers.add(keeper);
    return () => this.focusKeepers.delete(keeper);
  }

  setAppearance(appearance: Appearance): void {
    const flipped = isLight(appearance.background) !== isLight(this.appearance.background);
    this.appearance = appearance;
    if (flipped && this.screen.modes.colourSchemeEvents) this.write(colourSchemeReport(appearance));
  }

  resize(wanted: Size): void {
    const size = usable(wanted);
    if (size.cols === this.screen.cols && size.rows === this.screen.rows) return;
    this.screen.resize(size, this.pty !== null);
    this.journal?.recordResize({ size, hasProgram: this.pty !== null });
    this.pty?.resize(size);
    this.resized.emit();
    this.touch();
  }

  /** The screen, or the last `lines` with scrollback. Blank rows at the end are left out. */
  text(lines?: number): string {
    const rows = lines === undefined ? this.screen.freezeScreen() : this.screen.freeze();
    const end = usedRows(rows);
    return rowsText(rows, Math.max(0, end - (lines ?? end)), end);
  }

  /** What stands before the cursor in its row, trimmed. Null while the cursor is hidden. */
  lineBeforeCursor(): string | null {
    return this.screen.modes.cursorVisible ? this.lineBeforeHiddenCursor().trim() : null;
  }

  /** The same untrimmed, whether the cursor is shown or not. */
  lineBeforeHiddenCursor(): string {
    const { screen } = this;
    return cellsText(screen.freezeScreen().cells(screen.cursorY), 0, screen.cursorX);
  }

  /** The rest of that row. */
  lineAfterCursor(): string | null {
    const { screen } = this;
    if (!screen.modes.cursorVisible) return null;
    return cellsText(screen.freezeScreen().cells(screen.cursorY), screen.cursorX, screen.cols).trim();
  }

  async isInLineMode(): Promise<boolean> {
    return this.pty !== null && (await isInLineMode(this.pty.terminal));
  }

  /** A line of nsq's own, under what the pane shows. It resets modes, so it is for a pane with no process. */
  print(text: string): void {
    this.screen.append(`\x1b[2m${plainText(text).replaceAll('\n', '\r\n')}\x1b[m`);
    this.journal?.takeSnapshot();
    this.touch();
  }

  /** For a shell whose program has died without switching its modes off. */
  dropProgramModes(): void {
    this.screen.dropProgramModes();
    this.touch();
  }

  /** Takes all that a `ScreenJournal` has written. */
  restore(saved: string): void {
    const snapshot = withEditsApplied(saved);
    if (snapshot) this.screen.append(`${safeSnapshot(snapshot)}\x1b[m`);
    this.journal?.takeSnapshot();
    this.touch();
  }

  /** Closes its terminal. The exit of the process is not reported. */
  hangUp(): void {
    this.pty?.close();
    this.pty = null;
  }

  dispose(): void {
    this.scope.close();
  }

  private openJournal(file: JournalFile): PaneJournal {
    const source = {
      snapshot: () => ({ screen: this.screen.save(), title: this.title, reportCount: this.reportCount }),
      isSettled: () => !this.pty?.hasBacklog && !this.screen.midSequence,
    };
    return (this.journal = new PaneJournal(file, source, this.scope));
  }

  private connect(source: ConstructorParameters<typeof Pty>[0]): Pty {
    const pty: Pty = new Pty(source, {
      read: (bytes) => void (this.isFrozen || this.journal?.recordOutput(bytes)),
      output: (bytes) => {
        if (this.isFrozen) return bytes.length;
        const taken = this.screen.writeFor(PARSE_FOR_MS, bytes);
        this.parsed(taken);
        return taken;
      },
      exit: (code) => {
        if (this.pty !== pty) return;
        this.pty = null;
        this.screen.modes.endSynchronized();
        this.touch();
        this.exited.emit(code);
      },
    });
    this.pty = pty;
    this.touch();
    return pty;
  }

  private parsed(bytes: number): void {
    this.bytesSincePause += bytes;
    if (this.replies !== '') this.sendReplies();
    this.touch();
    this.output.emit();
  }

  private sendReplies(): void {
    const { replies } = this;
    this.replies = '';
    if (!this.pty?.hasUnreadInput) this.unreadReplyBytes = 0;
    if (this.unreadReplyBytes > MAX_UNREAD_REPLY_BYTES) return;
    this.unreadReplyBytes += replies.length;
    this.write(replies);
  }

  private touch(): void {
    this.revision++;
    if (this.midFrame) this.unfinishedFrame.setIfIdle(RELEASE_SYNCHRONIZED_AFTER_MS, this.giveUpOnFrame);
    else this.unfinishedFrame.cancel();
    this.changed.emit();
  }

  private readonly giveUpOnFrame = (): void => {
    this.screen.modes.endSynchronized();
    this.touch();
  };
}
