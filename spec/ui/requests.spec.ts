import { describe, expect, it } from 'vitest';
import type { Request } from '../../lib/status/types';
import { TYPING_PAUSE_MS } from '../../lib/ui/input/typing-guard';
import { looks } from '../support/screens';
import { Glass, LEADER, pass, request, stage } from './support/stage';

const minutesAgo = (minutes: number) => new Date(Date.now() - minutes * 60_000).toISOString();

async function waiting(fields: Partial<Request> = {}) {
  const world = stage(['api', 'docs']);
  const glass = await world.attach(new Glass({ cols: 80, rows: 24 }));
  const open = request(fields);
  await world.ask('api', open);
  const answers = () =>
    world.calls.map(([name, { agent, request: id, answer }]) =>
      name === 'answer' && agent === 'api' && id === open.id ? answer : 'another',
    );
  return { world, glass, answers };
}

describe('from the sidebar', () => {
  it.each([
    ['y', 'yes'],
    ['n', 'no'],
  ])('%s answers the request that is shown, by its id', async (key, type) => {
    const { glass, answers } = await waiting();
    await glass.type(LEADER + key);
    expect(answers()).toEqual([{ type }]);
  });

  it('answers the one on screen, not a newer one that a slow terminal has not got yet', async () => {
    const { world, glass, answers } = await waiting();
    glass.full = true;
    await world.print('api', 'x');
    await world.ask('api', request({ text: 'Claude wants to run: rm -rf .', body: 'rm -rf .' }));
    await pass(2 * TYPING_PAUSE_MS);
    await glass.type(`${LEADER}y`);
    expect(answers()).toEqual([{ type: 'yes' }]);
  });

  it('a shows the rule first', async () => {
    const { glass, answers } = await waiting({ alwaysEffect: 'Allow Bash(npm test:*)' });
    await glass.type(`${LEADER}a`);
    expect([glass.screen, answers()]).toEqual([expect.stringContaining('Always: Allow Bash(npm test:*)'), []]);
    await glass.type('y');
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
    const { world, glass, answers } = await waiting(fields);
    await glass.type(`${LEADER}y`);
    expect([glass.screen, answers()]).toEqual([expect.stringMatching(/Inbox[^]*deploy/), []]);
    await glass.type('y');
    await world.ask('api');
    expect([glass.statusLine, answers()]).toEqual([expect.stringContaining('PANE'), [{ type: 'yes' }]]);
  });
});

describe('the inbox', () => {
  it('lists requests oldest first, then the unread with their last message, and jumps to a pane', async () => {
    const world = stage(['seen', 'late', 'early']);
    world.add('done', { status: 'finished', unread: true, lastMessage: 'All green.', since: minutesAgo(60) });
    world.add('broke', { status: 'failed', unread: true, detail: 'Rate limit', since: minutesAgo(90) });
    await world.ask('late', request({ since: minutesAgo(1) }));
    await world.ask('early', request({ since: minutesAgo(5) }));
    const glass = await world.attach();
    await glass.type(`${LEADER}e`);
    expect(glass.screen).toMatch(
      /early .* 5m.*\n.*late .*\n.*broke +failed: Rate limit.*\n.*done +finished: All green\./,
    );
    await glass.type('k', '\r');
    expect([glass.statusLine, world.calls]).toEqual([
      expect.stringMatching(/PANE {2}done/),
      [['seen', { agent: 'done' }]],
    ]);
  });

  it('colours a diff', async () => {
    const { glass } = await waiting({ format: 'diff', body: '@@\n-old\n+new' });
    await glass.type(`${LEADER}e`);
    const look = (text: string) =>
      looks(glass.xterm, { x: glass.find(text)[0], y: glass.find(text)[1], cols: 1, rows: 1 })[0];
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
    const { glass, answers } = await waiting(fields);
    await glass.type(`${LEADER}e`, keys, 'y');
    expect([glass.screen, answers()]).toEqual([expect.stringContaining(warning), []]);
    await glass.type('y');
    expect(answers()).toEqual([{ type: 'yes' }]);
  });

  it('approves at once what has been read to its end', async () => {
    const { glass, answers } = await waiting(LONG);
    await glass.type(`${LEADER}e`, ' ', ' ', ' ');
    expect(glass.screen).toContain('step 59');
    await glass.type('y');
    expect(answers()).toEqual([{ type: 'yes' }]);
  });

  it('does not let a second y land on the next request', async () => {
    const { world, glass, answers } = await waiting();
    await world.ask('docs', request());
    await glass.type(`${LEADER}e`, 'y');
    await world.ask('api');
    await glass.type('y');
    expect(answers()).toEqual([{ type: 'yes' }]);
    await pass(TYPING_PAUSE_MS);
    await glass.type('y');
    expect(answers()).toEqual([{ type: 'yes' }, 'another']);
  });

  it('nor on one that arrives just after the inbox was emptied', async () => {
    const { world, glass, answers } = await waiting();
    await glass.type(`${LEADER}e`, 'y');
    await world.ask('api');
    await world.ask('docs', request());
    await glass.type('y');
    expect(answers()).toEqual([{ type: 'yes' }]);
  });

  it('takes an option, several options and free text, a question at a time', async () => {
    const question = (text: string, multiple = false) => ({ text, options: ['red', 'green', 'blue'], multiple });
    const { glass, answers } = await waiting({
      kind: 'question',
      questions: [question('One?'), question('Some?', true), question('Why?')],
    });
    await glass.type(`${LEADER}e`, '9', '2', '3', '1', '2', '2');
    expect(glass.screen).toMatch(/Question 2 of 3[^]*1 \[x\] red.*\n.*2 \[ \] green/);
    await glass.type('y', 't', 'because\r');
    expect(answers()).toEqual([
      { type: 'replies', replies: [{ options: [2] }, { options: [1, 3] }, { text: 'because' }] },
    ]);
  });

  it('says no with a reason', async () => {
    const { glass, answers } = await waiting();
    await glass.type(`${LEADER}e`, 't', 'use yarn\r');
    expect(answers()).toEqual([{ type: 'no', feedback: 'use yarn' }]);
  });

  it('shows tags, escapes and bidi controls as text, as the sidebar does', async () => {
    const nasty = '{red-fg}\x1b[2J\u202e';
    const { world, glass } = await waiting({ text: nasty, body: nasty });
    await world.change('api', { name: '\x1b]2;x\x07', branch: '\x1b[1mb' });
    expect(glass.screen).toMatch(/\\x1b\]2;x\\x07[^]*\{red-fg\}\\x1b\[2J[^]*\\x1b\[1mb/);
    await glass.type(`${LEADER}e`);
    expect(glass.screen).toContain('{red-fg}\\x1b[2J\\u202e');
    expect(glass.raw).not.toMatch(/\u202e|\x1b\]2;x/);
  });
});
