import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Pane } from '../../lib/panes/pane';
import { widthOf } from '../../lib/panes/width';
import { bareTerminal, expectSameLooks, looks, writeNow } from '../support/screens';
import { snapshotOf } from './snapshot';

function paneWith(output: string, { cols = 20, rows = 4, scrollback = 1000 } = {}): Pane {
  const pane = new Pane({ cols, rows }, scrollback);
  pane.feed(Buffer.from(output));
  return pane;
}

const numbers = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

describe('scrollback', () => {
  it.each([0, 1, 255, 256, 700])('keeps the newest %i rows', (scrollback) => {
    const pane = paneWith(numbers(1, 2000).join('\r\n'), { scrollback });
    expect(pane.text(9999)).toBe(numbers(2000 - 3 - scrollback, 2000).join('\n'));
  });

  it('gets what an inline program scrolls out of a region with CSI S', () => {
    const pane = paneWith('one\r\ntwo\r\nthree\r\ninput box\x1b[1;3r\x1b[2S');
    expect(pane.text(99)).toBe('one\ntwo\nthree\n\n\ninput box');
  });

  it('gets nothing from the alternate screen or a region below the top, and is cleared by CSI 3 J', () => {
    expect(paneWith(`a\x1b[?1049h${'x\r\n'.repeat(9)}\x1b[?1049l\x1b[2;4r${'\r\n'.repeat(9)}`).text(99)).toBe('a');
    expect(paneWith(`${numbers(1, 9).join('\r\n')}\x1b[3J`).text(99)).toBe('6\n7\n8\n9');
  });

  it('keeps what Ctrl+L clears from the screen, and nothing after `clear`', () => {
    const lines = `${numbers(1, 200).join('\r\n')}\r\n`;
    expect(paneWith(`${lines}\x1b[H\x1b[2J\x1b[2J$`, { rows: 47 }).text(999)).toBe(`${numbers(1, 200).join('\n')}\n$`);
    expect(paneWith(`${lines}\x1b[H\x1b[2J\x1b[3J$`).text(999)).toBe('$');
  });

  it('is left alone, once frozen, by later output', () => {
    const pane = paneWith(numbers(1, 300).join('\r\n'), { scrollback: 300 });
    const rows = pane.screen.freeze();
    const before = numbers(0, rows.length - 1).map((row) => rows.cells(row).join());
    pane.feed(Buffer.from('\r\nlater'.repeat(900)));
    expect(numbers(0, rows.length - 1).map((row) => rows.cells(row).join())).toEqual(before);
  });

  it('fills a screen that grows', () => {
    const pane = paneWith(`${numbers(1, 9).join('\r\n')}\r\n$ `);
    pane.resize({ cols: 20, rows: 7 });
    pane.feed(Buffer.from('ls'));
    expect(pane.text()).toBe('4\n5\n6\n7\n8\n9\n$ ls');
  });
});

describe('through any resizes, and a snapshot restored at another size', () => {
  const piece = fc.constantFrom(
    'word',
    'a-longer-word',
    ' x',
    '日本語',
    '🚀',
    '👨‍👩‍👧',
    'e\u0301',
    '\x1b[1;31mr',
    '\x1b[mn',
    '\x1b[4:3;58;5;9mu',
    '\x1b[38;2;1;2;3mt',
    '\x1b]8;;https://example.test\x07link\x1b]8;;\x07',
  );
  const output = fc
    .array(fc.array(piece, { maxLength: 8 }), { minLength: 1, maxLength: 30 })
    .map((lines) => `${lines.map((line) => `.${line.join('')}\x1b[m`).join('\r\n')}\r\n`);
  const size = fc.record({ cols: fc.integer({ min: 6, max: 50 }), rows: fc.integer({ min: 2, max: 12 }) });

  it('every line keeps its text, colours and links', async () => {
    const shown = (text: string) => {
      const terminal = bareTerminal(110, 31);
      writeNow(terminal, text);
      return looks(terminal);
    };
    const property = fc.asyncProperty(
      output,
      fc.array(size, { minLength: 2, maxLength: 6 }),
      async (text, [first, ...sizes]) => {
        const pane = paneWith(text, first);
        for (const each of sizes) pane.resize(each);
        expect(Math.max(...pane.text(9999).split('\n').map(widthOf))).toBeLessThanOrEqual(pane.screen.cols);
        const restored = paneWith('', first);
        restored.restore(await snapshotOf(pane));
        expectSameLooks(shown(await snapshotOf(restored)), shown(text));
      },
    );
    await fc.assert(property, { seed: 3, numRuns: Number(process.env.NSQ_SPEC_RUNS ?? 100) });
  });
});

it('takes nothing but text and styles from a snapshot', () => {
  const pane = paneWith('');
  const heard = [];
  pane.reported.listen((text) => heard.push(text));
  pane.copied.listen((text) => heard.push(text));
  pane.restore('a\x1b]7501;state=done\x07\x1b]52;c;eA==\x07\x1b[?1049h');
  expect([heard, pane.screen.modes.alternateScreen]).toEqual([[], false]);
});

it.each([
  ['✅', 2],
  ['🚀', 2],
  ['🫠', 2],
  ['❤️', 2],
  ['⚠️', 2],
  ['⚠', 1],
  ['👨‍👩‍👧', 2],
  ['👍🏽', 2],
  ['🇯🇵🇫🇷', 4],
  ['1️⃣', 2],
  ['e\u0301', 1],
  ['日', 2],
  ['ｱ', 1],
  ['\u1112\u1161\u11ab', 2],
])('gives %s %i cells', (text, width) => {
  expect([widthOf(text), paneWith(text).screen.cursorX]).toEqual([width, width]);
});
