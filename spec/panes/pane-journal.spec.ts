import { fstatSync, ftruncateSync, openSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { Pane } from '../../lib/panes/pane';
import { JournalFile } from '../../lib/system/journal-file';
import { scratchFolder } from '../support/scratch';

const PIECES = [
  ...['text ', 'a line\r\n', '漢字', 'e\u0301', '👩‍💻', '\t', '\x1b[31;44;1m', '\x1b[4:3;58;5;9m', '\x1b[m'],
  ...['\x1b]8;;https://example.com\x1b\\link', '\x1b]8;;\x1b\\', '\x1b]2;title\x07', '\x1b(0qq', '\x1b(B', '\x1bH'],
  ...['\x1b[?1049h', '\x1b[?1049l', '\x1b[?2004h', '\x1b[?1002h\x1b[?1006h', '\x1b[?1h', '\x1b[?25l', '\x1b[4h'],
  ...['\x1b[>5u', '\x1b[<u', '\x1b[>4;2m', '\x1b[5 q', '\x1b[2;4r', '\x1b[r', '\x1b7', '\x1b8', '\x1b[3;3H', '\x1b[K'],
];
const step = fc.oneof(
  { weight: 12, arbitrary: fc.constantFrom(...PIECES) },
  { weight: 1, arbitrary: fc.record({ cols: fc.integer({ min: 4, max: 20 }), rows: fc.integer({ min: 2, max: 6 }) }) },
);
const steps = fc.array(step, { maxLength: 40, size: 'max' });

function play(pane: Pane, list: (string | { cols: number; rows: number })[]): void {
  for (const each of list) {
    if (typeof each === 'string') pane.feed(Buffer.from(each));
    else pane.resize(each);
  }
}

function seen({ screen, title }: Pane) {
  const rows = screen.freeze();
  const { modes } = screen;
  const names = Object.getOwnPropertyNames(Object.getPrototypeOf(modes)).filter(
    (name) => typeof modes[name] !== 'function',
  );
  return {
    title,
    cursor: [screen.cursorX, screen.cursorY],
    modes: [modes.modifyOtherKeys, ...names.map((name) => modes[name])],
    rows: Array.from({ length: rows.length }, (_, row) => [rows.continues(row), ...rows.cells(row)]),
  };
}

/** Two descriptors of one file, as two hosts have them. */
function sharedFile(folder: string): [JournalFile, JournalFile] {
  const path = join(folder, 'journal');
  return [new JournalFile(openSync(path, 'w+')), new JournalFile(openSync(path, 'r+'))];
}

it('rebuilds a pane that goes on exactly as the first would, wherever its snapshot fell', () => {
  const folder = scratchFolder();
  const property = fc.property(steps, steps, steps, (beforeSnapshot, afterSnapshot, afterTakeover) => {
    const [first, second] = [new Pane({ cols: 12, rows: 4 }, 50), new Pane({ cols: 80, rows: 24 }, 50)];
    const [written, read] = sharedFile(folder);
    first.keepJournal(written);
    play(first, beforeSnapshot);
    first.rewriteJournal();
    play(first, afterSnapshot);
    second.continueJournal(read);
    for (const pane of [first, second]) play(pane, afterTakeover);
    expect(seen(second)).toEqual(seen(first));
    for (const pane of [first, second]) pane.dispose();
  });
  fc.assert(property, { seed: 15, numRuns: 200 });
});

it('gives the last note, the reports that came after it, and no record that a crash has cut short', () => {
  const [first, second] = [new Pane({ cols: 20, rows: 4 }, 50), new Pane({ cols: 20, rows: 4 }, 50)];
  onTestFinished(() => [first, second].forEach((pane) => pane.dispose()));
  const [written, read] = sharedFile(scratchFolder());
  first.keepJournal(written);
  play(first, ['\x1b]7501;state=working\x07']);
  first.leaveNote('noted');
  play(first, ['\x1b]7501;state=done\x07whole\x1b[3', ' and torn']);
  ftruncateSync(written.fd, fstatSync(written.fd).size - 1);
  expect(second.continueJournal(read)).toEqual({ note: 'noted', missedReports: ['state=done'] });
  play(second, ['1m!']);
  expect(second.text()).toBe('whole!');
});

it('stays small under a flood', () => {
  const pane = new Pane({ cols: 80, rows: 24 }, 100);
  onTestFinished(() => pane.dispose());
  const [written, read] = sharedFile(scratchFolder());
  read.close();
  pane.keepJournal(written);
  play(pane, Array(100).fill('\0'.repeat(64 << 10)));
  expect(fstatSync(written.fd).size).toBeLessThan(4 << 20);
});
