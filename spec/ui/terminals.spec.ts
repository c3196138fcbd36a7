import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { actions } from '../../lib/protocol/actions';
import { looks } from '../support/screens';
import { FakeTerminal, LEADER, MODERN, pass, request, FakeSession, fakeSession } from './support/fake-session';

const inMinutes = (minutes: number) => new Date(Date.now() + minutes * 60_000).toISOString();
const sidebarOf = (terminal: FakeTerminal) =>
  terminal.lines
    .slice(1, -1)
    .map((line) => line.slice(1).split(/[│├]/)[0])
    .join(' ')
    .replace(/ +/g, ' ');

describe('the sidebar', () => {
  it.each([
    [{ status: 'working', since: -125 }, '◐ api claude working 2h'],
    [{ status: 'exited', exitCode: 3, pid: null }, '■ api claude exited 3'],
    [{ status: 'failed', detail: 'API Error: 429' }, '✗ api claude failed <1m API Error: 429'],
    [{ dangerous: true, restartNeeded: true }, 'dangerous restart to apply'],
    [{ dangerous: true, dangerousUntil: 90 }, 'dangerous, 1h30m left'],
    [
      { repository: '/src/shop', branch: 'nsq/api', changes: { files: 2, added: 12, removed: 3 } },
      /^shop 1 .* nsq\/api \+12 -3/,
    ],
    [{ collisions: [{ file: 'src/cart.js', agent: 'web' }] }, 'web also changed cart.js'],
    [{ queued: 2, queueHeld: true }, '2 queued, held'],
    [{ notice: 'hooks are off', heard: false }, 'idle <1m hooks are off'],
    [{ heard: false }, '○ api claude starting'],
    [
      { title: 'Fix the cart', status: 'finished', lastMessage: 'It adds up.' },
      'Fix the cart finished <1m It adds up.',
    ],
    [{ kind: 'shell', guest: 'codex' }, 'codex: not resumable'],
  ])('shows %j', async (fields, expected) => {
    const session = fakeSession([]);
    const times = Object.entries(fields).filter(([name]) => /since|Until/.test(name));
    session.add('api', {
      ...fields,
      ...Object.fromEntries(times.map(([name, minutes]) => [name, inMinutes(minutes)])),
    } as never);
    expect(sidebarOf(await session.attach())).toMatch(expected);
  });

  it('keeps time with nothing else happening', async () => {
    const terminal = await fakeSession().attach();
    await pass(3 * 60_000 + 20_000);
    expect(sidebarOf(terminal)).toContain('idle 3m');
  });

  it('groups by repository, and keeps its order whatever the status', async () => {
    const session = fakeSession([]);
    for (const [name, repository] of [
      ['a', '/shop'],
      ['b', '/blog'],
      ['c', '/shop'],
    ])
      session.add(name, { repository });
    const terminal = await session.attach();
    await session.ask('c', request());
    expect(sidebarOf(terminal)).toMatch(/^shop 1 ○ a .* 3 ◆ c .*needs you.* Claude wants to run: npm test blog 2 ○ b/);
  });

  it('reaches each of thirty agents on 80x24, and counts those that wait out of sight', async () => {
    const session = fakeSession([]);
    const terminal = await session.attach(new FakeTerminal({ cols: 80, rows: 24 }));
    for (let number = 1; number <= 30; number++) session.add(`job${number}`);
    await session.ask('job30', request());
    expect(terminal.screen).toMatch(/↓ \d+ more {2}1 needs you/);
    terminal.send(`${LEADER}w`);
    for (let number = 2; number <= 30; number++) {
      await terminal.type('j');
      expect(terminal.screen).toMatch(new RegExp(`^▌ ?${number} . job${number} `, 'm'));
      expect(terminal.screen).toContain(`━ job${number} `);
    }
  });

  it('gives its room to the panes when hidden, and shows over them while it has the keys', async () => {
    const session = fakeSession(['api'], { sidebar: { side: 'right', width: 30 } });
    const terminal = await session.attach();
    expect([terminal.find('nsq default')[0], session.sizeOf('api').cols]).toEqual([72, 70]);
    await terminal.type(`${LEADER}b`);
    await pass(200);
    expect(terminal.screen).not.toContain('nsq default');
    await terminal.type(`${LEADER}w`);
    await pass(200);
    expect([terminal.find('nsq default')[0], session.sizeOf('api').cols]).toEqual([72, 100]);
  });

  it('takes the light theme from the terminal’s background', async () => {
    const terminal = await fakeSession().attach();
    const selected = () => looks(terminal.xterm, { x: 10, y: 1, cols: 1, rows: 1 })[0];
    expect(selected()).toContain(':236');
    await terminal.type('\x1b]11;rgb:fdfd/f6f6/e3e3\x07');
    expect(selected()).toContain(':254');
  });
});

