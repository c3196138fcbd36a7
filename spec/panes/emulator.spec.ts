import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Pane } from '../../lib/panes/pane';
import { escapeStreams } from '../support/escape-streams';
import { bareTerminal, writeNow } from '../support/screens';

const RUNS = Number(process.env.NSQ_SPEC_RUNS ?? 500);

it('holds the very cells of an untouched xterm, and marks each row that changes', () => {
  const stateOf = ({ buffer }) => {
    const lines = Array.from({ length: 12 }, (_, row) => buffer.lines.get(row));
    const rows = lines.map((line) => `${line._data.join()} ${line.translateToString(false, 0, 40)}`);
    return { rows, wrapped: lines.map((line) => line.isWrapped), cursor: [buffer.x, buffer.y] };
  };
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
