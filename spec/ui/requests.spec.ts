import { describe, expect, it } from 'vitest';
import type { Request } from '../../lib/status/types';
import { TYPING_PAUSE_MS } from '../../lib/ui/input/stray-keys';
import { looks } from '../support/screens';
import { FakeTerminal, LEADER, pass, request, fakeSession } from './support/fake-session';

const minutesAgo = (minutes: number) => new Date(Date.now() - minutes * 60_000).toISOString();

async function waiting(fields: Partial<Request> = {}) {
  const session = fakeSession(['api', 'docs']);
  const terminal = await session.attach(new FakeTerminal({ cols: 80, rows: 24 }));
  const open = request(fields);
  await session.ask('api', open);
  const answers = () =>
    session.calls.map(([name, { agent, request: id, answer }]) =>
      name === 'answer' && agent === 'api' && id === open.id ? answer : 'another',
    );
  return { session, terminal, answers };
}

describe('from the sidebar', () => {
  it.each([
    ['y', 'yes'],
    ['n', 'no'],
  ])('%s answers the request that is shown, by its id', async (key, type) => {
    const { terminal, answers } = await waiting();
    await terminal.press(LEADER + key);
    expect(answers()).toEqual([{ type }]);
  });

  it('answers the one on screen, not a newer one that a slow terminal has not got yet', async () => {
    const { session, terminal, answers } = await waiting();
    terminal.full = true;
    await session.print('api', 'x');
    await session.ask('api', request({ text: 'Claude wants to run: rm -rf .', body: 'rm -rf .' }));
    await pass(2 * TYPING_PAUSE_MS);
    await terminal.press(`${LEADER}y`);
    expect(answers()).toEqual([{ type: 'yes' }]);
  });

  it('a shows the rule first', async () => {
    const { terminal, answers } = await waiting({ alwaysEffect: 'Allow Bash(npm test:*)' });
    await terminal.type(`${LEADER}a`);
    expect([terminal.screen, answers()]).toEqual([expect.stringContaining('Always: Allow Bash(npm test:*)'), []]);
    await terminal.press('y');
    expect(answers()).toEqual([{ type: 'always' }]);
  });

  it.each([
    ['a command of several lines', { text: 'Claude wants to run: make && deploy', body: 'make &&\ndeploy' }],
    [
      'a line that the sidebar cuts',
      { text: `Claude wants to run: ${'make '.repeat(50)}deploy`, body: `${'make '.repeat(50)}deploy` },
    ],
    ['an edit', { text: 'Claude wants to edit: a.js', body: '@@\n+deploy', format: 'diff' as const }],
  ])('y opens the whole text of %s, and a second y approves it', async (_, fields) => {
    const { session, terminal, answers } = await waiting(fields);
    await terminal.type(`${LEADER}y`);
    expect([terminal.screen, answers()]).toEqual([expect.stringMatching(/Inbox[^]*deploy/), []]);
    await terminal.press('y');
    await session.ask('api');
    expect([terminal.statusLine, answers()]).toEqual([expect.stringContaining('PANE'), [{ type: 'yes' }]]);
  });
});

