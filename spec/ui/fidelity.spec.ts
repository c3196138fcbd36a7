import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { escapeStreams } from '../support/escape-streams';
import { recording, RECORDINGS } from '../support/recordings';
import { bareTerminal, expectSameLooks, looks, writeNow } from '../support/screens';
import { Glass, MODERN, pass, Stage, stage } from './support/stage';

const SIDEBAR_COLS = 26;
const RUNS = Number(process.env.NSQ_SPEC_RUNS ?? 120);

describe('a pane in the outer terminal equals a bare emulator, cell by cell', () => {
  it('on random escape streams, cut anywhere, and nothing around it changes', async () => {
    const property = fc.asyncProperty(escapeStreams('all'), fc.nat(), fc.boolean(), async (bursts, cut, alone) => {
      const world = new Stage();
      try {
        world.add('left');
        const glass = await world.attach(new Glass({ cols: SIDEBAR_COLS + (alone ? 40 : 81), rows: 15 }));
        if (!alone) world.add('right', {}, { beside: { id: 'left', side: 'right' } });
        if (!alone) await world.print('right', 'a neighbour\r\n'.repeat(12));
        const rect = { x: SIDEBAR_COLS, y: 2, cols: 40, rows: 12 };
        const around = () => [
          ...looks(glass.xterm, { x: 0, y: 0, cols: rect.x, rows: 15 }),
          ...looks(glass.xterm, { x: rect.x + rect.cols, y: 0, cols: alone ? 0 : 41, rows: 15 }),
          glass.statusLine,
        ];
        const before = around();
        const bare = bareTerminal(rect.cols, rect.rows);
        for (const burst of bursts) {
          const bytes = Buffer.from(burst);
          for (const part of [bytes.subarray(0, cut % bytes.length), bytes.subarray(cut % bytes.length)]) {
            writeNow(bare, part);
            world.panes.pane('left').feed(part);
          }
          await pass();
          expectSameLooks(looks(glass.xterm, rect), looks(bare));
          const { cursorX, cursorY } = glass.xterm.buffer.active;
          expect([cursorX - rect.x, cursorY - rect.y]).toEqual([
            Math.min(bare.buffer.active.cursorX, 39),
            bare.buffer.active.cursorY,
          ]);
        }
        expect(around()).toEqual(before);
        bare.dispose();
      } finally {
        world.close();
      }
    });
    await fc.assert(property, { seed: 7, numRuns: RUNS, endOnFailure: true });
  });

  it.each(RECORDINGS)('on a recording of %s', async (name) => {
    const { cols, rows, reads } = recording(name);
    const world = stage(['program']);
    const glass = await world.attach(new Glass({ cols: cols + SIDEBAR_COLS, rows: rows + 3 }));
    const bare = bareTerminal(cols, rows);
    const screens = new Set<string>();
    for (const [index, { text }] of reads.entries()) {
      writeNow(bare, text);
      await world.print('program', text);
      const sampled = index % Math.ceil(reads.length / 60) === 0 || index === reads.length - 1;
      if (bare.modes.synchronizedOutputMode || !sampled) continue;
      const expected = looks(bare);
      expectSameLooks(looks(glass.xterm, { x: SIDEBAR_COLS, y: 2, cols, rows }), expected);
      screens.add(expected.join());
    }
    expect(screens.size).toBeGreaterThan(3);
  });
});

describe('synchronized output', () => {
  it('shows no torn frame, even when the chrome is drawn meanwhile', async () => {
    const world = stage();
    const glass = await world.attach();
    await world.print('api', 'whole');
    await world.print('api', '\x1b[?2026h\x1b[2J\x1b[Hhalf');
    await world.change('api', { status: 'working' });
    expect(glass.screen).toMatch(/working[^]*whole/);
    expect(glass.screen).not.toContain('half');
    await world.print('api', ' and half\x1b[?2026l');
    expect(glass.screen).toContain('half and half');
  });

  it('shows a frame whose end comes in one read with the start of the next', async () => {
    const world = stage();
    const glass = await world.attach();
    await world.print('api', '\x1b[?2026hfirst\x1b[?2026l\x1b[?2026h\x1b[2Jsecond');
    expect(glass.screen).toContain('first');
    expect(glass.screen).not.toContain('second');
  });

  it('releases a frame that is never closed', async () => {
    const world = stage();
    const glass = await world.attach();
    await world.print('api', '\x1b[?2026hstuck');
    await pass(1100);
    expect(glass.screen).toContain('stuck');
  });
});

