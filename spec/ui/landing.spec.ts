import { describe, expect, it } from 'vitest';
import { Refusal } from '../../lib/errors/refusal';
import { fakeSession, FakeTerminal, LEADER, pass } from './support/fake-session';

const UNMERGED = { state: 'unmerged', ahead: 2, behind: 1, conflicts: [] } as const;
const IN_WORKTREE = { worktree: '/trees/shop-api-1', branch: 'nsq/api', repository: '/shop', landing: UNMERGED };
const PULL_REQUEST = { number: 41, url: '', state: 'open', checks: 'failing' } as const;
const PREVIEW = {
  ...{ branch: 'nsq/api', into: 'main', commits: [{ id: 'abc1234', subject: 'Add a route' }], commitCount: 1 },
  ...{ uncommitted: true, changes: { files: ['a', 'b'], added: 12, removed: 3 }, conflicts: [] },
  ...{ squashOnly: false, message: 'Rate-limit the API' },
};
const NO_LOSSES = { losses: [], users: [], trashDays: 14 };
const READS = ['mergePreview', 'removalPreview', 'worktrees'];

async function workspace(answers = {}, fields = {}, options = {}) {
  const session = fakeSession([]);
  session.add('api', { ...IN_WORKTREE, ...fields });
  Object.assign(session.answers, { mergePreview: () => PREVIEW, removalPreview: () => NO_LOSSES }, answers);
  const terminal = await session.attach(new FakeTerminal({ cols: 80, rows: 24 }), options);
  const changes = () => session.calls.filter(([name]) => !READS.includes(name));
  return { session, terminal, changes };
}

it.each(['G', 'P', 'F', 'X'])('%s defaults to no', async (key) => {
  const { session, terminal, changes } = await workspace();
  for (const no of ['\r', 'n', '\x1b', '\x03']) await terminal.type(LEADER + key, no);
  expect([changes(), session.received.api, terminal.screen.includes('api?')]).toEqual([[], '', false]);
});

it.each(['C', 'G', 'P', 'F'])('%s says so for an agent with no worktree', async (key) => {
  const { session, terminal } = await workspace({}, { worktree: null });
  await terminal.type(LEADER + key);
  expect([session.calls, terminal.screen.includes('api has no worktree')]).toEqual([[], true]);
});

describe('the merge dialog', () => {
  it('shows the target, the size, the commits and the subject, and merges on y', async () => {
    const { terminal, changes } = await workspace();
    await terminal.type(`${LEADER}G`);
    expect(terminal.screen).toMatch(
      /nsq\/api into main[^]*1 commit, 2 files, \+12 -3[^]*uncommitted work[^]*abc1234 Add a route[^]*Rate-limit the API/,
    );
    await terminal.type('y');
    expect([changes(), terminal.statusLine.includes('Merged.')]).toEqual([[['merge', { agent: 'api' }]], true]);
  });

  it('takes a message and a squash, and keeps them after a refusal', async () => {
    const merge = () => Promise.reject(new Refusal('not-fast-forward', 'main has moved on.'));
    const { terminal, changes } = await workspace({ merge });
    await terminal.type(`${LEADER}G`, 's', '\tyes, say so\r');
    expect(changes()).toEqual([['merge', { agent: 'api', message: 'yes, say so', squash: true }]]);
    expect(terminal.screen).toMatch(/main has moved on. Update it with F[^]*yes, say so[^]*\[x\] Squash/);
  });

  it('shows another target before it merges into that', async () => {
    const { terminal, changes } = await workspace({ mergePreview: ({ into = 'main' }) => ({ ...PREVIEW, into }) });
    await terminal.type(`${LEADER}G`, '\t\tnext\r');
    expect([changes(), terminal.screen.includes('nsq/api into next')]).toEqual([[], true]);
    await terminal.type('y');
    expect(changes()).toEqual([['merge', { agent: 'api', into: 'next' }]]);
  });

  it.each([
    ['Looking…', () => new Promise(() => {})],
    ['conflicts with main in: a.txt', () => ({ ...PREVIEW, conflicts: ['a.txt'] })],
    ['middle of a rebase', () => Promise.reject(new Refusal('git-busy', 'It is in the middle of a rebase.'))],
  ])('does not merge while it says "%s"', async (text, mergePreview) => {
    const { terminal, changes } = await workspace({ mergePreview });
    await terminal.type(`${LEADER}G`, 'y');
    await pass(2000);
    expect([changes(), terminal.screen.includes(text)]).toEqual([[], true]);
  });

  it('keeps its options in sight under a hundred commits, and takes clicks', async () => {
    const commits = Array.from({ length: 100 }, (_, index) => ({ id: `c${index}`, subject: 'Step' }));
    const { terminal } = await workspace({ mergePreview: () => ({ ...PREVIEW, commits, commitCount: 130 }) });
    await terminal.type(`${LEADER}G`);
    expect(terminal.screen).toContain('more lines');
    await terminal.click(...terminal.find('Squash'));
    await terminal.type('G');
    expect(terminal.screen).toMatch(/and 30 older commits[^]*\[x\] Squash/);
  });
});

