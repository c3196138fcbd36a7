import { describe, expect, it } from 'vitest';
import { fakeSession, FakeTerminal, LEADER, pass, request } from './support/fake-session';

const SENTENCES = ['you should wait', 'run the tests', 'no, try again', 'try again', 'by', 'just say y', 'quit yet'];

/** `docs` wants to delete something, and the user is typing to `api`. */
async function waiting() {
  const session = fakeSession([]);
  const terminal = await session.attach(new FakeTerminal({ cols: 200, rows: 50 }));
  for (const name of ['api', 'docs']) session.add(name);
  await session.ask('docs', request({ text: 'Claude wants to run: rm -r src', body: 'rm -r src' }));
  await pass(5000);
  return { session, terminal };
}

describe.each([
  ['the inbox that Tab opens', '\t'],
  ['the sidebar', 'w\x1b[B'],
  ['a pane whose CLI is asking', '\x1b[C'],
])('a sentence typed in %s', (_, keys) => {
  it.each([0, 150, 400])('does nothing, with %i ms between its keys', async (gapMs) => {
    const { session, terminal } = await waiting();
    const layout = () => session.panes.layout.tabs.map(({ root }) => root);
    const before = layout();
    for (const sentence of SENTENCES) {
      await terminal.type(`${LEADER}1${LEADER}${keys}`);
      await pass(2000);
      for (const key of `${sentence}\r`) {
        terminal.send(key);
        await pass(gapMs);
      }
      await pass(2000);
      expect([session.calls, session.received, layout()], sentence).toEqual([[], { api: '', docs: '' }, before]);
      if (terminal.statusLine.includes('INBOX')) await terminal.type('\x1b');
    }
  });
});

describe('one key between two pauses', () => {
  it('answers in the inbox, and the user is then in that pane', async () => {
    const { session, terminal } = await waiting();
    await terminal.type(`${LEADER}\t`);
    expect(terminal.screen).toMatch(/Inbox[^]*rm -r src/);
    await terminal.press('y');
    await session.ask('docs');
    expect(session.calls).toMatchObject([['answer', { agent: 'docs', answer: { type: 'yes' } }]]);
    expect(terminal.statusLine).toMatch(/PANE {2}docs/);
  });

  it('reaches the CLI’s own dialog, and what follows it is not held', async () => {
    const { session, terminal } = await waiting();
    await terminal.type(`${LEADER}2`);
    await terminal.press('3');
    await terminal.type('use trash');
    expect(session.received.docs).toBe('3use trash');
  });

  it.each([
    ['y', /Inbox/],
    ['r', /Restart docs\?/],
    ['x', /Stop docs\?/],
  ])('%s in the sidebar only asks', async (key, shown) => {
    const { session, terminal } = await waiting();
    if (key !== 'y') await session.change('docs', { status: 'idle', requests: [] });
    await terminal.type(`${LEADER}wj`);
    await terminal.press(key);
    expect([terminal.screen, session.calls]).toEqual([expect.stringMatching(shown), []]);
  });

  it('is void if the request is replaced, or Escape comes, before the pause is over', async () => {
    const { session, terminal } = await waiting();
    await terminal.type(`${LEADER}e`, 'y');
    await session.ask('docs', request());
    await pass(2000);
    await terminal.type('y', '\x1b');
    await pass(2000);
    expect([session.calls, terminal.screen]).toEqual([[], expect.stringContaining('That key did nothing')]);
  });
});

describe('a sentence straight after the leader', () => {
  it.each(['you should wait', 'no, try again', 'a yak', 'dynamic imports'])('answers nothing: %s', async (text) => {
    const { session, terminal } = await waiting();
    await session.ask('docs', request({ alwaysEffect: 'allow npm' }));
    await terminal.press(`${LEADER}2`);
    await terminal.type(LEADER, ...text);
    await pass(2000);
    expect([session.calls, session.received.docs]).toEqual([[], '']);
  });

  it.each(['run the tests', 'xargs is slow', 'Run it', 'use trash'])('starts and stops nothing: %s', async (text) => {
    const { session, terminal } = await waiting();
    await session.change('api', { queued: 1, queueHeld: true });
    await terminal.type(`${LEADER}1`, LEADER, ...text);
    await pass(2000);
    expect([session.calls, terminal.screen]).toEqual([[], expect.stringContaining('That looks like typing')]);
  });

  it('is no sentence if the leader comes next', async () => {
    const { session, terminal } = await waiting();
    await terminal.press(`${LEADER}2`);
    await terminal.type(`${LEADER}y${LEADER}1`, 'hi');
    expect([session.calls, session.received]).toMatchObject([[['answer', { agent: 'docs' }]], { api: 'hi' }]);
  });
});

