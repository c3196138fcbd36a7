import { describe, expect, it } from 'vitest';
import { actions } from '../../lib/protocol/actions';
import { looks } from '../support/screens';
import { fakeSession, FakeTerminal, LEADER, pass, request } from './support/fake-session';

const SIZES = [
  { cols: 200, rows: 50 },
  { cols: 80, rows: 24 },
  { cols: 45, rows: 30 },
];
const ended = (outcome) => ({ number: 1, prompt: null, began: '', ended: '', outcome });
const TROUBLES = {
  5: { status: 'failed', detail: 'Rate limit' },
  8: { status: 'idle', turn: ended('cut-off') },
  11: { queued: 2, queueHeld: true },
};

/** Twelve agents in two repositories, of which three are in trouble. */
async function twelve(size) {
  const session = fakeSession([]);
  const terminal = await session.attach(new FakeTerminal(size));
  for (let number = 1; number <= 12; number++) {
    const repository = number % 2 ? '/src/shop' : '/src/blog';
    const belongsWith = (id) => session.agents.find((agent) => agent.id === id).repository === repository;
    const own = { title: `Task ${number}.`, lastMessage: `Result ${number}.`, repository, ...TROUBLES[number] };
    session.add(`a${number}`, { cli: 'claude', status: 'finished', ...own }, { belongsWith });
  }
  await pass(200);
  return { session, terminal };
}

describe.each(SIZES)('twelve agents at $cols x $rows', (size) => {
  it('each show their task or their trouble', async () => {
    const { terminal } = await twelve(size);
    await terminal.type(`${LEADER}w`);
    for (const number of [1, 2, 3, 4, 6, 7, 9, 10, 12]) expect(terminal.screen).toContain(`Task ${number}.`);
    for (const row of [/ 5 ✗ a5 .*failed/, / 8 ⊘ a8 .*cut off/, /11 ✓ a11 .*held/])
      expect(terminal.screen).toMatch(row);
  });

  it('can be filtered, and those that are hidden still count', async () => {
    const { session, terminal } = await twelve(size);
    await session.ask('a3', request());
    await terminal.type(`${LEADER}f`, 'blog cut');
    expect(terminal.screen).toMatch(/Filter {2}blog cut[^]*a8[^]*11 hidden {2}(1 needs you|◆ 1)/);
    await terminal.type('\r', 'x', `${LEADER}f`, '\x15', '12', '\x1b', 'z');
    expect([session.received.a8, terminal.screen.includes('hidden')]).toEqual(['xz', false]);
  });

  it('leave room in the bottom line for what waits in another session', async () => {
    const { session, terminal } = await twelve(size);
    session.waitingElsewhere = [{ session: 'ci', count: 2 }];
    await session.change('a1', {});
    expect(terminal.statusLine).toMatch(/Ctrl\+\].*help.*◆ 2 (need you )?in ci$/);
  });
});

it('with room, a row says how its turn ended, and tabs are named for their repository', async () => {
  const { terminal } = await twelve(SIZES[0]);
  expect(terminal.screen).toMatch(/Task 7\..*\n.*Result 7\./);
  expect(terminal.lines[0]).toMatch(/1 shop ✗ {2}2 blog ✗ {2}3 shop ✗ {2}4 blog/);
});

it('trouble that is scrolled out of the sidebar is counted', async () => {
  const { terminal } = await twelve({ cols: 200, rows: 10 });
  expect(terminal.screen).toMatch(/↓ \d+ more +.*(1 cut off|✗ \d)/);
});

it('a window too small for its panes shows the one with the focus, and no move resizes any', async () => {
  const session = fakeSession([]);
  const terminal = await session.attach(new FakeTerminal(SIZES[0]));
  for (const name of 'abcd') session.add(name);
  await terminal.resize(45, 30);
  await pass(200);
  const panes = () => [...'abcd'].map((id) => [session.sizeOf(id), session.panes.pane(id).revision]);
  const before = panes();
  await terminal.type(`${LEADER}\x1b[B`);
  await pass(200);
  expect([terminal.lines[1], panes()]).toEqual([expect.stringMatching(/^━ c ━+ 3\/4/), before]);
  expect(session.sizeOf('d')).toEqual({ cols: 45, rows: 27 });
  await terminal.click(2, 29);
  await terminal.click(...terminal.find('○ b'));
  expect(terminal.lines[1]).toMatch(/^━ b /);
  await terminal.resize(200, 50);
  await pass(200);
  expect(session.sizeOf('d')).toEqual({ cols: 81, rows: 23 });
});

