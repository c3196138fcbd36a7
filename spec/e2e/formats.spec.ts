import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { launches, standInSandbox } from '../support/stand-in';

it('opens a session of format 1, whole', async () => {
  const box = standInSandbox();
  const { folder, state } = box.paths();
  cpSync('spec/store/fixtures/format-1', folder, { recursive: true });
  box.write(state, box.read(state).replaceAll('/fixture', box.root));
  const [conversation, worktree] = [
    '9535c79b-6f00-4f53-9f8a-c837b30f6873',
    join(box.root, 'nsq/worktrees/shop-web-fe64327e'),
  ];
  for (const cwd of [join(box.root, 'shop'), worktree]) mkdirSync(cwd, { recursive: true });
  for (const { transcript } of JSON.parse(box.read(state)).agents) if (transcript) box.write(transcript, '');

  const resumedAt = Date.now();
  expect(await box.try(['up'])).toMatchObject({ code: 0, stderr: '' });
  await box.until('api', { heard: true });
  expect(await box.agents()).toMatchObject([
    { name: 'api', kind: 'claude', status: 'idle', conversation, dangerous: true, unread: true, lastMessage: 'exit 0' },
    {
      name: 'web',
      status: 'idle',
      detail: expect.stringMatching(/cut off/),
      worktree,
      branch: 'nsq/web',
      queueHeld: true,
    },
    { name: 'paused', status: 'stopped' },
    { name: 'build', kind: 'command', status: 'exited', exitCode: 0 },
    { name: 'shell', kind: 'shell', pid: expect.any(Number) },
  ]);
  expect(launches(box).find(({ env }) => env.STAGE === 'test').args).toEqual(
    expect.arrayContaining(['--verbose', '--model=opus', `--resume=${conversation}`]),
  );
  expect(Date.parse((await box.agent('api')).since)).toBeGreaterThanOrEqual(resumedAt);
  expect(await box.nsq('queue', 'web')).toMatch('1. SAY next');
  expect(await box.nsq('peek', 'build')).toBe('built 日本');
  expect(await box.nsq('log', 'api')).toMatch(/granted +dangerous mode +Claude wants to run: true/);
  expect((await box.nsq('layout')).split('\n').map((line) => line.trim().replace(/ +/g, ' '))).toEqual([
    '1 (active)',
    'api 120x40 zoomed',
    'web 120x19',
    '2 later',
    'paused 120x20',
    'build 120x12',
    'shell 120x6',
  ]);
});
