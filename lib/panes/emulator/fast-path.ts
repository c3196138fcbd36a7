// Most output is plain text, line ends, colours and moves of the cursor. This takes those straight from the bytes,
// several times faster than xterm's decoder and parser. All that takes a decision is still xterm's: wrapping, emoji
// and marks, links, modes and character sets, and overwriting half of a wide character.
import { DECORATED, NARROW, WIDE, WORDS } from '../cells';
import { charProperties, NARROW_TEXT, WIDE_TEXT } from '../width';
import { applyCommonStyle } from './common-styles';
import type { Core } from './internals';
import { markWritten } from './line-marks';

const LF = 0x0a;
const CR = 0x0d;
const ESC = 0x1b;
const SPACE = 0x20;
const DELETE = 0x7f;
const C1_CSI = 0x9b;
const FIRST_AFTER_CONTROLS = 0xa0;
const BRACKET = 0x5b;
const SEMICOLON = 0x3b;
const ZERO = 0x30;
const NINE = 0x39;
const FIRST_FINAL = 0x40;
const STYLE = 0x6d;
// These move the cursor or erase in its line. They change no mode, and nsq has no handler of its own for them.
const SIMPLE_FINALS = new Set(Buffer.from('ABCDGHK'));
const MAX_PARAMS = 16;
const MAX_PARAM = 9999;

const isContinuation = (byte: number): boolean => (byte & 0xc0) === 0x80;

/** The character of two or three bytes at that index, or 0 if there is no whole and valid one. */
function decode(bytes: Uint8Array, at: number): number {
  const lead = bytes[at]!;
  if (lead < 0xc2 || lead >= 0xf0 || at + 1 >= bytes.length || !isContinuation(bytes[at + 1]!)) return 0;
  const twoBytes = ((lead & 0x1f) << 6) | (bytes[at + 1]! & 0x3f);
  if (lead < 0xe0) return twoBytes;
  if (at + 2 >= bytes.length || !isContinuation(bytes[at + 2]!)) return 0;
  const code = (twoBytes << 6) | (bytes[at + 2]! & 0x3f);
  const isSurrogate = code >= 0xd800 && code <= 0xdfff;
  return code < 0x800 || isSurrogate ? 0 : code;
}

export class FastPath {
  constructor(private readonly core: Core) {}

  /** Takes what it can from that index on, and returns the index of the first byte that it left. */
  take(bytes: Uint8Array, from: number): number {
    if (!this.applies()) return from;
    let at = from;
    while (at < bytes.length) {
      const byte = bytes[at]!;
      let next: number;
      if (byte >= SPACE) next = this.takeText(bytes, at);
      else if (byte === ESC) next = this.takeSequence(bytes, at);
      else next = this.takeLineEnd(byte) ? at + 1 : at;
      if (next === at) break;
      at = next;
    }
    return at;
  }

  /** How far xterm should go from a byte that `take` has left. No more than one sequence, since that may be costly. */
  endOfSlowPiece(bytes: Uint8Array, from: number): number {
    let at = from + 1;
    if (bytes[from] === ESC && bytes[at] === BRACKET) {
      for (at++; at < bytes.length && bytes[at]! < FIRST_FINAL;) at++;
      return Math.min(at + 1, bytes.length);
    }
    if (bytes[from] !== ESC && this.applies()) while (at < bytes.length && isContinuation(bytes[at]!)) at++;
    else while (at < bytes.length && bytes[at] !== ESC && bytes[at] !== C1_CSI && bytes[at] !== LF) at++;
    return at;
  }

  private applies(): boolean {
    const { _inputHandler: handler, _charsetService: charsets, coreService } = this.core;
    const isBetweenCharacters = handler._parser.currentState === 0 && handler._utf8Decoder.interim[0] === 0;
    const hasUsualModes = coreService.decPrivateModes.wraparound && !coreService.modes.insertMode && !charsets.charset;
    return isBetweenCharacters && hasUsualModes && (handler._curAttrData.bg & DECORATED) === 0;
  }

  private takeLineEnd(byte: number): boolean {
    const handler = this.core._inputHandler;
    if (byte === CR) handler._activeBuffer.x = 0;
    else if (byte === LF) handler.lineFeed();
    else return false;
    handler._parser.precedingJoinState = 0;
    return true;
  }

  private takeText(bytes: Uint8Array, from: number): number {
    const handler = this.core._inputHandler;
    const buffer = handler._activeBuffer;
    const line = buffer.lines.get(buffer.y);
    const cells = line._data;
    const { fg, bg } = handler._curAttrData;
    const limit = this.core._bufferService.cols * WORDS;
    let word = buffer.x * WORDS;
    if (word > 0 && word <= limit && cells[word - WORDS]! >= WIDE) return from;
    let at = from;
    let lastCode = 0;
    while (at < bytes.length && word < limit) {
      const byte = bytes[at]!;
      if (byte < SPACE) break;
      if (byte < DELETE) {
        cells[word] = byte | NARROW;
        lastCode = byte;
        at++;
      } else {
        const code = decode(bytes, at);
        const properties = code < FIRST_AFTER_CONTROLS ? 0 : charProperties(code, 0);
        if (properties === NARROW_TEXT) {
          cells[word] = code | NARROW;
        } else if (properties === WIDE_TEXT && word + WORDS < limit) {
          cells[word] = code | WIDE;
          cells[word + 1] = fg;
          cells[word + 2] = bg;
          word += WORDS;
          cells[word] = 0;
        } else {
          break;
        }
        lastCode = code;
        at += code < 0x800 ? 2 : 3;
      }
      cells[word + 1] = fg;
      cells[word + 2] = bg;
      word += WORDS;
    }
    if (at === from) return from;
    // The right half of a wide character whose left half is gone.
    if (word < limit && cells[word] === 0) {
      cells[word] = NARROW;
      cells[word + 1] = fg;
      cells[word + 2] = bg;
    }
    buffer.x = word / WORDS;
    markWritten(line, buffer.x);
    handler._parser.precedingJoinState = charProperties(lastCode, 0);
    return at;
  }

  private takeSequence(bytes: Uint8Array, from: number): number {
    if (from + 1 >= bytes.length || bytes[from + 1] !== BRACKET) return from;
    const handler = this.core._inputHandler;
    const parser = handler._parser;
    const params = parser._params;
    let count = 0;
    let value = 0;
    for (let at = from + 2; at < bytes.length && count < MAX_PARAMS && value <= MAX_PARAM; at++) {
      const byte = bytes[at]!;
      if (byte >= ZERO && byte <= NINE) {
        value = value * 10 + byte - ZERO;
        continue;
      }
      params.params[count++] = value;
      value = 0;
      if (byte === SEMICOLON) continue;
      params.length = count;
      const isTaken =
        byte === STYLE
          ? applyCommonStyle(params, handler._curAttrData)
          : SIMPLE_FINALS.has(byte) && parser._csiHandlers[byte]![0]!(params);
      if (!isTaken) return from;
      parser.precedingJoinState = 0;
      return at + 1;
    }
    return from;
  }
}