describe('what a terminal lacks', () => {
  const SAMPLE = '\x1b[38;2;255;135;0m\x1b[4:3m\x1b]8;;https://example.test\x1b\\X';
  const cellOf = async (env: Record<string, string>) => {
    const world = stage();
    const glass = new Glass({ cols: 100, rows: 30 });
    glass.holdsReplies = true;
    await world.attach(glass, { env });
    await world.print('api', SAMPLE);
    return { glass, look: () => looks(glass.xterm, { x: SIDEBAR_COLS, y: 2, cols: 1, rows: 1 })[0] };
  };

  it.each([
    [MODERN, 'X fg 50331648:16746240 underline 3:0 link https://example.test'],
    [{ TERM: 'xterm-256color' }, 'X fg 33554432:208 underline 1:0'],
    [{ TERM: 'linux' }, 'X fg 16777216:3 underline 1:0'],
    [{ TERM: 'vt100' }, 'X underline 1:0'],
  ])('is brought down for %j', async (env, expected) => {
    expect((await cellOf(env)).look()).toBe(expected);
  });

  it('is learned from its replies where SSH has dropped COLORTERM', async () => {
    const { glass, look } = await cellOf({ TERM: 'xterm-256color' });
    glass.sendReplies();
    await pass();
    expect(look()).toContain('fg 50331648:16746240');
  });

  it('sends nothing but ASCII without UTF-8, and keeps the columns', async () => {
    const world = stage(['api', 'döcs']);
    const glass = await world.attach(undefined, { env: { TERM: 'xterm', LANG: 'C' } });
    await world.print('api', 'é日本│🚀end');
    await glass.type('\x1d?', '\x1b');
    expect(glass.raw).toMatch(/^[\0-\x7f]*$/);
    expect(glass.screen).toContain('|e? ? |? end');
  });

  it('keeps a border straight in a terminal that has other widths', async () => {
    const world = stage(['left']);
    const glass = new Glass({ cols: 100, rows: 12 });
    glass.xterm.unicode.activeVersion = '6';
    await world.attach(glass);
    world.add('right', {}, { beside: { id: 'left', side: 'right' } });
    const { cols } = world.sizeOf('left');
    await world.print('right', 'R\r\n'.repeat(5));
    await world.print(
      'left',
      ['🚀✅🫠', '❤️⚠️', `${'-'.repeat(cols - 2)}👨‍👩‍👧‍👦`, `${'-'.repeat(cols - 1)}日`].join('\r\n'),
    );
    const edge = looks(glass.xterm, { x: SIDEBAR_COLS + cols, y: 2, cols: 2, rows: 5 });
    expect(new Set(edge)).toEqual(new Set(['│ fg 33554432:240|R']));
  });
});

describe('a program reaches the outer terminal with', () => {
  it('its cursor shape and visibility, its bell and its title', async () => {
    const world = stage();
    const glass = await world.attach();
    const outer = glass.xterm['_core'].coreService;
    let bells = 0;
    glass.xterm.onBell(() => bells++);
    await world.print('api', '\x1b[6 q\x07\x1b]2;Fixing the cart\x07');
    expect([outer.decPrivateModes.cursorStyle, outer.isCursorHidden, bells]).toEqual(['bar', false, 1]);
    expect(glass.lines[1]).toContain('api Fixing the cart');
    await world.print('api', '\x1b[?25l');
    expect(outer.isCursorHidden).toBe(true);
  });

  it('a copy by OSC 52, but it cannot read the clipboard', async () => {
    const world = stage();
    const glass = await world.attach();
    await world.print('api', `\x1b]52;c;${btoa('copied')}\x07\x1b]52;c;?\x07`);
    expect(glass.clipboard).toBe('copied');
    expect(glass.raw).not.toContain(']52;c;?');
    expect(world.received.api).toBe('');
  });

  it('no bidi control, which would reorder the whole row', async () => {
    const world = stage();
    const glass = await world.attach();
    await world.print('api', 'safe\u202etxt.exe\x1b]2;a\u202eb\x07');
    expect(glass.screen).toContain('safetxt.exe');
    expect(glass.raw).not.toContain('\u202e');
  });
});

