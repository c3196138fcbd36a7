// xterm does all that a sequence asks, however much that is. With these limits no sequence costs more than its own
// size or about one screenful, in time or in memory.
import type { Terminal } from '@xterm/headless';
import { CLUSTER, WORDS } from '../cells';
import { cellWidth, charProperties, joinsCell, WIDTHS } from '../width';
import { type Core, coreOf, type Line, type PayloadText } from './internals';

export const CLIPBOARD = 52;
// In UTF-16 units. Twice the longest emoji, and where tmux and mosh stop too.
const MAX_CLUSTER_LENGTH = 32;
// Repeating a cluster, or in insert mode, costs many times what a plain cell does.
const MAX_COSTLY_REPEAT_LENGTH = 256;
// Room for the longest link with its id, and for the longest report.
const MAX_PAYLOAD_BYTES = 8 << 10;
// Of base64, so six megabytes of text.
const MAX_CLIPBOARD_BYTES = 8 << 20;

/** Collects a sequence's text. xterm's own takes ten million characters, at 32 bytes each. */
class LimitedPayload implements PayloadText {
  private pieces: Buffer[] = [];
  private bytes = 0;

  constructor(private readonly maxBytes: number) {}

  append(text: string): boolean {
    const piece = Buffer.from(text);
    this.pieces.push(piece);
    this.bytes += piece.length;
    if (this.bytes <= this.maxBytes) return false;
    this.reset();
    return true;
  }

  reset(): void {
    this.pieces = [];
    this.bytes = 0;
  }

  toString(): string {
    return Buffer.concat(this.pieces).toString();
  }
}

/** A sequence with more text is ignored, whole. Call once every handler is registered. */
export function limitPayloads(core: Core): void {
  const { _oscParser: osc, _dcsParser: dcs } = core._inputHandler._parser;
  for (const handler of [...Object.values(osc._handlers), ...Object.values(dcs._handlers)].flat()) {
    const isClipboard = osc._handlers[CLIPBOARD]?.includes(handler);
    handler._data = new LimitedPayload(isClipboard ? MAX_CLIPBOARD_BYTES : MAX_PAYLOAD_BYTES);
  }
}

function clusterAt(line: Line, column: number): string | undefined {
  return (line._data[column * WORDS] ?? 0) & CLUSTER ? line._combined[column] : undefined;
}

function cutClusterBeforeCursor(core: Core): void {
  const { lines, x, y } = core._inputHandler._activeBuffer;
  const line = lines.get(y);
  for (let column = Math.max(0, x - 3); column < x; column++) {
    const cluster = clusterAt(line, column);
    if (cluster === undefined || cluster.length <= MAX_CLUSTER_LENGTH) continue;
    line._combined[column] = cluster.slice(0, MAX_CLUSTER_LENGTH).replace(/[\ud800-\udbff]$/, '');
  }
}

/** A cluster is cut back each time that a code point has joined it. */
export function useWidthsAndLimitClusters(terminal: Terminal): void {
  const core = coreOf(terminal);
  const handler = core._inputHandler;
  const print = handler.print.bind(handler);
  // xterm has no hook for a join. The next things that it does are to ask about the next code point, or to return.
  terminal.unicode.register({
    ...WIDTHS,
    charProperties(code, preceding) {
      if (joinsCell(preceding)) cutClusterBeforeCursor(core);
      return charProperties(code, preceding);
    },
  });
  terminal.unicode.activeVersion = WIDTHS.version;
  handler.print = (codes, start, end) => {
    print(codes, start, end);
    if (joinsCell(handler._parser.precedingJoinState)) cutClusterBeforeCursor(core);
  };
}

function mostRepeats({ _inputHandler: handler, _bufferService: screen, coreService }: Core): number {
  const { lines, x, y } = handler._activeBuffer;
  const width = cellWidth(handler._parser.precedingJoinState);
  const cluster = clusterAt(lines.get(y), x - width);
  if (cluster !== undefined) return Math.floor(MAX_COSTLY_REPEAT_LENGTH / cluster.length);
  return coreService.modes.insertMode ? MAX_COSTLY_REPEAT_LENGTH : screen.cols * screen.rows;
}

/** xterm loops as often as these sequences say, which can be two billion times. */
export function limitCounts(core: Core): void {
  const limit = (finals: string, most: () => number): void => {
    for (const final of finals) {
      core._inputHandler._parser.registerCsiHandler({ final }, ({ params }) => {
        params[0] = Math.min(params[0]!, most());
        return false;
      });
    }
  };
  // Inserting, deleting and scrolling lines; moving by tab stops; repeating a character.
  limit('LMT^', () => core._bufferService.rows);
  limit('IZ', () => core._bufferService.cols);
  limit('b', () => mostRepeats(core));
}