describe('several terminals', () => {
  it('the one last typed in sets the size, and a smaller one shows the part with the cursor', async () => {
    const session = fakeSession();
    const large = await session.attach(new FakeTerminal({ cols: 140, rows: 40 }));
    const small = await session.attach(new FakeTerminal({ cols: 70, rows: 12 }));
    expect(session.sizeOf('api')).toEqual({ cols: 44, rows: 9 });
    await large.type('x');
    expect(session.sizeOf('api')).toEqual({ cols: 114, rows: 37 });
    await session.print('api', `${`${'w'.repeat(100)}\r\n`.repeat(30)}$ `);
    expect(small.lines.slice(-3)).toEqual([
      expect.stringMatching(/│w{44}$/),
      expect.stringMatching(/│\$$/),
      expect.stringContaining('PANE'),
    ]);
    await large.type(`${LEADER}q`);
    await pass(200);
    expect([session.sizeOf('api'), session.terminals.count]).toEqual([{ cols: 44, rows: 9 }, 1]);
  });

  it('each has its own tab, focus and dialogs', async () => {
    const session = fakeSession(['api', 'docs']);
    session.add('far', {}, { newTab: true });
    const [one, other] = [await session.attach(), await session.attach()];
    await one.type(`${LEADER}2a${LEADER}?`);
    await other.type('b');
    expect([session.received, other.screen.includes('Keys')]).toEqual([{ api: 'b', docs: 'a', far: '' }, false]);
    await one.type(`q${LEADER}3`);
    await other.type('c');
    await one.type('d');
    expect([session.received, one.statusLine]).toEqual([
      { api: 'bc', docs: 'a', far: 'd' },
      expect.stringMatching(/PANE {2}far/),
    ]);
  });

  it('each tab has the size of the terminal that shows it, however they take turns', async () => {
    const session = fakeSession(['api']);
    for (const name of ['far', 'unseen']) session.add(name, {}, { newTab: true });
    const large = await session.attach(new FakeTerminal({ cols: 140, rows: 40 }));
    const small = await session.attach(new FakeTerminal({ cols: 80, rows: 24 }), { focus: 'far' });
    const state = () => session.agents.map(({ id }) => [session.sizeOf(id).cols, session.panes.pane(id).revision]);
    const before = state();
    const active = [];
    for (const terminal of [large, small, large]) {
      await terminal.type('x');
      await pass(200);
      active.push(session.panes.visible().join());
    }
    expect([active, state(), before.map(([cols]) => cols)]).toEqual([['api', 'far', 'api'], before, [114, 54, 114]]);
    await small.type(`${LEADER}q`);
    await pass(200);
    expect(session.sizeOf('far').cols).toBe(114);
  });

  it('a tab that a command selects is shown by the one last used, and the other stays in its own tab', async () => {
    const session = fakeSession(['api', 'docs']);
    for (const name of ['far', 'logs']) session.add(name, {}, { newTab: true });
    const [other, last] = [await session.attach(), await session.attach(undefined, { focus: 'far' })];
    session.panes.arrange((layout) => layout.activate(layout.tabs[2]));
    await session.remove('api');
    expect([other, last].map(({ statusLine }) => statusLine.split(/ +/)[2])).toEqual(['docs', 'logs']);
  });

  it('a read-only one types, resizes, answers and marks nothing, whatever it presses', async () => {
    const session = fakeSession(['api']);
    session.add('far', { unread: true }, { newTab: true });
    await session.ask('api', request());
    await session.print('api', '\x1b[?1002h\x1b[?1004h');
    const before = JSON.stringify(session.panes.save());
    const terminal = await session.attach(undefined, { readOnly: true });
    await terminal.type('x', '\x1b[200~p\x1b[201~', LEADER + LEADER);
    await terminal.click(50, 10);
    for (const key of Object.values(actions).flatMap(({ keys }) =>
      keys.filter((each) => each.length === 1 && each !== 'q'),
    )) {
      await terminal.type(`${LEADER}1${LEADER}${key}`, 'y', '\r', '\x1b');
    }
    await terminal.type(`${LEADER}2`);
    expect(session.calls.map(([name]) => name)).toEqual(['reviewNotes', 'changes', 'worktrees', 'usage', 'measure']);
    expect([session.received.api, JSON.stringify(session.panes.save())]).toEqual(['', before]);
    expect(terminal.statusLine).toMatch(/READ-ONLY {2}far/);
  });
});

