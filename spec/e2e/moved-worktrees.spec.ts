import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { git, makeRepository } from '../support/repository';
import { sandbox } from '../support/sandbox';

/** The agents `api` and `web`, each with a new file in its worktree. */
async function withWork() {
  const box = sandbox();
  const home = makeRepository(box, { 'a.txt': 'a\n', 'src/b.txt': 'b\n' }, join(box.project, 'shop'));
  const folders = [];
  for (const name of ['api', 'web']) {
    folders.push((await box.run('--name', name, '--worktree', '--cwd', home, '--', 'true')).worktree);
    box.write(join(folders.at(-1), `${name}.txt`), 'work\n');
  }
  const refusal = async (...args: string[]) => (await box.try(args)).stderr;
  return { box, home, api: folders[0], refusal };
}

it('names the repair after the repository has moved, and then works as before', async () => {
  const { box, home, api, refusal } = await withWork();
  await box.nsq('rm', 'web', '--worktree', '--force');
  const moved = join(box.project, 'store');
  renameSync(home, moved);
  expect(await box.nsq('worktrees')).toContain('repository moved or gone');
  for (const command of ['diff', 'merge', 'rm --worktree'])
    expect(await refusal(...command.split(' '), 'api')).toContain('git worktree repair');
  git(box, moved, 'worktree', 'repair', api);
  expect(await refusal('rm', 'api', '--worktree')).toContain('uncommitted: api.txt\n');
  await box.nsq('rm', 'api', '--worktree', '--force');
  await box.nsq('worktrees', '--restore', 'api');
  expect(await box.try(['worktrees', '--restore', 'web'], { cwd: moved })).toMatchObject({ code: 0 });
  for (const name of ['api', 'web']) await box.nsq('merge', name);
  expect(git(box, moved, 'ls-files', '???.txt')).toBe('api.txt\nweb.txt');
});

it('finds the worktrees and the trash of an NSQ_HOME that has moved', async () => {
  const { box, home, refusal } = await withWork();
  await box.nsq('rm', 'web', '--worktree', '--force');
  await box.nsq('down');
  renameSync(box.env.NSQ_HOME, join(box.root, 'moved'));
  box.env.NSQ_HOME = join(box.root, 'moved');
  await box.nsq('up');
  expect(await refusal('rm', 'api', '--worktree')).toContain('uncommitted: api.txt\n');
  expect(await box.nsq('worktrees', '--restore', 'web')).toContain(box.env.NSQ_HOME);
  for (const name of ['api', 'web']) await box.nsq('merge', name);
  await box.nsq('rm', 'api,web', '--worktree');
  expect([git(box, home, 'ls-files', '???.txt'), git(box, home, 'branch')]).toEqual(['api.txt\nweb.txt', '* main']);
});

it("leaves the original's worktree alone from a copy of NSQ_HOME", async () => {
  const { box, api, refusal } = await withWork();
  await box.nsq('down');
  cpSync(box.env.NSQ_HOME, join(box.root, 'copy'), { recursive: true });
  box.env.NSQ_HOME = join(box.root, 'copy');
  await box.nsq('up');
  for (const command of ['commit', 'merge', 'rm --worktree --force'])
    expect(await refusal(...command.split(' '), 'api')).toContain('was copied from');
  expect(git(box, api, 'status', '--porcelain')).toBe('?? api.txt');
});

it('says where a worktree has been moved to, and does not call it removed', async () => {
  const { box, home, api, refusal } = await withWork();
  const elsewhere = join(box.root, 'elsewhere');
  git(box, home, 'worktree', 'move', api, elsewhere);
  expect(await refusal('rm', 'api', '--worktree', '--force')).toContain(`git worktree move ${elsewhere} ${api}`);
  expect([await box.nsq('worktrees'), existsSync(elsewhere)]).toEqual([expect.stringContaining('folder moved'), true]);
});

it('lists the others while git hangs in one', async () => {
  const { box, api } = await withWork();
  execFileSync('mkfifo', [join(api, 'src/.gitignore')]);
  expect(await box.nsq('worktrees')).toMatch(/api +agent +git does not answer.*\nweb +agent +unmerged/);
});

it('diffs and pushes a worktree that is left over', async () => {
  const { box, home } = await withWork();
  git(box, home, 'init', '--quiet', '--bare', join(box.root, 'origin'));
  git(box, home, 'remote', 'add', 'origin', join(box.root, 'origin'));
  await box.nsq('rm', 'api');
  expect(await box.nsq('diff', 'api')).toContain('+work');
  await box.nsq('commit', 'api');
  expect(await box.nsq('push', 'api')).toContain('Pushed nsq/api to origin');
});

it.each([
  ['merge', 'G', '1 file', '2 files'],
  ['remove', 'Xw', 'uncommitted: api.txt', 'uncommitted: api.txt, late.txt'],
])('the %s dialog asks again about a file that came while it was open', async (_, keys, before, after) => {
  const { box, home, api } = await withWork();
  await box.nsq('rm', 'web');
  const isDone = () => existsSync(join(home, 'late.txt')) || !existsSync(api);
  const terminal = box.open();
  await terminal.until('api');
  terminal.command(keys);
  await terminal.until(before);
  box.write(join(api, 'late.txt'), 'late\n');
  terminal.type('y');
  await terminal.until(after);
  expect([terminal.screen().includes('changed since it was shown'), isDone()]).toEqual([true, false]);
  terminal.type('y');
  await expect.poll(isDone).toBe(true);
});
