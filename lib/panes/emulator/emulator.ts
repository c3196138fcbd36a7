import { Terminal } from '@xterm/headless';
import type { Size } from '../../protocol/program';
import { currentEra } from '../cells';
import type { Appearance } from '../colours';
import { Scrollback, type Rows, type SavedScrollback, type ScrollbackPosition } from '../scrollback/scrollback';
import { cellsText, usedRows } from '../scrollback/text';
import { type CoreState, restoreCore, saveCore } from './core-state';
import { FastPath } from './fast-path';
import { type Core, coreOf, type Line } from './internals';
import { CLIPBOARD, limitCounts, limitPayloads, useWidthsAndLimitClusters } from './limits';
import { stampOf } from './line-marks';
import { Lines } from './lines';
import { Modes } from './modes';
import { answerQueries } from './queries';
import { takeOverScrolling } from './scrolling';

const STATUS_REPORT = 7501;
const SYNCHRONIZED_OUTPUT = 2026;
// Wider than any pane.
const MAX_TITLE_LENGTH = 512;
const POP_KITTY_KEYS = '\x1b[<99u';
// modifyOtherKeys; the mouse; focus, colour scheme and synchronized output; the scroll region; wrapping; the cursor.
const PROGRAM_MODES_OFF =
  '\x1b[>4m\x1b[?9;1000;1002;1003;1006;1016l\x1b[?1004;2031;2026l\x1b7\x1b[r\x1b8\x1b[?7h\x1b[0 q\x1b[?25h';
const WINDOW_OPTIONS = {
  getWinSizePixels: true,
  getCellSizePixels: true,
  getWinSizeChars: true,
  pushTitle: true,
  popTitle: true,
};

interface EmulatorListener {
  appearance(): Appearance;
  reply(data: string): void;
  report(text: string): void;
  title(title: string): void;
  bell(): void;
  /** Synchronized output is about to begin: the screen is whole now, and will not be for a while. */
  beginFrame(): void;
  copy(base64: string): void;
}

export interface EmulatorState {
  size: Size;
  core: CoreState;
  links: [string, number][];
  modifyOtherKeys: number;
  scrollback: SavedScrollback;
  scrollbackNeedsWrapping: boolean;
}

/** A screen and its scrollback. It parses what it takes at once, so nothing is pending in it. */
export class Emulator {
  readonly modes: Modes;
  private readonly terminal: Terminal;
  private readonly core: Core;
  private readonly lines: Lines;
  private readonly fastPath: FastPath;
  private scrollback: Scrollback;
  /** Scrollback is wrapped again only when it is read, so that a resize costs the same however long it is. */
  private scrollbackNeedsWrapping = false;

  constructor({ cols, rows }: Size, scrollbackLines: number, listener: EmulatorListener) {
    this.scrollback = new Scrollback(scrollbackLines);
    this.terminal = new Terminal({
      cols,
      rows,
      scrollback: 0,
      allowProposedApi: true,
      logLevel: 'off',
      vtExtensions: { kittyKeyboard: true },
      windowOptions: WINDOW_OPTIONS,
    });
    useWidthsAndLimitClusters(this.terminal);
    this.core = coreOf(this.terminal);
    this.lines = new Lines(this.core);
    this.modes = new Modes(this.terminal, (data) => listener.reply(data));
    this.fastPath = new FastPath(this.core);
    takeOverScrolling(this.core, (line) => this.pack(line, this.scrollback));
    answerQueries(
      this.terminal,
      () => listener.appearance(),
      (data) => listener.reply(data),
    );
    this.forwardTo(listener);
    limitCounts(this.core);
    limitPayloads(this.core);
  }

  get cols(): number {
    return this.core._bufferService.cols;
  }

  get rows(): number {
    return this.core._bufferService.rows;
  }

  get cursorX(): number {
    return Math.min(this.core._inputHandler._activeBuffer.x, this.cols - 1);
  }

  get cursorY(): number {
    return this.core._inputHandler._activeBuffer.y;
  }

  get scrollbackPosition(): ScrollbackPosition {
    return this.scrollback.position;
  }

