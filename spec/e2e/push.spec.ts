import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, type TestContext } from 'vitest';
import { checkRun, Forge, TOKEN } from '../support/forge';
import { needs } from '../support/needs';
import { git, makeRepository } from '../support/repository';
import { filesUnder, standInSandbox } from '../support/stand-in';

/** An agent with a new file in its worktree, in a repository whose remote is on a forge. */
async function withWork(context: TestContext) {
  const box = standInSandbox();
  symlinkSync(needs('gh', context), join(box.bin, 'gh'));
  const forge = await Forge.start(box.root);
  Object.assign(box.env, forge.env);
  const { url, folder: remote } = forge.add('acme/shop');
  git(box, makeRepository(box, { 'a.txt': 'one\n' }), 'remote', 'add', 'origin', url);
  const { worktree } = await box.run('claude', '--name', 'api', '--worktree');
  box.write(join(worktree, 'new.txt'), 'new\n');
  const timesAsked = () => forge.operations.filter((name) => name === 'PullRequestByNumber').length;
  return { box, forge, remote, worktree, timesAsked };
}

it('pushes what is committed, says what is not, and shows the work as pushed', async (context) => {
  const { box, forge, remote, worktree } = await withWork(context);
  expect(await box.try(['push', 'api'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('`nsq commit api`'),
  });
  await box.nsq('commit', 'api', '-m', 'Add a file');

  const asAgent = await box.try(['push', 'api'], { env: { NSQ_KIND: 'claude' } });
  expect(asAgent).toMatchObject({ code: 1, stderr: expect.stringContaining('allow = ["command"]') });
  forge.needsLogin = true;
  expect(await box.try(['push', 'api'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('credential helper'),
  });
  expect(git(box, remote, 'for-each-ref')).toBe('');

  forge.needsLogin = false;
  const commit = git(box, worktree, 'rev-parse', 'HEAD');
  expect(await box.nsq('push', 'api')).toBe(`Pushed nsq/api to origin, at ${commit.slice(0, 7)}.`);
  expect(git(box, remote, 'rev-parse', 'nsq/api')).toBe(commit);
  expect(await box.agent('api')).toMatchObject({ landing: { state: 'pushed', ahead: 1 }, pullRequest: null });
  box.write(join(worktree, 'a.txt'), 'two\n');
  expect(await box.nsq('push', 'api')).toMatch(/already.*\nUncommitted work in 1 file stayed behind. `nsq commit api`/);
  expect((await box.agent('api')).landing.state).toBe('unmerged');
});

it('opens a pull request, and follows it across a crash without saving the token', async (context) => {
  const { box, forge, timesAsked } = await withWork(context);
  await box.nsq('commit', 'api', '-m', 'Add a file');
  const withoutLogin = await box.try(['push', 'api', '--pr']);
  expect(withoutLogin.code).toBe(1);
  expect(withoutLogin.stderr).toMatch(/Pushed nsq\/api .* But no pull request was opened: .*`gh auth login`/);

  box.env.GH_TOKEN = TOKEN;
  const url = 'http://github.localhost/acme/shop/pull/41';
  expect(await box.nsq('push', 'api', '--pr')).toContain(`Opened pull request #41, into main: ${url}`);
  await box.until('api', { pullRequest: { number: 41, url, state: 'open', checks: 'none' } });
  expect(await box.nsq('push', 'api', '--pr')).toContain('Its pull request is #41');
  expect(filesUnder(box.env.NSQ_HOME).filter(({ text }) => text.includes(TOKEN))).toEqual([]);

  await box.crash();
  expect(await box.nsq('ls')).toContain('[#41 no checks]');
  forge.pullRequests[0].checks = [checkRun('test', 'FAILURE')];
  const { state } = box.paths();
  box.write(state, box.read(state).replace(/"askedAt": ?\d+/, '"askedAt":0'));
  await box.nsq('up');
  await box.until('api', { pullRequest: { number: 41, checks: 'failing' } });
  expect([timesAsked(), forge.pullRequests.length]).toEqual([2, 1]);
});