it('a window that is dragged resizes the panes once', async () => {
  const session = fakeSession();
  const terminal = await session.attach();
  const { revision } = session.panes.pane('api');
  for (let cols = 101; cols <= 110; cols++) await terminal.resize(cols, 30);
  await pass(200);
  expect([session.sizeOf('api').cols, session.panes.pane('api').revision, terminal.lines[1].length]).toEqual([
    84,
    revision + 1,
    110,
  ]);
});

describe('attention', () => {
  it('an agent is watched, and marked seen, only while its terminal has the focus', async () => {
    const session = fakeSession(['api', 'docs']);
    const terminal = await session.attach();
    expect([session.terminals.isWatched('api'), session.terminals.isWatched('docs')]).toEqual([true, false]);
    await terminal.type('\x1b[O');
    await session.change('api', { status: 'finished', unread: true });
    expect([session.terminals.isWatched('api'), session.calls, sidebarOf(terminal)]).toEqual([
      false,
      [],
      expect.stringContaining('api •'),
    ]);
    await terminal.type('\x1b[I');
    expect(session.calls).toEqual([['seen', { agent: 'api' }]]);
  });

  it('the title counts those that wait', async () => {
    const session = fakeSession(['api', 'docs']);
    const terminal = await session.attach();
    await session.ask('docs', request());
    expect(terminal.raw).toContain('\x1b]2;(1 needs you) api - nsq default\x07');
  });

  it.each([
    [{}, '\x1b]9;api; now: run \\x1b\x07'],
    [{ TERM: 'xterm-kitty' }, '\x1b]99;i=nsq:d=0;api; now\x1b\\\x1b]99;i=nsq:p=body;run \\x1b\x1b\\'],
    [{ TERM: 'foot' }, '\x1b]777;notify;api, now;run \\x1b\x1b\\'],
    [{ TMUX: 'socket' }, '\x1bPtmux;\x1b\x1b]9;api; now: run \\x1b\x07\x1b\\'],
    [{ TERM: 'linux' }, ''],
  ])('an alert is a bell and the one sequence for %j', async (env, sequence) => {
    const session = fakeSession();
    const terminal = await session.attach(undefined, { env: { ...MODERN, ...env } });
    terminal.raw = '';
    session.terminals.alert({ title: 'api; now', body: 'run \x1b', bell: true, terminal: true });
    await pass();
    expect(terminal.raw).toBe(`\x07${sequence}`);
  });

  it.each([
    [{ TERM_PROGRAM: 'Apple_Terminal' }, true],
    [{ TERM_PROGRAM: 'vscode' }, true],
    [{ TERM: 'alacritty' }, true],
    [{ VTE_VERSION: '7600' }, true],
    [{ WT_SESSION: '1' }, true],
    [{ TERM_PROGRAM: 'iTerm.app' }, false],
    [{ TERM: 'xterm-kitty' }, false],
    [{ SSH_CONNECTION: 'from afar' }, false],
  ])('an alert in %j is left to the desktop: %s', async (own, byDesktop) => {
    const session = fakeSession();
    const terminal = new FakeTerminal({ cols: 100, rows: 30 });
    terminal.holdsReplies = true;
    const env = { ...MODERN, ...own };
    await session.attach(terminal, { env });
    expect(session.terminals.alert({ title: 'api', body: '', bell: true, terminal: true })).toEqual(
      byDesktop ? env : null,
    );
  });

  it('a warning stays in the bottom line', async () => {
    const session = fakeSession();
    session.warning = 'Saving fails: the disk is full.';
    const terminal = await session.attach();
    await pass(60_000);
    expect(terminal.statusLine).toContain('Saving fails: the disk is full.');
  });
});

