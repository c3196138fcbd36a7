import { Terminal } from '@xterm/headless';
import type { Size } from '../../protocol/program';
import * as cell from '../cells';
import type { Appearance } from '../colours';
import { History, type Rows } from '../history/history';
import { type ExtraSource, usedCells } from '../history/packing';
import { rowsAsOutput, usedRows } from '../history/text';
import { WIDTHS } from '../width';
import { type Core, coreOf, type Line } from './internals';
import { Links } from './links';
import { Modes } from './modes';
import { speedUpPrinting } from './printing';
import { answerQueries } from './queries';
import { takeOverScrolling } from './scrolling';

const STATUS_REPORT = 7501;
const CLIPBOARD = 52;
const SYNCHRONIZED_OUTPUT = 2026;
const WINDOW_OPTIONS = {
  getWinSizePixels: true,
  getCellSizePixels: true,
  getWinSizeChars: true,
  pushTitle: true,
  popTitle: true,
};

export interface EmulatorListener {
  appearance(): Appearance;
  reply(data: string): void;
  report(text: string): void;
  title(title: string): void;
  bell(): void;
  /** Synchronized output is about to begin: the screen is whole now, and will not be for a while. */
  beginFrame(): void;
  copy(base64: string): void;
}

let lastStamp = 0;

/** A screen and its history. It parses at once, so nothing is ever pending. */
export class Emulator {
  readonly modes: Modes;
  private readonly terminal: Terminal;
  private readonly core: Core;
  private readonly links: Links;
  private history: History;
  /** History is wrapped again only when it is read, so that a resize costs the same however long it is. */
  private historyNeedsWrapping = false;
  private packedLine!: Line;
  private readonly packedExtras: ExtraSource = {
    cluster: (column) => this.packedLine._combined[column]!,
    decoration: (column, background) => this.links.decoration(this.packedLine, column, background),
  };

  constructor({ cols, rows }: Size, scrollback: number, listener: EmulatorListener) {
    this.history = new History(scrollback);
    this.terminal = new Terminal({
      cols,
      rows,
      scrollback: 0,
      allowProposedApi: true,
      logLevel: 'off',
      vtExtensions: { kittyKeyboard: true },
      windowOptions: WINDOW_OPTIONS,
    });
    this.terminal.unicode.register(WIDTHS);
    this.terminal.unicode.activeVersion = WIDTHS.version;
    this.core = coreOf(this.terminal);
    this.links = new Links(this.core);
    this.modes = new Modes(this.terminal, (data) => listener.reply(data));
    speedUpPrinting(this.core);
    takeOverScrolling(this.core, (line) => this.pack(line, this.history));
    answerQueries(
      this.terminal,
      () => listener.appearance(),
      (data) => listener.reply(data),
    );
    this.forwardTo(listener);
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

  write(data: string | Uint8Array): void {
    this.core._inputHandler.parse(data);
  }

  /** A number that no other content of any row has had. A row that scrolls takes its number along. */
  rowStamp(row: number): number {
    const line = this.core._inputHandler._activeBuffer.lines.get(row);
    if (!line._cacheValid) {
      line._cacheValid = true;
      line._cache = ++lastStamp;
    }
    return line._cache as number;
  }

  /** Copies a row of the screen into `cells`, which is as wide as the screen. */
  readRow(row: number, cells: Uint32Array): void {
    const line = this.core._inputHandler._activeBuffer.lines.get(row);
    cells.set(line._data.length > cells.length ? line._data.subarray(0, cells.length) : line._data);
    for (let at = 0; at < cells.length; at += cell.WORDS) {
      const content = cells[at]!;
      const background = cells[at + 2]!;
      if (content & cell.CLUSTER) {
        cells[at] = cell.clusterContent(line._combined[at / cell.WORDS]!, content >> cell.WIDTH_SHIFT);
      }
      if (background & cell.DECORATED) {
        cells[at + 2] = cell.decoratedBackground(background, this.links.decoration(line, at / cell.WORDS, background));
      }
    }
  }

  /** The history and then the screen, as they are now. */
  freeze(): Rows {
    cell.currentEra();
    if (this.historyNeedsWrapping) this.history = this.history.rewrapped(this.cols);
    this.historyNeedsWrapping = false;
    return this.withScreen(this.history.fork());
  }

  freezeScreen(): Rows {
    cell.currentEra();
    return this.withScreen(new History(Infinity));
  }

  resize({ cols, rows }: Size): void {
    const { normal, alt } = this.core._bufferService.buffers;
    const options = this.core.optionsService.rawOptions;
    this.historyNeedsWrapping ||= cols !== this.cols && this.history.length > 0;
    // For the moment of the resize xterm gets room for all that it pushes off the screen.
    options.scrollback = this.rows * Math.ceil(this.cols / cols + 1) * 2;
    this.terminal.resize(cols, rows);
    options.scrollback = 0;
    const pushedOff = normal.ybase;
    for (let row = 0; row < pushedOff; row++) this.pack(normal.lines.get(row), this.history);
    normal.lines.trimStart(pushedOff);
    normal.lines.maxLength = alt.lines.maxLength = rows;
    normal.savedY = Math.max(0, normal.savedY - pushedOff);
    normal.ybase = normal.ydisp = 0;
  }

  /** Moves the screen into history, and resets every mode. */
  startAfresh(): void {
    if (this.modes.alternateScreen) {
      this.keepScreen();
      this.core._inputHandler._parser.reset();
      this.write('\x1b[?1049l');
    }
    this.keepScreen();
    this.core._inputHandler._utf8Decoder.clear();
    this.core._inputHandler._parser.reset();
    this.write('\x1bc');
  }

  /** Prints below all that the screen shows, whatever state a program left it in. */
  append(output: string): void {
    const used = usedRows(this.freezeScreen());
    this.core._inputHandler._parser.reset();
    this.write(`\x1b[!p\x1b[${used}H${used > 0 ? '\r\n' : ''}${output}\r\n`);
  }

  /** Text and SGR that print the last rows again. */
  replay(maxRows: number): string {
    const rows = this.freeze();
    const end = usedRows(rows);
    return rowsAsOutput(rows, Math.max(0, end - maxRows), end);
  }

  dispose(): void {
    this.terminal.dispose();
    this.history.clear();
  }

  private keepScreen(): void {
    const { lines } = this.core._inputHandler._activeBuffer;
    const used = usedRows(this.freezeScreen());
    for (let row = 0; row < used; row++) this.pack(lines.get(row), this.history);
  }

  private withScreen(history: History): History {
    const { lines } = this.core._inputHandler._activeBuffer;
    for (let row = 0; row < this.rows; row++) this.pack(lines.get(row), history);
    return history;
  }

  private pack(line: Line, history: History): void {
    this.packedLine = line;
    history.push(
      line._data,
      usedCells(line._data, Math.min(line.length, this.cols)),
      line._isWrapped,
      this.packedExtras,
    );
  }

  private forwardTo(listener: EmulatorListener): void {
    const { terminal } = this;
    terminal.onData((data) => listener.reply(data));
    terminal.onTitleChange((title) => listener.title(title));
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
      if (part === 3 && !this.modes.alternateScreen) this.history.clear();
      return false;
    });
  }
}