  /** The output so far ends inside a sequence, whose beginning `save` would lose. */
  get midSequence(): boolean {
    return this.core._inputHandler._parser.currentState !== 0;
  }

  /** Serialize it before the next output. */
  save(): EmulatorState {
    return {
      size: { cols: this.cols, rows: this.rows },
      core: saveCore(this.core),
      links: this.lines.links.save(),
      modifyOtherKeys: this.modes.modifyOtherKeys,
      scrollback: this.scrollback.save(),
      scrollbackNeedsWrapping: this.scrollbackNeedsWrapping,
    };
  }

  /** For one that has had no output. */
  restore(saved: EmulatorState): void {
    this.resize(saved.size, false);
    restoreCore(this.core, saved.core);
    this.lines.links.restore(saved.links);
    this.modes.modifyOtherKeys = saved.modifyOtherKeys;
    this.scrollback.restore(saved.scrollback);
    this.scrollbackNeedsWrapping = saved.scrollbackNeedsWrapping;
  }

  write(data: string | Uint8Array): void {
    this.writeFor(Infinity, typeof data === 'string' ? Buffer.from(data) : data);
  }

  /** Takes as much as it can in about that time, and returns how many bytes that was. */
  writeFor(ms: number, bytes: Uint8Array): number {
    const { fastPath } = this;
    let deadline: number | undefined;
    let taken = fastPath.take(bytes, 0);
    while (taken < bytes.length) {
      deadline ??= performance.now() + ms;
      const end = fastPath.endOfSlowPiece(bytes, taken);
      this.core._inputHandler.parse(bytes.subarray(taken, end));
      if (performance.now() > deadline) return end;
      taken = fastPath.take(bytes, end);
    }
    return taken;
  }

  /** A number that no other content of any row has had. A row that scrolls takes its number along. */
  rowStamp(row: number): number {
    return stampOf(this.core._inputHandler._activeBuffer.lines.get(row));
  }

  /** Copies a row of the screen into `cells`, which is as wide as the screen. */
  readRow(row: number, cells: Uint32Array): void {
    this.lines.read(this.core._inputHandler._activeBuffer.lines.get(row), cells);
  }

  /** The scrollback and then the screen, as they are now. A reader that joins wrapped rows takes `any width`. */
  freeze(wrapping: 'this width' | 'any width' = 'this width'): Rows {
    currentEra();
    if (this.scrollbackNeedsWrapping && wrapping === 'this width') {
      this.scrollback = this.scrollback.rewrapped(this.cols);
      this.scrollbackNeedsWrapping = false;
    }
    return this.withScreen(this.scrollback.fork());
  }

  freezeScreen(): Rows {
    currentEra();
    return this.withScreen(new Scrollback(Infinity));
  }

  /** The cursor's line is left to the program to draw again, if there is one. */
  resize({ cols, rows }: Size, hasProgram: boolean): void {
    currentEra();
    const { normal, alt } = this.core._bufferService.buffers;
    const options = this.core.optionsService.rawOptions;
    // For the moment of the resize xterm has scrollback: the rows that may come back, and room for all it pushes off.
    const lent = this.scrollback.takeLast(rows * Math.ceil(cols / this.cols), this.cols);
    options.scrollback = (this.rows + lent.length) * Math.ceil(this.cols / cols + 1) * 2;
    normal.lines.maxLength = this.rows + options.scrollback;
    const lines = Array.from({ length: lent.length }, (_, row) =>
      this.lines.unpack(lent.cells(row), lent.continues(row)),
    );
    normal.lines.splice(0, 0, ...lines);
    normal.ybase = normal.ydisp = lines.length;
    normal.savedY += lines.length;
    this.scrollbackNeedsWrapping ||= cols !== this.cols;
    options.reflowCursorLine = !hasProgram;
    this.terminal.resize(cols, rows);
    options.scrollback = 0;
    const pushedOff = normal.ybase;
    for (let row = 0; row < pushedOff; row++) this.pack(normal.lines.get(row), this.scrollback);
    normal.lines.trimStart(pushedOff);
    normal.lines.maxLength = alt.lines.maxLength = rows;
    normal.savedY = Math.max(0, normal.savedY - pushedOff);
    normal.ybase = normal.ydisp = 0;
  }

