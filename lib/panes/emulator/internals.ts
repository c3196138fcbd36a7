// The parts of xterm behind its public API that nsq relies on. Its version is pinned, and the differential specs
// compare a pane with an untouched xterm.
import type { IFunctionIdentifier, Terminal } from '@xterm/headless';

export interface ExtendedAttributes {
  _ext: number;
  _urlId: number;
  clone(): ExtendedAttributes;
}

export interface Attributes {
  fg: number;
  bg: number;
  extended: ExtendedAttributes;
}

export interface Line {
  length: number;
  _data: Uint32Array;
  _combined: Record<number, string>;
  _extendedAttrs: Record<number, ExtendedAttributes>;
  /** It continues the line above. */
  _isWrapped: boolean;
  /** See line-marks.ts for these two. */
  _cacheValid: boolean;
  _cache: number;
  getTrimmedLength(): number;
}

export interface ScreenBuffer {
  savedCurAttrData: Attributes;
  x: number;
  y: number;
  ybase: number;
  ydisp: number;
  savedY: number;
  scrollTop: number;
  scrollBottom: number;
  lines: {
    length: number;
    maxLength: number;
    _startIndex: number;
    get(index: number): Line;
    set(index: number, line: Line): void;
    trimStart(count: number): void;
    splice(start: number, removed: number, ...added: Line[]): void;
  };
  getBlankLine(attributes: undefined, isWrapped: boolean): Line;
}

export interface Params {
  length: number;
  params: Int32Array;
}

/** Where a handler of OSC or DCS gathers its text. */
export interface PayloadText {
  /** True if the text has become too long. */
  append(text: string): boolean;
  reset(): void;
  toString(): string;
}

interface PayloadParser {
  _handlers: Record<number, { _data: PayloadText }[]>;
}

export type MouseTracking = 'NONE' | 'X10' | 'VT200' | 'DRAG' | 'ANY';
export type MouseEncoding = 'DEFAULT' | 'SGR' | 'SGR_PIXELS';

export interface Core {
  _bufferService: {
    cols: number;
    rows: number;
    buffers: { alt: ScreenBuffer; normal: ScreenBuffer; activateAltBuffer(): void };
    scroll(erase: Attributes, isWrapped?: boolean): void;
  };
  _inputHandler: {
    _curAttrData: Attributes;
    _activeBuffer: ScreenBuffer;
    _parser: {
      /** Zero outside a sequence. */
      currentState: number;
      precedingJoinState: number;
      _params: Params;
      /** By the final byte, for a sequence with no prefix. xterm's own comes first. */
      _csiHandlers: Record<number, ((params: Params) => boolean)[]>;
      _oscParser: PayloadParser;
      _dcsParser: PayloadParser;
      reset(): void;
      registerCsiHandler(id: IFunctionIdentifier, handler: (params: Params) => boolean): void;
    };
    _utf8Decoder: { interim: Uint8Array; clear(): void };
    _eraseAttrData(): Attributes;
    lineFeed(): void;
    parse(data: string | Uint8Array): void;
    print(codes: Uint32Array, start: number, end: number): void;
  };
  _charsetService: { charset: object | undefined };
  _oscLinkService: {
    registerLink(link: { uri: string }): number;
    addLineToLink(): void;
  };
  coreService: {
    isCursorHidden: boolean;
    modes: { insertMode: boolean };
    kittyKeyboard: { flags: number };
    decPrivateModes: {
      applicationCursorKeys: boolean;
      bracketedPasteMode: boolean;
      colorSchemeUpdates: boolean;
      cursorBlink: boolean | undefined;
      cursorStyle: 'block' | 'underline' | 'bar' | undefined;
      sendFocus: boolean;
      synchronizedOutput: boolean;
      wraparound: boolean;
    };
  };
  mouseStateService: { activeProtocol: MouseTracking; activeEncoding: MouseEncoding };
  optionsService: { rawOptions: { scrollback: number; convertEol: boolean; reflowCursorLine: boolean } };
}

export function coreOf(terminal: Terminal): Core {
  return (terminal as unknown as { _core: Core })._core;
}