describe('drawing', () => {
  it('sends only the character for an echo, with no time passing', async () => {
    const world = stage();
    const glass = await world.attach();
    await world.print('api', '$ ');
    glass.raw = '';
    for (const key of 'ls') {
      glass.send(key);
      world.panes.pane('api').feed(Buffer.from(key));
    }
    expect(glass.raw).toBe('ls');
  });

  it('sends an echo ahead of what other panes have printed, which gives way only while the user types', async () => {
    const world = stage(['api', 'noisy']);
    const glass = await world.attach();
    const [api, noisy] = ['api', 'noisy'].map((name) => world.panes.pane(name));
    const gaveWay = [api, noisy].map((pane) => vi.spyOn(pane, 'giveWay'));
    glass.raw = '';
    glass.send('x');
    noisy.feed(Buffer.from('noise'));
    api.feed(Buffer.from('x'));
    expect(glass.raw).toMatch(/^(\x1b\[m)?x$/);
    await pass(1000);
    await world.print('noisy', ' and more');
    expect(glass.screen).toContain('noise and more');
    expect(gaveWay.map((spy) => spy.mock.calls.length)).toEqual([0, 1]);
  });

  it('sends nothing for the spinner in a title, and shows the last of a burst of titles', async () => {
    const world = stage();
    const glass = await world.attach();
    await world.print('api', '\x1b]2;⠋ Fixing\x07');
    glass.raw = '';
    await world.print('api', '\x1b]2;⠙ Fixing\x07');
    expect(glass.raw).toBe('');
    for (const step of [1, 2, 3]) await world.print('api', `\x1b]2;Step ${step}\x07`);
    await pass(600);
    expect(glass.lines[1]).toContain('api Step 3');
  });

  it('sends nothing for a hidden pane, or while all is quiet', async () => {
    const world = stage();
    world.add('hidden', {}, { newTab: true });
    const glass = await world.attach();
    glass.raw = '';
    await world.print('hidden', 'noise\r\n'.repeat(500));
    await pass(30_000);
    expect(glass.raw).toBe('');
  });

  it('scrolls where that is shorter than drawing the rows again', async () => {
    const world = stage();
    const glass = await world.attach();
    const row = (seed: number) =>
      `\r\n${Array.from({ length: 70 }, (_, at) => (seed * 7 + at * at).toString(36).at(-1)).join('')}`;
    await world.print('api', Array.from({ length: 40 }, (_, seed) => row(seed)).join(''));
    glass.raw = '';
    await world.print('api', row(40));
    expect(glass.lines.at(-2)).toContain(row(40).trim());
    expect(glass.raw.length).toBeLessThan(400);
  });

  it('skips frames for a terminal that is behind, and then gives it the newest', async () => {
    const world = stage();
    const glass = await world.attach();
    glass.full = true;
    await world.print('api', 'first');
    glass.raw = '';
    for (let frame = 0; frame < 50; frame++) await world.print('api', `\rframe ${frame}\x07`);
    expect(glass.raw).toBe('');
    glass.full = false;
    glass.drained.emit();
    await pass();
    expect(glass.screen).toContain('frame 49');
    expect(glass.raw.length).toBeLessThan(40);
  });

  it('stays right after more distinct clusters than it keeps numbers for', async () => {
    const world = stage();
    const glass = await world.attach();
    const cluster = (index: number) =>
      String.fromCodePoint(0x4e00 + (index % 10_000), 0x300 + Math.floor(index / 10_000));
    for (let first = 0; first < 104_000; first += 800) {
      await world.print('api', `\x1b[H${Array.from({ length: 800 }, (_, offset) => cluster(first + offset)).join('')}`);
      expect(glass.xterm.buffer.active.getLine(2).getCell(SIDEBAR_COLS).getChars()).toBe(cluster(first));
    }
  });

  it('logs a pane or a widget that throws, and draws the rest', async () => {
    const world = stage(['api', 'docs']);
    const glass = await world.attach();
    world.panes.pane('api').screen.rowStamp = () => {
      throw new Error('broken pane');
    };
    await world.change('api', { collisions: null });
    await world.print('api', 'unseen');
    await world.print('docs', 'still drawn');
    expect(glass.screen).toMatch(/still drawn[^]*PANE/);
    expect(world.errors.splice(0).map(String).join()).toMatch(/TypeError.*broken pane/);
  });
});