describe('leaving', () => {
  const modesOf = ({ xterm }: FakeTerminal) => {
    const { coreService } = xterm['_core'];
    return {
      ...xterm.modes,
      ...coreService.decPrivateModes,
      kitty: coreService.kittyKeyboard.altFlags,
      screen: xterm.buffer.active.type,
    };
  };

  it('resets every mode', async () => {
    const session = fakeSession();
    const terminal = new FakeTerminal({ cols: 100, rows: 30 });
    const before = modesOf(terminal);
    await session.attach(terminal);
    await session.print('api', '\x1b[?1003h\x1b[5 q');
    await session.print('api', '\x1b[?25l');
    expect(modesOf(terminal)).not.toEqual(before);
    await session.terminals.detachAll('Bye.');
    expect([modesOf(terminal), terminal.farewell]).toEqual([before, 'Bye.']);
  });

  it('waits for the replies that a slow link still holds, and types none of what comes meanwhile', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    terminal.holdsReplies = true;
    await terminal.type('\x1b[?997;2n', `${LEADER}q`, 'late\x1b[<35;1;1M');
    await pass(20_000);
    expect(terminal.farewell).toBeNull();
    terminal.sendReplies();
    expect([terminal.farewell, session.received.api]).toEqual([expect.stringContaining('Detached'), '']);
  });

  it('does not wait for ever on a terminal that answers nothing', async () => {
    const terminal = new FakeTerminal({ cols: 100, rows: 30 });
    terminal.holdsReplies = true;
    await fakeSession().attach(terminal);
    await terminal.type(`${LEADER}q`);
    await pass(1000);
    expect(terminal.farewell).toContain('Detached');
  });
});

it('nothing throws, whatever is pressed, clicked or closed, at any size down to 1x1', async () => {
  const size = fc.oneof(
    fc.constant({ cols: 10, rows: 3 }),
    fc.record({ cols: fc.integer({ min: 1, max: 90 }), rows: fc.integer({ min: 1, max: 26 }) }),
  );
  const keys = Object.values(actions).flatMap((action) =>
    action.keys.filter((key) => key.length === 1 && !'qvg'.includes(key)),
  );
  const step = fc.oneof(
    fc.constantFrom(...keys).map((key) => LEADER + key),
    fc.constantFrom(...'yjknGVwbt1日 \r\t\x03\x15', '\x1b[A', '\x1b[200~a\rb\x1b[201~'),
    fc
      .tuple(fc.constantFrom('0M', '32M', '0m', '64M', '65M'), fc.nat(90), fc.nat(26))
      .map(([code, x, y]) => `\x1b[<${code.slice(0, -1)};${x};${y}${code.at(-1)}`),
    size,
    fc.nat(3),
  );
  const property = fc.asyncProperty(size, fc.array(step, { maxLength: 40, size: 'max' }), async (first, steps) => {
    const session = new FakeSession();
    try {
      for (const name of 'abcd') session.add(name, { repository: '/日本語' });
      await session.ask('a', request({ alwaysEffect: 'rule', body: 'long\n'.repeat(30) }));
      await session.ask('b', request({ kind: 'question', questions: [{ text: '?', options: ['x'], multiple: true }] }));
      await session.print('a', '日本語 text\r\n'.repeat(40));
      const terminal = await session.attach(new FakeTerminal(first));
      for (const each of steps) {
        if (typeof each === 'string') await terminal.type(each);
        else if (typeof each === 'number') await session.remove('abcd'[each]).then(() => pass(600));
        else await terminal.resize(each.cols, each.rows);
      }
    } finally {
      session.close();
    }
  });
  await fc.assert(property, { seed: 19, numRuns: Number(process.env.NSQ_SPEC_RUNS ?? 100), endOnFailure: true });
});
