import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Pane } from '../../lib/panes/pane';
import { ScreenJournal, withEditsApplied } from '../../lib/panes/scrollback/screen-journal';
import { escapeStreams } from '../support/escape-streams';
import { snapshotOf } from './snapshot';

// Printing rests between its slices, which would be most of the time here.
vi.mock('node:timers/promises', () => ({ setTimeout: async () => {} }));

const RUNS = Number(process.env.NSQ_SPEC_RUNS ?? 150);

function journalled(scrollback: number, size = { cols: 80, rows: 24 }) {
  const pane = new Pane(size, scrollback);
  onTestFinished(() => pane.dispose());
  const disk = { file: '', written: 0, full: false };
  const journal = new ScreenJournal(pane.screen, {
    async replace(text) {
      disk.file = text;
      disk.written += Buffer.byteLength(text);
    },
    async append(text) {
      disk.file += disk.full ? text.slice(0, text.length / 2) : text;
      disk.written += Buffer.byteLength(text);
      if (disk.full) throw new Error('ENOSPC');
    },
  });
  const print = (text: string) => {
    pane.feed(Buffer.from(text));
    return journal.save();
  };
  return { pane, journal, disk, print };
}

const logLines = (first: number, count: number) =>
  Array.from({ length: count }, (_, index) => `GET /orders/${first + index} 200 ${'.'.repeat(40)}\r\n`).join('');

function restored(file: string, scrollback: number): string {
  const { pane } = journalled(scrollback);
  pane.restore(file);
  return pane.text(Infinity);
}

describe('a screen that is saved again and again', () => {
  it('costs about what was printed, with full scrollback, and its file stays bounded', async () => {
    const { pane, disk, print } = journalled(1000);
    await print(logLines(0, 2000));
    const wholeBytes = disk.written;
    disk.written = 0;
    for (let save = 0; save < 1500; save++) {
      await print(logLines(2000 + save * 3, 3));
      expect(disk.file.length).toBeLessThan(wholeBytes * 2 + 70_000);
    }
    expect(disk.written).toBeLessThan(logLines(2000, 4500).length * 2.5);
    expect(restored(disk.file, 1000).split('\n').slice(-1000)).toEqual(pane.text(1000).split('\n'));
  });

  it('costs a few bytes for a counter above a full screen, and none when nothing has changed', async () => {
    const { disk, print } = journalled(1000);
    await print(logLines(0, 2000));
    disk.written = 0;
    await print('\x1b[H');
    expect(disk.written).toBe(0);
    await print('42%');
    expect(disk.written).toBeLessThan(30);
  });

  it('comes to the same as a snapshot, after any output, clearing and resizing', async () => {
    const size = fc.record({ cols: fc.integer({ min: 2, max: 50 }), rows: fc.integer({ min: 1, max: 14 }) });
    const between = fc.array(
      fc.oneof(size, fc.constantFrom('read', 'afresh'), { arbitrary: fc.constant(''), weight: 6 }),
      {
        minLength: 12,
      },
    );
    const property = fc.asyncProperty(escapeStreams('all'), between, async (bursts, steps) => {
      const { pane, disk, print } = journalled(10_000, { cols: 20, rows: 4 });
      for (const [index, burst] of bursts.entries()) {
        const step = steps[index];
        if (typeof step === 'object') pane.resize(step);
        if (step === 'read') pane.text(1);
        if (step === 'afresh') pane.screen.startAfresh();
        await print(burst);
        expect(withEditsApplied(disk.file)).toBe(await snapshotOf(pane));
      }
    });
    await fc.assert(property, { seed: 8, numRuns: RUNS });
  });

  it.each([0, 10])('misses nothing after more output than a scrollback of %i holds', async (scrollback) => {
    const { pane, disk, print } = journalled(scrollback);
    for (let save = 0; save < 4; save++) await print(logLines(save * 300, 300));
    expect(withEditsApplied(disk.file)).toBe(await snapshotOf(pane));
  });

  it('opens as the first release wrote it', () => {
    const file = readFileSync(
      join(import.meta.dirname, '../store/fixtures/format-1/agents/69b3dc27/screen.txt'),
      'utf8',
    );
    expect(restored(file, 1000)).toBe(stripVTControlCharacters(file).replaceAll('\r\n', '\n'));
    expect(file).not.toBe('');
  });

  it('loses only the last edit, wherever that is torn', async () => {
    const { disk, print } = journalled(1000);
    await print('one\r\n');
    await print('two\r\n');
    const intact = disk.file.length;
    await print('three\r\n');
    for (let length = intact; length < disk.file.length - 1; length++) {
      expect(restored(disk.file.slice(0, length), 10)).toBe('one\ntwo');
    }
  });

  it('is whole again at the next save after an append has failed', async () => {
    const { disk, print } = journalled(1000);
    await print('one\r\n');
    disk.full = true;
    await expect(print('two\r\n')).rejects.toThrow('ENOSPC');
    disk.full = false;
    await print('three\r\n');
    expect(restored(disk.file, 10)).toBe('one\ntwo\nthree');
  });
});
