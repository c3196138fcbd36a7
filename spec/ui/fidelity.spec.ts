import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { escapeStreams } from '../support/escape-streams';
import { recording, RECORDINGS } from '../support/recordings';
import { bareTerminal, expectSameLooks, looks, writeNow } from '../support/screens';
import { FakeTerminal, MODERN, pass, FakeSession, fakeSession } from './support/fake-session';

const SIDEBAR_COLS = 26;
// Wide enough that the sidebar and a neighbour stay in sight.
const PANE_COLS = 50;
const RUNS = Number(process.env.NSQ_SPEC_RUNS ?? 120);

describe('a pane in the outer terminal equals a bare emulator, cell by cell', () => {
  it('on random escape streams, cut anywhere, and nothing around it changes', async () => {
    const property = fc.asyncProperty(escapeStreams('all'), fc.nat(), fc.boolean(), async (bursts, cut, alone) => {
      const session = new FakeSession();
      try {
        session.add('left');
        const terminal = await session.attach(
          new FakeTerminal({ cols: SIDEBAR_COLS + (alone ? PANE_COLS : 2 * PANE_COLS + 1), rows: 15 }),
        );
        if (!alone) session.add('right', {}, { beside: { id: 'left', side: 'right' } });
        if (!alone) await session.print('right', 'a neighbour\r\n'.repeat(12));
        const rect = { x: SIDEBAR_COLS, y: 2, cols: PANE_COLS, rows: 12 };
        const around = () => [
          ...looks(terminal.xterm, { x: 0, y: 0, cols: rect.x, rows: 15 }),
          ...looks(terminal.xterm, { x: rect.x + rect.cols, y: 0, cols: alone ? 0 : PANE_COLS + 1, rows: 15 }),
          terminal.statusLine,
        ];
        const before = around();
        const bare = bareTerminal(rect.cols, rect.rows);
        for (const burst of bursts) {
          const bytes = Buffer.from(burst);
          for (const part of [bytes.subarray(0, cut % bytes.length), bytes.subarray(cut % bytes.length)]) {
            writeNow(bare, part);
            session.panes.pane('left').feed(part);
          }
          await pass();
          expectSameLooks(looks(terminal.xterm, rect), looks(bare));
          const { cursorX, cursorY } = terminal.xterm.buffer.active;
          expect([cursorX - rect.x, cursorY - rect.y]).toEqual([
            Math.min(bare.buffer.active.cursorX, PANE_COLS - 1),
            bare.buffer.active.cursorY,
          ]);
        }
        expect(around()).toEqual(before);
        bare.dispose();
      } finally {
        session.close();
      }
    });
    await fc.assert(property, { seed: 7, numRuns: RUNS, endOnFailure: true });
  });

  it.each(RECORDINGS)('on a recording of %s', async (name) => {
    const { cols, rows, reads } = recording(name);
    const session = fakeSession(['program']);
    const terminal = await session.attach(new FakeTerminal({ cols: cols + SIDEBAR_COLS, rows: rows + 3 }));
    const bare = bareTerminal(cols, rows);
    const screens = new Set<string>();
    for (const [index, { text }] of reads.entries()) {
      writeNow(bare, text);
      await session.print('program', text);
      const sampled = index % Math.ceil(reads.length / 60) === 0 || index === reads.length - 1;
      if (bare.modes.synchronizedOutputMode || !sampled) continue;
      const expected = looks(bare);
      expectSameLooks(looks(terminal.xterm, { x: SIDEBAR_COLS, y: 2, cols, rows }), expected);
      screens.add(expected.join());
    }
    expect(screens.size).toBeGreaterThan(3);
  });
});

