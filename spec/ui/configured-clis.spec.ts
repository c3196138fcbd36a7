import { expect, it } from 'vitest';
import { Refusal } from '../../lib/errors/refusal';
import { fakeSession, LEADER } from './support/fake-session';

it('offers a CLI from the config with only what it can be started with', async () => {
  const session = fakeSession();
  session.answers.clis = () => [
    { kind: 'acme', title: 'acme', installed: true, takes: { prompt: true, dangerous: false } },
  ];
  const terminal = await session.attach();
  await terminal.type(`${LEADER}c`);
  expect(terminal.screen).toMatch(/acme[^]*Prompt/);
  expect(terminal.screen).not.toMatch(/Dangerous|Plan mode|Model|Resume/);
  await terminal.type('\t\t\ttask\r');
  expect(session.calls).toContainEqual(['run', expect.objectContaining({ kind: 'acme', prompt: 'task' })]);
});

it('asks before it sends a prompt to a CLI whose dialogs nsq cannot see', async () => {
  const session = fakeSession();
  session.answers.send = ({ force }) => {
    if (!force) throw new Refusal('dialogs-unseen', 'It sends no reports.');
    return { sent: ['api'], queued: [] };
  };
  const terminal = await session.attach();
  await terminal.type(`${LEADER}shello\r`);
  expect(terminal.screen).toMatch('nsq cannot see its dialogs');
  await terminal.type('y');
  expect(session.calls.map(([, args]) => args['force'])).toEqual([undefined, true]);
});