  /** Moves the screen into scrollback, and resets every mode. */
  startAfresh(): void {
    const { normal, alt } = this.core._bufferService.buffers;
    for (const buffer of this.modes.alternateScreen ? [normal, alt] : [normal]) this.keepUsedRows(buffer.lines);
    this.core._inputHandler._utf8Decoder.clear();
    this.core._inputHandler._parser.reset();
    this.write('\x1bc');
  }

  /** Switches off what a shell does not ask for. The prompt that it has printed by now stays in sight. */
  dropProgramModes(): void {
    const { modes } = this;
    const hasInputModes = modes.mouseTracking !== 'NONE' || modes.kittyFlags !== 0 || modes.modifyOtherKeys !== 0;
    if (!hasInputModes && !modes.alternateScreen && !modes.focusEvents && modes.cursorVisible) return;
    const prompt = cellsText(this.freezeScreen().cells(this.cursorY), 0, this.cursorX).padEnd(this.cursorX);
    // Each screen has a stack of keyboard modes of its own.
    if (modes.alternateScreen) this.write(`${POP_KITTY_KEYS}\x1b[?1049l\x1b[m\r\n${prompt}`);
    this.write(POP_KITTY_KEYS + PROGRAM_MODES_OFF);
  }

  /** Prints below all that the screen shows, whatever state a program left it in. */
  append(output: string): void {
    const used = usedRows(this.freezeScreen());
    this.core._inputHandler._parser.reset();
    this.write(`\x1b[!p\x1b[${used}H${used > 0 ? '\r\n' : ''}${output}\r\n`);
  }

  dispose(): void {
    this.terminal.dispose();
    this.scrollback.clear();
  }

  private withScreen(scrollback: Scrollback): Scrollback {
    const { lines } = this.core._inputHandler._activeBuffer;
    for (let row = 0; row < this.rows; row++) this.pack(lines.get(row), scrollback);
    return scrollback;
  }

  private keepUsedRows(lines: { get(row: number): Line }): void {
    let used = this.rows;
    while (used > 0 && lines.get(used - 1).getTrimmedLength() === 0) used--;
    for (let row = 0; row < used; row++) this.pack(lines.get(row), this.scrollback);
  }

  private pack(line: Line, scrollback: Scrollback): void {
    this.lines.pack(line, this.cols, scrollback);
  }

  private forwardTo(listener: EmulatorListener): void {
    const { terminal } = this;
    terminal.onData((data) => listener.reply(data));
    terminal.onTitleChange((title) => listener.title(title.slice(0, MAX_TITLE_LENGTH)));
    terminal.onBell(() => listener.bell());
    terminal.parser.registerOscHandler(STATUS_REPORT, (text) => {
      if (text === '?') listener.reply(`\x1b]${STATUS_REPORT};?\x1b\\`);
      else listener.report(text);
      return true;
    });
    // A `?` asks to read the clipboard, and gets no answer.
    terminal.parser.registerOscHandler(CLIPBOARD, (text) => {
      const base64 = /^\w*;([\w+/=]+)$/.exec(text)?.[1];
      if (base64) listener.copy(base64);
      return true;
    });
    this.core._inputHandler._parser.registerCsiHandler({ prefix: '?', final: 'h' }, ({ params }) => {
      if (params[0] === SYNCHRONIZED_OUTPUT && !this.modes.synchronized) listener.beginFrame();
      return false;
    });
    terminal.parser.registerCsiHandler({ final: 'J' }, ([part]) => {
      if (this.modes.alternateScreen) return false;
      // As in tmux, Ctrl+L loses nothing. `clear` goes on to erase the scrollback too.
      if (part === 2) this.keepUsedRows(this.core._inputHandler._activeBuffer.lines);
      if (part === 3) this.scrollback.clear();
      return false;
    });
  }
}
