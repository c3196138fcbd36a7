import { describe, expect, it } from 'vitest';
import { Refusal } from '../../lib/errors/refusal';
import { TYPING_PAUSE_MS } from '../../lib/ui/input/typing-guard';
import { Glass, LEADER, pass, request, stage } from './support/stage';

describe('the leader', () => {
  it('is the only key that a pane does not get, and twice sends itself', async () => {
    const world = stage();
    const glass = await world.attach();
    await glass.type('q?\x03\x02\x1b[A', LEADER + LEADER, 'x');
    expect(world.received.api).toBe('q?\x03\x02\x1b[A\x1dx');
  });

  it('before an action acts on the agent typed to, and puts the user back in its pane', async () => {
    const world = stage(['api', 'docs']);
    const glass = await world.attach();
    await glass.type(`a${LEADER}ib`);
    expect([world.calls, world.received.api]).toEqual([[['interrupt', { agent: 'api' }]], 'ab']);
    expect(glass.statusLine).toMatch(/^ PANE {2}api {2}Did interrupt\./);
  });

  it.each(['\r', '\x1b', LEADER])('before a move keeps the keys in the sidebar until %j', async (back) => {
    const world = stage(['api', 'docs', 'web']);
    const glass = await world.attach();
    await glass.type(`${LEADER}jjki`);
    expect(glass.statusLine).toMatch(/^ SIDEBAR {2}docs/);
    await glass.type(back, 'i');
    expect([world.calls, world.received]).toEqual([
      [['interrupt', { agent: 'docs' }]],
      { api: '', docs: 'i', web: '' },
    ]);
  });

  it('and the keys after it are the config’s, in the hints too', async () => {
    const world = stage(['api'], { leader: 'C-a', keys: { interrupt: ['q'], detach: ['M-d'] } });
    const glass = await world.attach();
    expect(glass.statusLine).toMatch(/Ctrl\+A sidebar:.*Alt\+d detach/);
    await glass.type(`${LEADER}\x01q`, '\x01i');
    expect([world.calls.length, world.received.api]).toEqual([1, LEADER]);
    expect(glass.statusLine).toContain('i does nothing here');
  });

  it.each([`${LEADER}й`, '\x1b[1098::93;5uй', '\x1b[27;5;1098~й'])(
    'works by key position on a Cyrillic layout: %j',
    async (keys) => {
      const glass = await stage().attach();
      await glass.type(keys);
      expect(glass.farewell).toContain('Detached');
    },
  );

  it('inside a paste is only text', async () => {
    const world = stage();
    const glass = await world.attach();
    await world.print('api', '\x1b[?2004h');
    await glass.type(`\x1b[200~one\r${LEADER}q`, 'two\x1b[201~');
    expect([world.received.api, glass.farewell]).toEqual([`\x1b[200~one\r${LEADER}qtwo\x1b[201~`, null]);
  });
});

describe('moving', () => {
  const focusAfter = async (glass: Glass, keys: string) => {
    await glass.type(LEADER + keys);
    return glass.statusLine.trim().split(/ +/)[1];
  };

  it('goes by number, side, tab and back to the last, and resizes no pane', async () => {
    const world = stage([]);
    const glass = await world.attach(new Glass({ cols: 200, rows: 50 }));
    for (const name of 'abcdef') world.add(name);
    const revisions = () => world.agents.map(({ id }) => world.panes.pane(id).revision);
    const before = revisions();
    const path = [];
    for (const keys of ['l\r', '3', ';', 'h\r', '>', '6', '<', '>']) path.push(await focusAfter(glass, keys));
    await pass(1000);
    expect([path.join(''), revisions()]).toEqual(['bcbaefaf', before]);
  });

  it('finds the next that needs you, in any tab', async () => {
    const world = stage([...'abcdefg']);
    const glass = await world.attach();
    for (const name of 'cg') await world.ask(name, request());
    expect([await focusAfter(glass, '\t\r'), await focusAfter(glass, '\t\r'), await focusAfter(glass, '\t\r')]).toEqual(
      [...'cgc'],
    );
  });

  it('sends what is typed ahead to the shell that a split opens', async () => {
    const world = stage();
    world.answers.split = () => new Promise((resolve) => setTimeout(() => resolve(world.add('shell')), 100));
    const glass = await world.attach();
    await glass.type(`${LEADER}|ls`);
    await pass(100);
    expect(world.received).toEqual({ api: '', shell: 'ls' });
  });

  it('tells programs that asked when they gain and lose the focus', async () => {
    const world = stage(['api', 'docs']);
    const glass = await world.attach();
    for (const name of ['api', 'docs']) await world.print(name, '\x1b[?1004h');
    await glass.type(`${LEADER}2`, '\x1b[O', '\x1b[I', `${LEADER}q`);
    expect(world.received).toEqual({ api: '\x1b[O', docs: '\x1b[I\x1b[O\x1b[I\x1b[O' });
  });
});