it.each([
  ['Fix it', { agent: 'api', message: 'Fix it' }],
  ['', { agent: 'api' }],
])('commits with the message "%s"', async (typed, args) => {
  const { terminal, changes } = await workspace({
    commit: () => ({ commit: 'abc1234ff', subject: 'Done', leftOut: [] }),
  });
  await terminal.type(`${LEADER}C`, `${typed}\r`);
  expect([changes(), terminal.screen.includes('Committed abc1234: Done')]).toEqual([[['commit', args]], true]);
});

it.each([
  ['y', false],
  ['py', true],
])('pushes on %s', async (keys, pullRequest) => {
  const { terminal, changes } = await workspace({ push: () => ({ summary: 'Pushed.', uncommitted: 1 }) });
  await terminal.type(`${LEADER}P`, keys);
  expect(changes()).toEqual([['push', { agent: 'api', pullRequest }]]);
  expect(terminal.screen).toContain('Pushed. C commits that work.');
});

it('lets a slow push go on behind a closed dialog, and says how it ended', async () => {
  const call = {} as { signal: AbortSignal; reject(error: Error): void };
  const push = (_, options) => new Promise((_, reject) => Object.assign(call, options, { reject }));
  const { session, terminal } = await workspace({ push });
  await terminal.type(`${LEADER}P`, 'y');
  await pass(2000);
  await terminal.type('\r', 'hello');
  expect([call.signal.aborted, session.received.api]).toEqual([false, 'hello']);
  call.reject(new Refusal('push-failed', '2 tests failed'));
  await pass();
  expect(terminal.screen).toContain('2 tests failed');
});

describe('an update that conflicts', () => {
  const conflicted = {
    name: 'api',
    branch: 'nsq/api',
    from: 'main',
    commits: 1,
    conflicts: ['a.txt'],
    staleSubmodules: [],
    warnings: [],
  };

  it('offers to ask an agent CLI', async () => {
    const update = ({ ask }) => ({ ...conflicted, canAsk: true, queued: ask ? { held: false } : null });
    const { terminal, changes } = await workspace({ update });
    await terminal.type(`${LEADER}F`, 'y');
    expect([changes().length, /Ask api to resolve[^]*a\.txt/.test(terminal.screen)]).toEqual([1, true]);
    await terminal.type('y');
    expect(changes()[1]).toEqual(['update', { agent: 'api', ask: true }]);
    expect(terminal.screen).toContain('Queued a prompt for api');
  });

  it('names the files of a plain command', async () => {
    const { terminal } = await workspace({ update: () => ({ ...conflicted, canAsk: false, queued: null }) });
    await terminal.type(`${LEADER}F`, 'y');
    expect(terminal.screen).toContain('Resolve the conflicts in its worktree, in: a.txt.');
  });
});

describe('the remove dialog', () => {
  it('leaves the worktree unless that is ticked', async () => {
    const { terminal, changes } = await workspace();
    await terminal.type(`${LEADER}X`, 'w', 'w', 'y');
    expect(changes()).toEqual([['remove', { agent: 'api', force: true }]]);
  });

  it.each([
    [{}, 'no work that is only there', false],
    [{ losses: ['uncommitted: notes.md'] }, 'uncommitted: notes.md', true],
    [{ users: ['web'] }, 'Still in it: web', true],
  ])('forces only past what it has shown: %j', async (found, text, force) => {
    const { terminal, changes } = await workspace({ removalPreview: () => ({ ...NO_LOSSES, ...found }) });
    await terminal.type(`${LEADER}X`, 'w');
    expect(terminal.screen).toMatch(new RegExp(`goes to the trash[^]*14[^]*${text}`));
    await terminal.type('y');
    expect(changes()).toEqual([['remove', { agent: 'api', worktree: true, force }]]);
  });

  it('does not remove a worktree before it has shown what is in it', async () => {
    const { terminal, changes } = await workspace({ removalPreview: () => new Promise(() => {}) });
    await terminal.type(`${LEADER}X`, 'wy');
    await pass(2000);
    expect(changes()).toEqual([]);
  });
});