describe('synchronized output', () => {
  it('shows no torn frame, even when the chrome is drawn meanwhile', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    await session.print('api', 'whole');
    await session.print('api', '\x1b[?2026h\x1b[2J\x1b[Hhalf');
    await session.change('api', { status: 'working' });
    expect(terminal.screen).toMatch(/working[^]*whole/);
    expect(terminal.screen).not.toContain('half');
    await session.print('api', ' and half\x1b[?2026l');
    expect(terminal.screen).toContain('half and half');
  });

  it('shows a frame whose end comes in one read with the start of the next', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    await session.print('api', '\x1b[?2026hfirst\x1b[?2026l\x1b[?2026h\x1b[2Jsecond');
    expect(terminal.screen).toContain('first');
    expect(terminal.screen).not.toContain('second');
  });

  it('releases a frame that is never closed', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    await session.print('api', '\x1b[?2026hstuck');
    await pass(1100);
    expect(terminal.screen).toContain('stuck');
  });
});

describe('what a terminal lacks', () => {
  const SAMPLE = '\x1b[38;2;255;135;0m\x1b[4:3m\x1b]8;;https://example.test\x1b\\X';
  const cellOf = async (env: Record<string, string>) => {
    const session = fakeSession();
    const terminal = new FakeTerminal({ cols: 100, rows: 30 });
    terminal.holdsReplies = true;
    await session.attach(terminal, { env });
    await session.print('api', SAMPLE);
    return { terminal, look: () => looks(terminal.xterm, { x: SIDEBAR_COLS, y: 2, cols: 1, rows: 1 })[0] };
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
    const { terminal, look } = await cellOf({ TERM: 'xterm-256color' });
    terminal.sendReplies();
    await pass();
    expect(look()).toContain('fg 50331648:16746240');
  });

  it('sends nothing but ASCII without UTF-8, and keeps the columns', async () => {
    const session = fakeSession(['api', 'döcs']);
    const terminal = await session.attach(undefined, { env: { TERM: 'xterm', LANG: 'C' } });
    await session.print('api', 'é日本│🚀end');
    await terminal.type('\x1d?', '\x1b');
    expect(terminal.raw).toMatch(/^[\0-\x7f]*$/);
    expect(terminal.screen).toContain('|e? ? |? end');
  });

  it('keeps a border straight in a terminal that has other widths', async () => {
    const session = fakeSession(['left']);
    const terminal = new FakeTerminal({ cols: 100, rows: 12 });
    terminal.xterm.unicode.activeVersion = '6';
    await session.attach(terminal);
    session.add('right', {}, { beside: { id: 'left', side: 'right' } });
    const { cols } = session.sizeOf('left');
    await session.print('right', 'R\r\n'.repeat(5));
    await session.print(
      'left',
      ['🚀✅🫠', '❤️⚠️', `${'-'.repeat(cols - 2)}👨‍👩‍👧‍👦`, `${'-'.repeat(cols - 1)}日`].join('\r\n'),
    );
    const edge = looks(terminal.xterm, { x: SIDEBAR_COLS + cols, y: 2, cols: 2, rows: 5 });
    expect(new Set(edge)).toEqual(new Set(['│ fg 33554432:240|R']));
  });
});

describe('a program reaches the outer terminal with', () => {
  it('its cursor shape and visibility, its bell and its title', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    const outer = terminal.xterm['_core'].coreService;
    let bells = 0;
    terminal.xterm.onBell(() => bells++);
    await session.print('api', '\x1b[6 q\x07\x1b]2;Fixing the cart\x07');
    expect([outer.decPrivateModes.cursorStyle, outer.isCursorHidden, bells]).toEqual(['bar', false, 1]);
    expect(terminal.lines[1]).toContain('api Fixing the cart');
    await session.print('api', '\x1b[?25l');
    expect(outer.isCursorHidden).toBe(true);
  });

  it('a copy by OSC 52, but it cannot read the clipboard', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    await session.print('api', `\x1b]52;c;${btoa('copied')}\x07\x1b]52;c;?\x07`);
    expect(terminal.clipboard).toBe('copied');
    expect(terminal.raw).not.toContain(']52;c;?');
    expect(session.received.api).toBe('');
  });

  it('no bidi control, which would reorder the whole row', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    await session.print('api', 'safe\u202etxt.exe\x1b]2;a\u202eb\x07');
    expect(terminal.screen).toContain('safetxt.exe');
    expect(terminal.raw).not.toContain('\u202e');
  });
});