describe('the inbox', () => {
  it('lists requests oldest first, then the unread with their last message, and jumps to a pane', async () => {
    const session = fakeSession(['seen', 'late', 'early']);
    session.add('done', { status: 'finished', unread: true, lastMessage: 'All green.', since: minutesAgo(60) });
    session.add('broke', { status: 'failed', unread: true, detail: 'Rate limit', since: minutesAgo(90) });
    await session.ask('late', request({ since: minutesAgo(1) }));
    await session.ask('early', request({ since: minutesAgo(5) }));
    const terminal = await session.attach();
    await terminal.type(`${LEADER}e`);
    expect(terminal.screen).toMatch(
      /early .* 5m.*\n.*late .*\n.*broke +failed: Rate limit.*\n.*done +finished: All green\./,
    );
    await terminal.type('k', '\r');
    expect([terminal.statusLine, session.calls]).toEqual([
      expect.stringMatching(/PANE {2}done/),
      [['seen', { agent: 'done' }]],
    ]);
  });

  it('colours a diff', async () => {
    const { terminal } = await waiting({ format: 'diff', body: '@@\n-old\n+new' });
    await terminal.type(`${LEADER}e`);
    const look = (text: string) =>
      looks(terminal.xterm, { x: terminal.find(text)[0], y: terminal.find(text)[1], cols: 1, rows: 1 })[0];
    expect([look('-old'), look('+new')]).toEqual(['- fg 33554432:203', '+ fg 33554432:114']);
  });

  const LONG = { body: Array.from({ length: 60 }, (_, line) => `step ${line}`).join('\n') };

  it.each([
    ['has not been scrolled through', LONG, '', 'You have not seen 43 lines'],
    ['was skipped to its end', LONG, 'G', 'You have not seen 43 lines'],
    ['is cut short', { truncated: true }, '', 'cut short: you would approve more'],
    [
      'is a plan that sets a mode',
      { kind: 'plan' as const, yesEffect: 'edits are accepted' },
      '',
      'Yes: edits are accepted',
    ],
  ])('says so before it approves a text that %s', async (_, fields, keys, warning) => {
    const { terminal, answers } = await waiting(fields);
    await terminal.press(`${LEADER}e`, keys, 'y');
    expect([terminal.screen, answers()]).toEqual([expect.stringContaining(warning), []]);
    await terminal.press('y');
    expect(answers()).toEqual([{ type: 'yes' }]);
  });

  it('approves at once what has been read to its end', async () => {
    const { terminal, answers } = await waiting(LONG);
    await terminal.type(`${LEADER}e`, ' ', ' ', ' ');
    expect(terminal.screen).toContain('step 59');
    await terminal.press('y');
    expect(answers()).toEqual([{ type: 'yes' }]);
  });

  it('does not let a second y land on the next request', async () => {
    const { session, terminal, answers } = await waiting();
    await session.ask('docs', request());
    await terminal.press(`${LEADER}e`, 'y');
    await session.ask('api');
    await terminal.type('y');
    expect(answers()).toEqual([{ type: 'yes' }]);
    await pass(TYPING_PAUSE_MS);
    await terminal.press('y');
    expect(answers()).toEqual([{ type: 'yes' }, 'another']);
  });

  it('nor on one that arrives just after the inbox was emptied', async () => {
    const { session, terminal, answers } = await waiting();
    await terminal.press(`${LEADER}e`, 'y');
    await session.ask('api');
    await session.ask('docs', request());
    await terminal.type('y');
    await pass(2 * TYPING_PAUSE_MS);
    expect(answers()).toEqual([{ type: 'yes' }]);
  });

  it('takes an option, several options and free text, a question at a time', async () => {
    const question = (text: string, multiple = false) => ({ text, options: ['red', 'green', 'blue'], multiple });
    const { terminal, answers } = await waiting({
      kind: 'question',
      questions: [question('One?'), question('Some?', true), question('Why?')],
    });
    await terminal.press(`${LEADER}e`, '9', '2', '3122');
    expect(terminal.screen).toMatch(/Question 2 of 3[^]*1 \[x\] red.*\n.*2 \[ \] green/);
    await terminal.press('y', 't', 'because\r');
    expect(answers()).toEqual([
      { type: 'replies', replies: [{ options: [2] }, { options: [1, 3] }, { text: 'because' }] },
    ]);
  });

  it('says no with a reason', async () => {
    const { terminal, answers } = await waiting();
    await terminal.press(`${LEADER}e`, 't', 'use yarn\r');
    expect(answers()).toEqual([{ type: 'no', feedback: 'use yarn' }]);
  });

  it('shows tags, escapes and bidi controls as text, as the sidebar does', async () => {
    const nasty = '{red-fg}\x1b[2J\u202e';
    const { session, terminal } = await waiting({ text: nasty, body: nasty });
    await session.change('api', { name: '\x1b]2;x\x07', branch: '\x1b[1mb' });
    expect(terminal.screen).toMatch(/\\x1b\]2;x\\x07[^]*\{red-fg\}\\x1b\[2J[^]*\\x1b\[1mb/);
    await terminal.type(`${LEADER}e`);
    expect(terminal.screen).toContain('{red-fg}\\x1b[2J\\u202e');
    expect(terminal.raw).not.toMatch(/\u202e|\x1b\]2;x/);
  });
});
