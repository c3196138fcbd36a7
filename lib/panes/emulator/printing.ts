import { DECORATED, NARROW, WIDE, WORDS } from '../cells';
import { charProperties, NARROW_TEXT, WIDE_TEXT } from '../width';
import type { Core } from './internals';

/**
 * Stores runs of ordinary text straight into their line, several times faster than xterm does. All that takes a
 * decision is still xterm's: wrapping, emoji and marks, links, character sets, and overwriting half a wide character.
 */
export function speedUpPrinting(core: Core): void {
  const { _inputHandler: handler, _bufferService: screen, _charsetService: charsets, coreService } = core;
  const parser = handler._parser;
  const printCarefully = handler.print.bind(handler);

  /** Returns the index of the first code that it left. */
  const printRun = (codes: Uint32Array, start: number, end: number): number => {
    const buffer = handler._activeBuffer;
    const line = buffer.lines.get(buffer.y);
    const cells = line._data;
    const { fg, bg } = handler._curAttrData;
    const limit = screen.cols * WORDS;
    let at = buffer.x * WORDS;
    if (at > 0 && at <= limit && cells[at - WORDS]! >= WIDE) return start;
    let index = start;
    for (; index < end && at < limit; index++) {
      const code = codes[index]!;
      const properties = code < 0x7f ? NARROW_TEXT : charProperties(code, 0);
      if (properties === NARROW_TEXT) {
        cells[at] = code | NARROW;
      } else if (properties === WIDE_TEXT && at + WORDS < limit) {
        cells[at] = code | WIDE;
        cells[at + 1] = fg;
        cells[at + 2] = bg;
        cells[(at += WORDS)] = 0;
      } else {
        break;
      }
      cells[at + 1] = fg;
      cells[at + 2] = bg;
      at += WORDS;
    }
    if (index === start) return start;
    if (at < limit && cells[at] === 0) {
      cells[at] = NARROW;
      cells[at + 1] = fg;
      cells[at + 2] = bg;
    }
    line._cacheValid = false;
    buffer.x = at / WORDS;
    parser.precedingJoinState = charProperties(codes[index - 1]!, 0);
    return index;
  };

  handler.print = (codes, start, end) => {
    const usualModes = coreService.decPrivateModes.wraparound && !coreService.modes.insertMode && !charsets.charset;
    if (!usualModes || handler._curAttrData.bg & DECORATED) return printCarefully(codes, start, end);
    for (let index = printRun(codes, start, end); index < end; index = printRun(codes, index + 1, end)) {
      printCarefully(codes, index, index + 1);
    }
  };
}