describe('drawing', () => {
  it('sends only the character for an echo, with no time passing', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    await session.print('api', '$ ');
    terminal.raw = '';
    for (const key of 'ls') {
      terminal.send(key);
      session.panes.pane('api').feed(Buffer.from(key));
    }
    expect(terminal.raw).toBe('ls');
  });

  it('sends an echo ahead of what other panes have printed, which gives way only while the user types', async () => {
    const session = fakeSession(['api', 'noisy']);
    const terminal = await session.attach();
    const [api, noisy] = ['api', 'noisy'].map((name) => session.panes.pane(name));
    const gaveWay = [api, noisy].map((pane) => vi.spyOn(pane, 'giveWay'));
    terminal.raw = '';
    terminal.send('x');
    noisy.feed(Buffer.from('noise'));
    api.feed(Buffer.from('x'));
    expect(terminal.raw).toMatch(/^(\x1b\[m)?x$/);
    await pass(1000);
    await session.print('noisy', ' and more');
    expect(terminal.screen).toContain('noise and more');
    expect(gaveWay.map((spy) => spy.mock.calls.length)).toEqual([0, 1]);
  });

  it('sends nothing for the spinner in a title, and shows the last of a burst of titles', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    await session.print('api', '\x1b]2;⠋ Fixing\x07');
    terminal.raw = '';
    await session.print('api', '\x1b]2;⠙ Fixing\x07');
    expect(terminal.raw).toBe('');
    for (const step of [1, 2, 3]) await session.print('api', `\x1b]2;Step ${step}\x07`);
    await pass(600);
    expect(terminal.lines[1]).toContain('api Step 3');
  });

  it('sends nothing for a hidden pane, or while all is quiet', async () => {
    const session = fakeSession();
    session.add('hidden', {}, { newTab: true });
    const terminal = await session.attach();
    terminal.raw = '';
    await session.print('hidden', 'noise\r\n'.repeat(500));
    await pass(30_000);
    expect(terminal.raw).toBe('');
  });

  it('scrolls where that is shorter than drawing the rows again', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    const row = (seed: number) =>
      `\r\n${Array.from({ length: 70 }, (_, at) => (seed * 7 + at * at).toString(36).at(-1)).join('')}`;
    await session.print('api', Array.from({ length: 40 }, (_, seed) => row(seed)).join(''));
    terminal.raw = '';
    await session.print('api', row(40));
    expect(terminal.lines.at(-2)).toContain(row(40).trim());
    expect(terminal.raw.length).toBeLessThan(400);
  });

  it('skips frames for a terminal that is behind, and then gives it the newest', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    terminal.full = true;
    await session.print('api', 'first');
    terminal.raw = '';
    for (let frame = 0; frame < 50; frame++) await session.print('api', `\rframe ${frame}\x07`);
    expect(terminal.raw).toBe('');
    terminal.full = false;
    terminal.drained.emit();
    await pass();
    expect(terminal.screen).toContain('frame 49');
    expect(terminal.raw.length).toBeLessThan(40);
  });

  it('stays right after more distinct clusters than it keeps numbers for', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    const cluster = (index: number) =>
      String.fromCodePoint(0x4e00 + (index % 10_000), 0x300 + Math.floor(index / 10_000));
    for (let first = 0; first < 104_000; first += 800) {
      await session.print(
        'api',
        `\x1b[H${Array.from({ length: 800 }, (_, offset) => cluster(first + offset)).join('')}`,
      );
      expect(terminal.xterm.buffer.active.getLine(2).getCell(SIDEBAR_COLS).getChars()).toBe(cluster(first));
    }
  });

  it('logs a pane or a widget that throws, and draws the rest', async () => {
    const session = fakeSession(['api', 'docs']);
    const terminal = await session.attach();
    session.panes.pane('api').screen.rowStamp = () => {
      throw new Error('broken pane');
    };
    await session.change('api', { collisions: null });
    await session.print('api', 'unseen');
    await session.print('docs', 'still drawn');
    expect(terminal.screen).toMatch(/still drawn[^]*PANE/);
    expect(session.errors.splice(0).map(String).join()).toMatch(/TypeError.*broken pane/);
  });
});
