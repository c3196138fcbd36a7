import { describe, expect, it } from 'vitest';
import { Refusal } from '../../lib/errors/refusal';
import { TYPING_PAUSE_MS } from '../../lib/ui/input/stray-keys';
import { FakeTerminal, LEADER, pass, request, fakeSession } from './support/fake-session';

describe('the leader', () => {
  it('is the only key that a pane does not get, and twice sends itself', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    await terminal.type('q?\x03\x02\x1b[A', LEADER + LEADER, 'x');
    expect(session.received.api).toBe('q?\x03\x02\x1b[A\x1dx');
  });

  it('before an action acts on the agent typed to, and puts the user back in its pane', async () => {
    const session = fakeSession(['api', 'docs']);
    const terminal = await session.attach();
    await terminal.type(`a${LEADER}ib`);
    expect([session.calls, session.received.api]).toEqual([[['interrupt', { agent: 'api' }]], 'ab']);
    expect(terminal.statusLine).toMatch(/^ PANE {2}api {2}Interrupted api\./);
  });

  it.each(['j', '2', 'l', '\x1b[C'])('before the move %j leaves the user typing there', async (move) => {
    const session = fakeSession([]);
    const terminal = await session.attach(new FakeTerminal({ cols: 200, rows: 50 }));
    for (const name of ['api', 'docs']) session.add(name);
    await terminal.type(`${LEADER}${move}run the tests`);
    expect([session.calls, session.received]).toEqual([[], { api: '', docs: 'run the tests' }]);
  });

  it.each(['\r', '\x1b'])('before w keeps the keys in the sidebar until %j', async (back) => {
    const session = fakeSession(['api', 'docs', 'web']);
    const terminal = await session.attach();
    await terminal.type(`${LEADER}wj\x1b[Bk`);
    await terminal.press('i');
    expect(terminal.statusLine).toMatch(/^ SIDEBAR {2}docs/);
    await terminal.type(back, 'i');
    expect([session.calls, session.received]).toEqual([
      [['interrupt', { agent: 'docs' }]],
      { api: '', docs: 'i', web: '' },
    ]);
  });

  it('is not needed again for a second resize, and other keys go to the pane', async () => {
    const session = fakeSession([]);
    const terminal = await session.attach(new FakeTerminal({ cols: 200, rows: 50 }));
    for (const name of ['api', 'docs']) session.add(name);
    const { cols } = session.sizeOf('api');
    await terminal.type(`${LEADER}L`, 'L', 'x', 'L', `${LEADER}L`);
    await pass(1000);
    await terminal.type('L');
    expect([session.sizeOf('api').cols - cols, session.received.api]).toEqual([12, 'xLL']);
  });

  it('and the keys after it are the config’s, in the hints too', async () => {
    const session = fakeSession(['api'], { leader: 'C-a', keys: { interrupt: ['q'], detach: ['M-d'] } });
    const terminal = await session.attach();
    expect(terminal.statusLine).toMatch(/Ctrl\+A then.*Alt\+d detach/);
    await terminal.type(`${LEADER}\x01q`, '\x01i');
    expect([session.calls.length, session.received.api]).toEqual([1, LEADER]);
    expect(terminal.statusLine).toContain('i does nothing here');
  });

  it.each([`${LEADER}й`, '\x1b[1098::93;5uй', '\x1b[27;5;1098~й'])(
    'works by key position on a Cyrillic layout: %j',
    async (keys) => {
      const terminal = await fakeSession().attach();
      await terminal.type(keys);
      expect(terminal.farewell).toContain('Detached');
    },
  );

  it.each(['\x1b[53;5u', '\x1b[27;5;53~', '\x1b[43::93;5u', '\x1b[36::93;5u'])(
    'is whatever would send its byte, as on a German or French layout: %j',
    async (leader) => {
      const session = fakeSession();
      const terminal = await session.attach();
      await terminal.type(leader + leader, '\x1b[53;7u\x1b[52;5u', `${leader}q`);
      expect([session.received.api, terminal.farewell]).toEqual([
        '\x1d\x1b\x1d\x1c',
        expect.stringContaining('Detached'),
      ]);
    },
  );

  it('is not needed for a direct key, which it sends to the pane instead', async () => {
    const session = fakeSession(['api', 'docs'], { direct_keys: { 'go-to': ['M-1', 'M-2'] } });
    const terminal = await session.attach();
    await terminal.type('\x1b2', 'a', '\x1b1', `${LEADER}\x1b2`, `${LEADER}?`, ' ', ' ');
    expect(session.received).toEqual({ api: '\x1b2', docs: 'a' });
    expect(terminal.screen).toMatch(/Alt\+1 Alt\+2 Go to that agent/);
  });

  it('says on attaching that an action has lost its key to one of the user’s', async () => {
    const terminal = await fakeSession(['api'], { keys: { detach: ['d'] } }).attach();
    expect(terminal.screen).toContain('"dangerous" has no key, since "detach" has taken d.');
    await terminal.type(`${LEADER}d`);
    expect(terminal.farewell).toContain('Detached');
  });

  it('inside a paste is only text', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    await session.print('api', '\x1b[?2004h');
    await terminal.type(`\x1b[200~one\r${LEADER}q`, 'two\x1b[201~');
    expect([session.received.api, terminal.farewell]).toEqual([`\x1b[200~one\r${LEADER}qtwo\x1b[201~`, null]);
  });
});