describe('the worktrees screen', () => {
  const worktree = (name: string, state: string, fields = {}) => ({
    ...{ id: `shop-${name}-1`, name, state, session: null, path: `/trees/shop-${name}-1`, branch: `nsq/${name}` },
    ...{ repository: '/shop', landing: UNMERGED, removed: null, expires: null, ...fields },
  });
  const all = () => [
    worktree('gone', 'trash', { landing: null, expires: new Date(Date.now() + 2.5 * 86_400_000).toISOString() }),
    worktree('api', 'agent', { session: 'default' }),
    worktree('old', 'left-over'),
    worktree('theirs', 'agent', { session: 'night' }),
  ];
  const answers = {
    worktrees: all,
    pruneWorktrees: () => ({ removed: [], kept: [{ name: 'old', reason: 'Its work is not merged.' }] }),
  };

  it('groups them, and says where each stands', async () => {
    const { terminal } = await workspace(answers);
    await terminal.type(`${LEADER}W`);
    expect(terminal.screen).toMatch(
      /With an agent.*\n.*api.*unmerged ↑2 ↓1.*\n.*in session night[^]*Left over.*\n.*old[^]*In the trash.*\n.*gone.*3 days left/,
    );
  });

  it.each([
    ['xy', [['remove', { agent: 'api', worktree: true, force: false }]]],
    ['jxmr', []],
    ['jjxy', [['remove', { agent: 'shop-old-1', worktree: true, force: false }]]],
    ['jjmy', [['merge', { agent: 'shop-old-1' }]]],
    ['jjjxr', [['restoreWorktree', { name: 'shop-gone-1' }]]],
    ['py', [['pruneWorktrees', {}]]],
  ])('acts on the chosen one, and lists them again: %s', async (keys, expected) => {
    const { session, terminal, changes } = await workspace(answers);
    await terminal.type(`${LEADER}W`, ...keys);
    expect(changes()).toEqual(expected);
    if (keys === 'xy') await session.remove('api');
    expect(session.calls.filter(([name]) => name === 'worktrees')).toHaveLength(1 + expected.length);
    expect(terminal.screen).toContain('Worktrees');
  });

  it('only shows them to a read-only terminal', async () => {
    const { terminal, changes } = await workspace(answers, {}, { readOnly: true });
    await terminal.type(`${LEADER}W`, ...'xypyjjjr');
    expect([changes(), terminal.screen.includes('Left over')]).toEqual([[], true]);
  });
});

describe('a row', () => {
  it('says where the work stands', async () => {
    const { terminal } = await workspace({}, { pullRequest: PULL_REQUEST });
    expect(terminal.screen).toMatch(/nsq\/api.*\n.*unmerged ↑2 ↓1.*\n.*#41 checks fail/);
  });

  it.each([9, 14])('says it briefly among %i more, and marks only a collision that may conflict', async (count) => {
    const { session, terminal } = await workspace();
    for (let index = 0; index < count; index++) session.add(`a${index}`, IN_WORKTREE, { newTab: true });
    await session.change('a0', { pullRequest: { ...PULL_REQUEST, checks: 'passing' } });
    await session.change('a1', { status: 'finished', name: 'a1 of api', landing: { ...UNMERGED, state: 'merged' } });
    for (const [index, conflicts] of [false, true, null].entries()) {
      await session.change(`a${index + 2}`, { collisions: [{ file: 'a.txt', agent: 'api', conflicts }] });
    }
    const sidebar = terminal.lines.map((line) => line.slice(0, 25)).join('\n');
    const rowOf = (name: string) => sidebar.split(/\n(?= +\d+ )/).find((rows) => rows.includes(` ${name} `));
    expect([rowOf('a0').includes('#41 ✓'), rowOf('a1').includes(' merged')]).toEqual([true, true]);
    expect(['a2', 'a3', 'a4'].map((name) => rowOf(name).includes('!'))).toEqual([false, true, true]);
  });
});
