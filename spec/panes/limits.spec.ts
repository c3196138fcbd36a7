import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { decorationOf, WORDS } from '../../lib/panes/cells';
import { Pane } from '../../lib/panes/pane';
import { costlyOutput } from '../support/escape-streams';
import { snapshotOf } from './snapshot';

const RUNS = Number(process.env.NSQ_SPEC_RUNS ?? 60);
const SIZE = { cols: 80, rows: 24 };
const CELLS = SIZE.cols * SIZE.rows;

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

function usedBytes(): number {
  collectGarbage();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

function fed(output = ''): Pane {
  const pane = new Pane(SIZE, 10_000);
  onTestFinished(() => pane.dispose());
  pane.feed(Buffer.from(output));
  return pane;
}

function running(script: string): Pane {
  const pane = fed();
  pane.spawn({ file: process.execPath, args: ['-e', script], cwd: '/', env: {} });
  return pane;
}

const exitOf = (pane: Pane) => new Promise((resolve) => pane.exited.listen(resolve));

/** Of parsing the output, and of all that reads it afterwards. */
async function costOf(output: Buffer) {
  const pane = new Pane(SIZE, 10_000);
  const bytesBefore = usedBytes();
  const before = process.cpuUsage();
  pane.feed(output);
  const cells = new Uint32Array(SIZE.cols * WORDS);
  for (let row = 0; row < SIZE.rows; row++) pane.screen.readRow(row, cells);
  pane.text(Infinity);
  const savedLength = (await snapshotOf(pane)).length;
  const { user, system } = process.cpuUsage(before);
  const keptBytes = usedBytes() - bytesBefore;
  pane.dispose();
  return { micros: user + system, keptBytes, savedLength };
}

describe('costly output', () => {
  it('takes no more time and memory than its size, and a screenful for each sequence that fills one', async () => {
    const plain = Buffer.from(`${'x'.repeat(78)}\r\n`.repeat(2000));
    await costOf(plain);
    const microsPerByte = (await costOf(plain)).micros / plain.length;
    const property = fc.asyncProperty(costlyOutput(), async (motif) => {
      const text = motif.repeat(Math.min(40, Math.ceil(20_000 / motif.length)));
      const output = Buffer.from(text);
      const screenfuls = text.match(/\x1b(?:c|#8|\[[\d? ']*[JLMST^bhl@A}~])/g)?.length ?? 0;
      const size = output.length + (screenfuls + 20) * CELLS;
      const { micros, keptBytes, savedLength } = await costOf(output);
      expect(micros / microsPerByte / size).toBeLessThan(40);
      expect(keptBytes / size).toBeLessThan(60);
      expect(savedLength / size).toBeLessThan(10);
    });
    const examples: [string][] = [
      [`a${'\u0301'.repeat(300)}\x1b[65535b`],
      ['\x1b[4ha\x1b[65535b'],
      [`\x1b]8;;${'a'.repeat(2000)}\x1b\\${'a\t'.repeat(9).concat('\r\n').repeat(400)}`],
    ];
    await fc.assert(property, { seed: 5, numRuns: RUNS, examples, endOnFailure: true });
  });

  it('is parsed in turns with other work, to its last byte, before the exit is told', async () => {
    const pane = running(`fs.writeSync(1, '\\x1bc'.repeat(2000) + 'the end'); process.exit(3)`);
    let turns = 0;
    pane.output.listen(() => turns++);
    // Each piece then seems to have used up the time.
    let now = 0;
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 10));
    onTestFinished(() => clock.mockRestore());
    expect(await exitOf(pane)).toBe(3);
    expect(pane.text()).toBe('the end');
    expect(turns).toBeGreaterThan(15);
  });
});

describe('the limits', () => {
  it.each(['', '\x1b[4h', '\x1b[4:3m', '\x1b[?7l'])('keep 32 units in a cell, after %j too', (mode) => {
    expect(fed(`${mode}a${'\u0301'.repeat(99)}b`).text()).toBe(`a${'\u0301'.repeat(31)}b`);
    expect(fed(`${mode}日${'\x1b[1m\u{e0100}'.repeat(99)}`).text()).toBe(`日${'\u{e0100}'.repeat(15)}`);
  });

  it.each([
    ['a', CELLS],
    ['\x1b[4ha', 256],
    ['a\u0301', 128],
  ])('cut the repeats of %j to %i', (start, repeats) => {
    expect(fed(`${start}\x1b[999999b`).text(Infinity).match(/a/g)).toHaveLength(repeats + 1);
  });

  it('cut a long title, and ignore a longer one', () => {
    expect(fed(`\x1b]2;${'a'.repeat(8192)}\x07\x1b]2;${'b'.repeat(8193)}\x07`).title).toBe('a'.repeat(512));
  });

  it('keep little of a sequence that never ends', () => {
    const pane = fed('\x1b]52;c;');
    const piece = Buffer.alloc(4096, 'a');
    const before = usedBytes();
    for (let count = 0; count < 500; count++) pane.feed(piece);
    expect(usedBytes() - before).toBeLessThan(500 * 4096 * 3);
  });

  it('show the text without its link once a row has 8 kB of targets', () => {
    const cells = new Uint32Array(SIZE.cols * WORDS);
    fed(`\x1b]8;;${'a'.repeat(2000)}\x07${'日本\x1b[C'.repeat(16)}`).screen.readRow(0, cells);
    expect(cells.filter((word, at) => at % WORDS === 2 && decorationOf(word)?.link)).toHaveLength(4 * 4);
  });

  it('pass on the first and the last of a flood of bells and copies', async () => {
    const pane = fed();
    const heard = [];
    pane.rang.listen(() => heard.push('bell'));
    pane.copied.listen((text) => heard.push(text));
    for (let count = 0; count < 1000; count++) pane.feed(Buffer.from(`\x07\x1b]52;c;${btoa(`${count}`)}\x07`));
    await expect.poll(() => heard).toEqual(['bell', '0', 'bell', '999']);
  });

  it('stop replying to a program that reads nothing, and leave room for the user', async () => {
    const flood = `process.stdout.write('\\x1b[c'.repeat(100000) + 'asked')`;
    const pane = running(`process.stdin.setRawMode(true); ${flood}; setInterval(() => {}, 1000)`);
    await expect.poll(() => pane.text()).toBe('asked');
    expect(pane['pty']['unreadBytes']).toBeLessThan(200_000);
    expect(pane.paste('hello')).toBe(true);
  });
});