describe('moving', () => {
  const focusAfter = async (terminal: FakeTerminal, keys: string) => {
    await terminal.type(LEADER + keys);
    return terminal.statusLine.trim().split(/ +/)[1];
  };

  it('goes by number, side, tab and back to the last, and resizes no pane', async () => {
    const session = fakeSession([]);
    const terminal = await session.attach(new FakeTerminal({ cols: 200, rows: 50 }));
    for (const name of 'abcdef') session.add(name);
    const revisions = () => session.agents.map(({ id }) => session.panes.pane(id).revision);
    const before = revisions();
    const path = [];
    for (const keys of ['l', '3', ';', 'h', '>', '6', '<', '>']) path.push(await focusAfter(terminal, keys));
    await pass(1000);
    expect([path.join(''), revisions()]).toEqual(['bcbaefaf', before]);
  });

  it('finds the next that needs you, in any tab', async () => {
    const session = fakeSession([...'abcdefg']);
    const terminal = await session.attach();
    for (const name of 'cg') await session.ask(name, request());
    const path = [];
    for (let times = 0; times < 3; times++) path.push(await focusAfter(terminal, '\t\r'));
    expect(path).toEqual([...'cgc']);
  });

  it('goes by the panes’ positions in all four directions, and to any number', async () => {
    const session = fakeSession([]);
    const terminal = await session.attach(new FakeTerminal({ cols: 200, rows: 50 }));
    for (const name of 'abcdefghijkl') session.add(name);
    const path = [];
    for (const arrow of 'BCADA') path.push(await focusAfter(terminal, `\x1b[${arrow}`));
    await session.remove('b');
    path.push(await focusAfter(terminal, '3'), await focusAfter(terminal, "'12\r"));
    expect(path.join('')).toBe('cdbaacl');
  });

  it('sends what is typed ahead to the shell that a split opens', async () => {
    const session = fakeSession();
    session.answers.split = () => new Promise((resolve) => setTimeout(() => resolve(session.add('shell')), 100));
    const terminal = await session.attach();
    await terminal.type(`${LEADER}|ls`);
    await pass(100);
    expect(session.received).toEqual({ api: '', shell: 'ls' });
  });

  it('tells programs that asked when they gain and lose the focus', async () => {
    const session = fakeSession(['api', 'docs']);
    const terminal = await session.attach();
    for (const name of ['api', 'docs']) await session.print(name, '\x1b[?1004h');
    await terminal.type(`${LEADER}2`, '\x1b[O', '\x1b[I', `${LEADER}q`);
    expect(session.received).toEqual({ api: '\x1b[O', docs: '\x1b[I\x1b[O\x1b[I\x1b[O' });
  });
});

describe('Escape', () => {
  it('alone waits 10 ms at most, and a letter after it is a key of its own', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    await session.print('api', '\x1b[>1u');
    terminal.send('\x1b');
    await pass(10);
    expect(session.received.api).toBe('\x1b[27u');
    await terminal.type('b', '\x1bb');
    expect(session.received.api).toBe('\x1b[27ub\x1b[98;3u');
  });

  it('that begins a reply or a character which a slow link has cut is never typed', async () => {
    const session = fakeSession();
    const terminal = new FakeTerminal({ cols: 100, rows: 30 });
    terminal.holdsReplies = true;
    await session.attach(terminal);
    const bytes = Buffer.from('\x1b]11;rgb:ffff/ffff/ffff\x1b\\é');
    for (const byte of bytes) await terminal.type(Buffer.of(byte));
    await session.print('api', '\x1b]11;?\x07');
    expect(session.received.api).toBe('é\x1b]11;rgb:ffff/ffff/ffff\x1b\\');
  });
});