describe('Escape', () => {
  it('alone waits 10 ms at most, and a letter after it is a key of its own', async () => {
    const world = stage();
    const glass = await world.attach();
    await world.print('api', '\x1b[>1u');
    glass.send('\x1b');
    await pass(10);
    expect(world.received.api).toBe('\x1b[27u');
    await glass.type('b', '\x1bb');
    expect(world.received.api).toBe('\x1b[27ub\x1b[98;3u');
  });

  it('that begins a reply or a character which a slow link has cut is never typed', async () => {
    const world = stage();
    const glass = new Glass({ cols: 100, rows: 30 });
    glass.holdsReplies = true;
    await world.attach(glass);
    const bytes = Buffer.from('\x1b]11;rgb:ffff/ffff/ffff\x1b\\é');
    for (const byte of bytes) await glass.type(Buffer.of(byte));
    await world.print('api', '\x1b]11;?\x07');
    expect(world.received.api).toBe('é\x1b]11;rgb:ffff/ffff/ffff\x1b\\');
  });
});

describe('keys are dropped until typing pauses', () => {
  it('when the focused pane goes away', async () => {
    const world = stage(['api', 'docs']);
    const glass = await world.attach();
    await glass.type('half a sen');
    await world.remove('api');
    for (const key of 'tence\r') await glass.type(key).then(() => pass(TYPING_PAUSE_MS / 2));
    expect([world.received.docs, glass.screen]).toEqual([
      '',
      expect.stringContaining('keys are dropped until you pause'),
    ]);
    await pass(TYPING_PAUSE_MS);
    await glass.type('x');
    expect(world.received.docs).toBe('x');
  });

  it('when a request opens in the middle of a sentence', async () => {
    const world = stage();
    const glass = await world.attach();
    await glass.type('and also');
    await world.ask('api', request());
    await glass.type('\r');
    expect(world.received.api).toBe('and also');
  });

  it('when a second request follows the Enter that answered the first', async () => {
    const world = stage();
    const glass = await world.attach();
    await world.ask('api', request());
    await glass.type('\r');
    await world.ask('api');
    await world.ask('api', request());
    await glass.type('\r');
    expect(world.received.api).toBe('\r');
  });

  it('when a request is replaced just before the finger lands, after the leader too', async () => {
    const world = stage();
    const glass = await world.attach();
    await world.ask('api', request());
    await pass(5000);
    await world.ask('api', request());
    await glass.type(`${LEADER}y`);
    expect(world.calls).toEqual([]);
  });

  it('but not when a request answers a submitted prompt, or opens in another pane', async () => {
    const world = stage(['api', 'docs']);
    const glass = await world.attach();
    await glass.type('go');
    await world.ask('docs', request());
    await glass.type('\r');
    await world.ask('api', request());
    await glass.type('1');
    expect(world.received.api).toBe('go\r1');
  });
});

describe('what asks first', () => {
  it.each([
    ['d', 'set', { agent: 'api', dangerous: true }],
    ['r', 'restart', { agent: 'api' }],
    ['x', 'stop', { agent: 'api' }],
    ['X', 'remove', { agent: 'api', force: true }],
    ['U', 'queue', { agent: 'api', change: 'clear' }],
    ['G', 'merge', { agent: 'api' }],
    ['Q', 'down', {}],
  ])('%s defaults to no', async (key, call, args) => {
    const world = stage([]);
    world.add('api', { status: 'working', queued: 1, worktree: '/w' });
    const glass = await world.attach();
    for (const no of ['\r', 'n', '\x1b', '\x03']) await glass.type(LEADER + key, no);
    expect([world.calls, world.received.api]).toEqual([[], '']);
    await glass.type(LEADER + key, 'y');
    expect(world.calls).toEqual([[call, args]]);
  });

  it('does not ask to switch dangerous mode off, or to stop an idle agent', async () => {
    const world = stage([]);
    world.add('api', { dangerous: true });
    await (await world.attach()).type(`${LEADER}d${LEADER}x`);
    expect(world.calls).toEqual([
      ['set', { agent: 'api', dangerous: false }],
      ['stop', { agent: 'api' }],
    ]);
  });

  it('includes leaving, where there is nothing to detach from', async () => {
    const world = stage();
    const glass = await world.attach(undefined, { canDetach: false });
    await glass.type(`${LEADER}q`, 'y');
    expect([world.calls, glass.farewell]).toEqual([[['down', {}]], null]);
  });
});

it('shows a refusal whole, however long', async () => {
  const world = stage();
  const message =
    'The folder of api is gone. Make it again, or remove the agent with `nsq rm api`, which prints how to resume.';
  world.answers.start = () => Promise.reject(new Refusal('refused', message));
  const glass = await world.attach(new Glass({ cols: 80, rows: 24 }));
  await glass.type(`${LEADER}R`);
  expect(glass.screen.replace(/[│\s]+/g, ' ')).toContain(message);
  await pass(11_000);
  expect(glass.screen).not.toContain('is gone');
});
