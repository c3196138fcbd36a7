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

it('a y in the middle of a sentence confirms nothing', async () => {
  const session = fakeSession();
  const terminal = await session.attach();
  await terminal.type(`${LEADER}d`, ...'o you agree');
  expect(session.calls).toEqual([]);
});