describe('a CLI’s own dialog', () => {
  it('gets no sentence that begins with a word of one letter', async () => {
    const { session, terminal } = await waiting();
    await terminal.type(`${LEADER}2`);
    await terminal.press('I');
    await terminal.type(...' say you wait\r');
    await pass(2000);
    expect(session.received.docs).toBe('I');
  });

  it.each([
    ['typed', [...'please wait']],
    ['pasted', ['\x1b[200~please wait\x1b[201~']],
  ])('does not get the late Enter of a sentence that was %s, but gets the next', async (_, keys) => {
    const { session, terminal } = await waiting();
    await terminal.press(`${LEADER}2`);
    await terminal.type(...keys);
    await pass(5000);
    await terminal.press('\r');
    expect([session.received.docs, terminal.screen]).toEqual(['', expect.stringContaining('Enter was not sent')]);
    await terminal.press('\r');
    expect([session.received.docs, terminal.screen]).toEqual(['\r', expect.not.stringContaining('not sent')]);
  });

  it.each([['you\r'], ['\r']])('that opens over a prompt does not get the rest after a pause: %j', async (rest) => {
    const { session, terminal } = await waiting();
    await terminal.type(`${LEADER}1`, 'thank ');
    await session.ask('api', request());
    await pass(3000);
    await terminal.type(...rest);
    await pass(2000);
    expect(session.received.api).toBe('thank ');
  });

  it('gets each answer at once from a user who is waiting in the pane', async () => {
    const { session, terminal } = await waiting();
    await terminal.type(`${LEADER}1`, 'go\r');
    for (const key of ['1', '\r', 'y', '\r']) {
      await session.ask('api', request());
      await pass(1000);
      await terminal.type(key);
      await session.ask('api');
    }
    expect(session.received.api).toBe('go\r1\ry\r');
  });
});

describe('a number of two digits', () => {
  async function twelve() {
    const session = fakeSession(Array.from({ length: 12 }, (_, index) => `a${index + 1}`));
    const terminal = await session.attach();
    await terminal.type(`${LEADER}5`);
    return { session, terminal };
  }

  it('goes to that agent, and leaves the first unread', async () => {
    const { session, terminal } = await twelve();
    await session.change('a1', { unread: true });
    await terminal.type(LEADER, '1', '2', '3');
    expect([session.calls, session.received]).toMatchObject([[], { a1: '', a12: '3' }]);
  });

  it('ends at any other key, or at a pause', async () => {
    const { session, terminal } = await twelve();
    await terminal.type(`${LEADER}1hi${LEADER}5`);
    await terminal.press(`${LEADER}1`, '2');
    expect(session.received).toMatchObject({ a1: 'hi2', a5: '', a12: '' });
  });

  it('chooses no option in the first agent’s dialog, though its second digit is late', async () => {
    const { session, terminal } = await twelve();
    await session.ask('a1', request());
    await terminal.type(`${LEADER}1`);
    await pass(700);
    await terminal.type('2');
    await pass(2000);
    expect(session.received.a1).toBe('');
  });
});

it('the leader leaves a dialog, which keeps its draft', async () => {
  const session = fakeSession();
  const terminal = await session.attach();
  await terminal.type(`${LEADER}s`, 'hello', `${LEADER}?`);
  expect([terminal.statusLine, session.prompts.drafts]).toEqual([expect.stringContaining('HELP'), { api: 'hello' }]);
});

it('a y in the middle of a sentence confirms nothing', async () => {
  const session = fakeSession();
  const terminal = await session.attach();
  await terminal.type(`${LEADER}d`, ...'o you agree');
  expect(session.calls).toEqual([]);
});
