import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Pane } from '../../lib/panes/pane';
import { escapeStreams } from '../support/escape-streams';
import { bareTerminal, writeNow } from '../support/screens';

const RUNS = Number(process.env.NSQ_SPEC_RUNS ?? 500);

function stateOf({ buffer, _inputHandler: { _curAttrData: pen } }) {
  const lines = Array.from({ length: 12 }, (_, row) => buffer.lines.get(row));
  const rows = lines.map((line) => `${line._data.join()} ${line.translateToString(false, 0, 40)}`);
  const wrapped = lines.map((line) => line.isWrapped);
  return { rows, wrapped, cursor: [buffer.x, buffer.y], pen: [pen.fg, pen.bg, pen.extended._ext] };
}

it('holds the very cells of an untouched xterm, and marks each row that changes', () => {
  const property = fc.property(escapeStreams('all'), (bursts) => {
    const [pane, bare] = [new Pane({ cols: 40, rows: 12 }, 50), bareTerminal(40, 12)];
    const stamped = new Map<number, string>();
    for (const burst of bursts) {
      pane.feed(Buffer.from(burst));
      writeNow(bare, Buffer.from(burst));
      const state = stateOf(pane.screen['core']);
      expect(state).toEqual(stateOf(bare['_core']));
      state.rows.forEach((row, index) => {
        const stamp = pane.screen.rowStamp(index);
        if ((stamped.get(stamp) ?? row) !== row) throw new Error(`Row ${index} has changed, and its stamp has not.`);
        stamped.set(stamp, row);
      });
    }
    pane.dispose();
    bare.dispose();
  });
  fc.assert(property, { seed: 11, numRuns: RUNS });
});

it('does so too when reads cut characters and sequences apart, and bytes are no UTF-8', () => {
  const bytesOf = (hex: string) => Buffer.from(hex, 'hex');
  // Overlong, a surrogate, a byte order mark, a C1 control, cut short, and a stray continuation.
  const invalid = fc.constantFrom(...'c1bf e09fbf eda080 efbbbf c29b e697 c3 a9 f09f ff'.split(' ').map(bytesOf));
  const numbers = fc.array(fc.constantFrom('', 0, 1, 2, 5, 7, 22, 38, 48, 59, 97, 107, 300, 99999), { maxLength: 20 });
  const sequence = fc
    .tuple(numbers, fc.constantFrom(...'mmmmABCDGHK'))
    .map(([all, end]) => `\x1b[${all.join(';')}${end}x`);
  const valid = fc.oneof(
    sequence,
    escapeStreams('common').map(([burst]) => burst),
  );
  const piece = fc.oneof(
    invalid,
    valid.map((text) => Buffer.from(text)),
  );
  const property = fc.property(
    fc.array(piece, { size: 'medium' }),
    fc.integer({ min: 1, max: 60 }),
    (pieces, readBytes) => {
      const [pane, bare] = [new Pane({ cols: 40, rows: 12 }, 50), bareTerminal(40, 12)];
      const output = Buffer.concat(pieces);
      for (let at = 0; at < output.length; at += readBytes) {
        pane.feed(output.subarray(at, at + readBytes));
        writeNow(bare, output.subarray(at, at + readBytes));
      }
      expect(stateOf(pane.screen['core'])).toEqual(stateOf(bare['_core']));
      pane.dispose();
      bare.dispose();
    },
  );
  fc.assert(property, { seed: 12, numRuns: RUNS / 2 });
});