describe('keys are dropped until typing pauses', () => {
  it('when the focused pane goes away', async () => {
    const session = fakeSession(['api', 'docs']);
    const terminal = await session.attach();
    await terminal.type('half a sen');
    await session.remove('api');
    for (const key of 'tence\r') await terminal.type(key).then(() => pass(TYPING_PAUSE_MS / 2));
    expect([session.received.docs, terminal.screen]).toEqual([
      '',
      expect.stringContaining('keys are dropped until you pause'),
    ]);
    await pass(TYPING_PAUSE_MS);
    await terminal.type('x');
    expect(session.received.docs).toBe('x');
  });

  it('when a request opens in the middle of a sentence', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    await terminal.type('and also');
    await session.ask('api', request());
    await terminal.type('\r');
    expect(session.received.api).toBe('and also');
  });

  it('when a second request follows the Enter that answered the first', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    await session.ask('api', request());
    await terminal.type('\r');
    await session.ask('api');
    await session.ask('api', request());
    await terminal.type('\r');
    expect(session.received.api).toBe('\r');
  });

  it('when a request is replaced just before the finger lands, after the leader too', async () => {
    const session = fakeSession();
    const terminal = await session.attach();
    await session.ask('api', request());
    await pass(5000);
    await session.ask('api', request());
    await terminal.type(`${LEADER}y`);
    await pass(2000);
    expect(session.calls).toEqual([]);
  });

  it('but not when a request answers a submitted prompt, or opens in another pane', async () => {
    const session = fakeSession(['api', 'docs']);
    const terminal = await session.attach();
    await terminal.type('go');
    await session.ask('docs', request());
    await terminal.type('\r');
    await session.ask('api', request());
    await terminal.type('1');
    expect(session.received.api).toBe('go\r1');
  });
});

describe('what asks first', () => {
  it.each([
    ['d', 'set', { agent: 'api', dangerous: true }],
    ['r', 'restart', { agent: 'api' }],
    ['x', 'stop', { agent: 'api' }],
    ['X', 'remove', { agent: 'api', force: true }],
    ['U', 'queue', { agent: 'api', change: 'clear' }],
    ['Q', 'down', {}],
  ])('%s defaults to no', async (key, call, args) => {
    const session = fakeSession([]);
    session.add('api', { status: 'working', queued: 1 });
    const terminal = await session.attach();
    for (const no of ['\r', 'n', '\x1b', '\x03']) await terminal.type(LEADER + key, no);
    expect([session.calls, session.received.api]).toEqual([[], '']);
    await terminal.press(LEADER + key, 'y');
    expect(session.calls).toEqual([[call, args]]);
  });

  it('does not ask to switch dangerous mode off, or to stop an idle agent', async () => {
    const session = fakeSession([]);
    session.add('api', { dangerous: true });
    await (await session.attach()).press(`${LEADER}d${LEADER}x`);
    expect(session.calls).toEqual([
      ['set', { agent: 'api', dangerous: false }],
      ['stop', { agent: 'api' }],
    ]);
  });

  it('includes leaving, where there is nothing to detach from', async () => {
    const session = fakeSession();
    const terminal = await session.attach(undefined, { canDetach: false });
    await terminal.type(`${LEADER}q`, 'y');
    expect([session.calls, terminal.farewell]).toEqual([[['down', {}]], null]);
  });
});

it('shows a refusal whole, however long', async () => {
  const session = fakeSession();
  const message =
    'The folder of api is gone. Make it again, or remove the agent with `nsq rm api`, which prints how to resume.';
  session.answers.start = () => Promise.reject(new Refusal('refused', message));
  const terminal = await session.attach(new FakeTerminal({ cols: 80, rows: 24 }));
  await terminal.press(`${LEADER}R`);
  expect(terminal.screen.replace(/[│\s]+/g, ' ')).toContain(message);
  await pass(11_000);
  expect(terminal.screen).not.toContain('is gone');
});