it('a stopped pane is faded, and says how to start it', async () => {
  const session = fakeSession();
  const terminal = await session.attach();
  await session.print('api', 'prompt>');
  const [x, y] = terminal.find('prompt>');
  const look = () => looks(terminal.xterm, { x, y, cols: 1, rows: 1 })[0];
  await session.change('api', { status: 'stopped', pid: null });
  expect([look(), terminal.lines[1]]).toEqual([
    expect.stringContaining('Dim'),
    expect.stringMatching(/stopped {2}Ctrl\+\] R starts it/),
  ]);
  await terminal.type('x');
  expect(terminal.screen).toContain('Nothing runs in this pane.');
  await session.change('api', { status: 'idle', pid: 1 });
  expect(look()).not.toContain('Dim');
});

describe.each(SIZES)('the inbox at $cols x $rows', (size) => {
  async function failedCommand() {
    const session = fakeSession();
    const terminal = await session.attach(new FakeTerminal(size));
    session.add('tests', { kind: 'command', status: 'exited', exitCode: 2, pid: null, unread: true });
    session.add('a-name-that-is-longer-than-most', { cli: 'claude', status: 'finished', unread: true });
    await session.print('tests', `${'passed\r\n'.repeat(300)}FAIL cart.spec`);
    await terminal.type(`${LEADER}e`);
    return terminal;
  }

  it('shows the end of what a command printed, under a list whose columns line up', async () => {
    const terminal = await failedCommand();
    const inbox = terminal.lines.filter((line) => /[■✓] (tests|a-name-\S*…) +(exited 2|finished) +<1m │/.test(line));
    const columns = inbox.map((line) => line.search(/(exited 2|finished) +<1m │/));
    expect([columns, terminal.screen]).toEqual([
      [columns[0], columns[0]],
      expect.stringMatching(/passed.*\n.*│ FAIL cart/),
    ]);
  });

  it('lists the keys that the bottom line has no room for', async () => {
    const terminal = await failedCommand();
    expect(terminal.statusLine).toContain('? keys');
    await terminal.type('?');
    expect(terminal.screen).toMatch(/t +try again[^]*x +mark read[^]*X +all read/);
  });
});

it.each([45, 80, 118, 200])('the help cuts off no text at %i columns', async (cols) => {
  const terminal = await fakeSession().attach(new FakeTerminal({ cols, rows: 100 }));
  await terminal.type(`${LEADER}?`);
  for (const { help } of Object.values(actions)) expect(terminal.screen).toContain(` ${help} `);
});

it('a command of one word does not have its name for a task', async () => {
  const session = fakeSession([]);
  session.add('htop', { kind: 'command', title: 'htop' });
  const terminal = await session.attach();
  expect(terminal.lines.filter((line) => /^▌.*htop.*[│├]/.test(line))).toHaveLength(1);
});

it('the conversations of one CLI can be chosen while another is slow to list its own', async () => {
  const session = fakeSession();
  const found = (cli, title, updated) => ({
    conversations: [{ id: title, cli, title, updated, agent: null }],
    problems: [],
  });
  let answerLate;
  session.answers.conversations = ({ kind }) =>
    kind === 'opencode'
      ? new Promise((resolve) => (answerLate = resolve))
      : found(kind, `Talk with ${kind}`, kind === 'claude' ? '2026-02-01' : '2026-01-01');
  const terminal = await session.attach();
  await terminal.type(`${LEADER}c`, '\x1b[A', ' ');
  await pass(1000);
  await terminal.type('\x1b[B');
  expect(terminal.screen).toMatch(/Talk with claude[^]*▌Talk with codex[^]*Looking/);
  answerLate(found('opencode', 'The newest', '2026-03-01'));
  await pass();
  expect(terminal.screen).toMatch(/The newest[^]*▌Talk with codex/);
});
