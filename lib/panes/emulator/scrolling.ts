import { EMPTY, WORDS } from '../cells';
import type { Core, Line } from './internals';
import { markErased } from './line-marks';

let blankCells = new Uint32Array(0);

function erase(line: Line, background: number): void {
  const cells = line._data;
  if (blankCells.length !== cells.length) {
    blankCells = new Uint32Array(cells.length).map((_, word) => (word % WORDS === 0 ? EMPTY : 0));
  }
  cells.set(blankCells);
  if (background !== 0) for (let at = 2; at < cells.length; at += WORDS) cells[at] = background;
  markErased(line, background === 0);
}

/**
 * Makes xterm keep no scrollback of its own: a line that leaves the top of the normal screen goes to `keep`, and is
 * used again at the bottom. That holds for `CSI n S` too, whose lines xterm would drop.
 */
export function takeOverScrolling(core: Core, keep: (line: Line) => void): void {
  const { _bufferService: screen, _inputHandler: handler } = core;

  screen.scroll = (attributes, isWrapped = false) => {
    const buffer = handler._activeBuffer;
    const { lines, scrollTop, scrollBottom } = buffer;
    const line = lines.get(scrollTop);
    if (scrollTop === 0 && buffer === screen.buffers.normal) keep(line);
    erase(line, attributes.bg);
    line._isWrapped = isWrapped;
    if (scrollBottom - scrollTop + 1 === lines.maxLength) {
      lines._startIndex = (lines._startIndex + 1) % lines.maxLength;
      return;
    }
    for (let row = scrollTop; row < scrollBottom; row++) lines.set(row, lines.get(row + 1));
    lines.set(scrollBottom, line);
  };

  handler._parser.registerCsiHandler({ final: 'S' }, ({ params }) => {
    const { scrollTop, scrollBottom } = handler._activeBuffer;
    const count = Math.min(params[0] || 1, scrollBottom - scrollTop + 1);
    for (let done = 0; done < count; done++) screen.scroll(handler._eraseAttrData());
    return true;
  });
}
