import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { lossesOf } from '../../lib/git/losses';
import { rescueOf } from '../../lib/git/rescue';
import { isExpired, purgeWorktree, refuseIfLocked } from '../../lib/git/trash';
import { noteSetup } from '../../lib/git/worktree';
import { commitFile, filesIn, LIBRARY, ORIGIN, refusal, Shop, shopWithWorktree } from './support/worktrees';

const COLLECT_GARBAGE = 'git reflog expire --expire=now --all && git worktree prune && git gc -q --prune=now';
const INSTALL = 'mkdir -p build/tool && echo tool > build/tool/index.js && echo other > build/other.js';

// What the user did first, what the agent did, how the loss is named, and a command that prints the work as "x".
const WORK = [
  ['an edit', '', 'echo x > a.txt', /^uncommitted: a\.txt$/, 'cat a.txt'],
  [
    'an edit that is only staged',
    '',
    'echo x > a.txt && git add a.txt && git restore -W -s HEAD a.txt',
    /^uncommitted: a\.txt$/,
    'git show :a.txt',
  ],
  [
    'an edit under assume-unchanged',
    '',
    'git update-index --assume-unchanged a.txt && echo x > a.txt',
    /^uncommitted: a\.txt$/,
    'cat a.txt',
  ],
  [
    'an edit under skip-worktree',
    '',
    'git update-index --skip-worktree a.txt && echo x > a.txt',
    /^uncommitted: a\.txt$/,
    'cat a.txt',
  ],
  ['an ignored file', '', 'echo x > .env', /^ignored by git: \.env$/, 'cat .env'],
  [
    'a folder that ignores itself',
    '',
    'mkdir out && echo "*" > out/.gitignore && echo x > out/x',
    /^ignored by git: .*out\/x/,
    'cat out/x',
  ],
  ['a commit', '', commitFile('x'), /^1 unmerged commit: \w+ x$/, 'git show nsq/api:x'],
  [
    'a commit on a detached HEAD',
    '',
    `git switch -q --detach && ${commitFile('x')}`,
    /^1 unmerged commit: \w+ x$/,
    'git show HEAD:x',
  ],
  [
    'a commit that was left on a detached HEAD',
    '',
    `git switch -q --detach && ${commitFile('x')} && git switch -q -`,
    /^1 unmerged commit: \w+ x$/,
    'git show HEAD@{1}:x',
  ],
  [
    'a repository in a subfolder',
    '',
    `git init -q inner && cd inner && ${commitFile('x')}`,
    /inside it: inner$/,
    'git -C inner show HEAD:x',
  ],
  [
    'a repository in a tracked folder',
    '',
    `cd src && git init -q && ${commitFile('x')} && git rm -q x && git commit -qm Gone`,
    /inside it: src$/,
    'git -C src show HEAD^:x',
  ],
  [
    'a commit in a submodule',
    LIBRARY,
    `cd lib && git switch -qc side && ${commitFile('x')} && git switch -q --detach HEAD^`,
    /^commits in .*: lib$/,
    'git -C lib show side:x',
  ],
  ['an edit in a submodule', LIBRARY, 'echo x > lib/l.txt', /^uncommitted: lib\/l\.txt$/, 'cat lib/l.txt'],
] as const;

it.each(WORK)('%s is named as a loss, and comes back from the trash', async (_, before, work, loss, show) => {
  const { shop, api } = await shopWithWorktree(before);
  api.sh(work);
  expect(await api.losses()).toMatch(loss);
  const state = api.state();
  expect(await api.trash()).toEqual({ branch: 'nsq/api', branchRemoved: true });
  expect([existsSync(api.path), shop.user('git branch --list "nsq/*"')]).toEqual([false, '']);
  shop.user(COLLECT_GARBAGE);
  await api.restore();
  expect([api.sh(show), api.state()]).toEqual(['x', state]);
  expect([shop.user('git for-each-ref refs/nsq'), readdirSync(shop.records.trash)]).toEqual(['', []]);
});

it.each([
  ['echo x > a.txt', true, /^$/],
  [commitFile('x'), true, /^$/],
  ['git update-index --skip-worktree a.txt && echo x > a.txt', false, /--no-skip-worktree/],
  ['echo x > a.txt && git add a.txt && git restore -W -s HEAD a.txt', false, /Only the index has.*a\.txt/],
  [`git switch -q --detach && ${commitFile('x')} && git switch -q -`, false, /git branch NAME/],
  [`${commitFile('x')} && git revert --no-edit HEAD`, false, /git branch NAME/],
])('a merge is advised only where it saves something: %s', async (work, mergeHelps, step) => {
  const { shop, api } = await shopWithWorktree();
  api.sh(work);
  const rescue = await rescueOf(shop.git(), api.record, await lossesOf(shop.git(), shop.records, api.record));
  expect([rescue.mergeHelps, rescue.steps.join('')]).toEqual([mergeHelps, expect.stringMatching(step)]);
});

it('a worktree whose folder was deleted is shown and merged from its branch', async () => {
  const { shop, api } = await shopWithWorktree();
  api.sh(commitFile('x'));
  rmSync(api.path, { recursive: true });
  shop.user(`${commitFile('later')} && echo mine > mine`);
  expect(filesIn(await api.diff())).toEqual(['x']);
  await api.merge();
  expect([shop.user('cat x; git status --porcelain'), await api.losses()]).toEqual(['x\n?? mine', '']);
});

it('what set-up made and git does not ignore is work only once it is changed', async () => {
  const { shop, api } = await shopWithWorktree();
  api.sh('ln -s "$HOME/my shop/src" link && echo made > made && git clone -q "$HOME/my shop" tool');
  await noteSetup(shop.git(), shop.records, api.record);
  expect([await api.diff(), (await api.landing()).state]).toEqual(['', 'empty']);
  api.sh('echo more >> made');
  await api.merge();
  expect([shop.user('git show --name-only --format='), await api.losses()]).toEqual(['made', '']);
});

describe('nothing is lost', () => {
  it.each([
    ['with untouched submodules', LIBRARY, '', ''],
    [
      'after a squash merge by git',
      '',
      `${commitFile('x')} && ${commitFile('y')}`,
      'git merge -q --squash nsq/api && git commit -qm Squash',
    ],
    [
      'after a squash merge and later edits',
      '',
      `${commitFile('x')} && ${commitFile('y')}`,
      'git merge -q --squash nsq/api && git commit -qm Squash && echo z > x && git commit -qam Later',
    ],
    ['after its commits were picked', '', commitFile('x'), `${commitFile('y')} && git cherry-pick nsq/api`],
    ['after a push', ORIGIN, `${commitFile('x')} && git push -q origin HEAD`, ''],
    ['by an amended commit', '', `${commitFile('x')} && git commit -q --amend -m Better`, 'git merge -q nsq/api'],
    ["by a copy of the user's file", 'echo key > .env', 'echo key > .env', ''],
    ['by a stash, which all worktrees share', '', 'echo x > a.txt && git stash -q', ''],
  ])('%s', async (_, before, agent, user) => {
    const { shop, api } = await shopWithWorktree(before);
    api.sh(agent);
    shop.user(user);
    expect(await api.losses()).toBe('');
  });

  it('by what set-up made, and the trash keeps only what has changed since', async () => {
    const { shop, api } = await shopWithWorktree();
    api.sh(`${INSTALL} && echo locked >> a.txt`);
    await noteSetup(shop.git(), shop.records, api.record);
    expect(await api.losses()).toBe('');
    api.sh('echo patched >> build/tool/index.js');
    expect(await api.losses()).toBe('ignored by git: build/tool/index.js');
    await api.trash();
    await api.restore();
    expect(api.sh('find build -type f; tail -1 a.txt')).toBe('build/tool/index.js\nlocked');
  });
});

describe('the trash', () => {
  it('gives back a stopped rebase, which can go on', async () => {
    const { shop, api } = await shopWithWorktree();
    shop.user('echo mine > a.txt && git commit -qam Mine');
    api.sh('echo ours > a.txt && git commit -qam Ours && echo kept > src/b.txt && ! git rebase --autostash main');
    await api.trash();
    shop.user(COLLECT_GARBAGE);
    await api.restore();
    api.sh('echo both > a.txt && git add a.txt && git rebase --continue');
    expect(api.sh('git log --format=%s nsq/api; cat src/b.txt')).toBe('Ours\nMine\nStart\nkept');
  });

  it('gives the work another branch if its name has been taken', async () => {
    const { shop, api } = await shopWithWorktree();
    api.sh(commitFile('x'));
    await api.trash();
    shop.user('git branch nsq/api');
    expect(await api.restore()).toMatchObject({ branch: 'nsq-api-restored-1' });
    expect(api.sh('git log --format=%s; git status --porcelain; git log --format=%s nsq/api')).toBe('x\nStart\nStart');
  });

  it('keeps the commits of a worktree whose folder was deleted', async () => {
    const { api } = await shopWithWorktree();
    api.sh(commitFile('x'));
    rmSync(api.path, { recursive: true });
    expect(await api.losses()).toMatch(/^1 unmerged commit/);
    await api.trash();
    await api.restore();
    expect(api.sh('cat x; git status --porcelain')).toBe('x');
  });

  it('lets go of a worktree after 14 days, read-only folders too', async () => {
    const { shop, api } = await shopWithWorktree();
    api.sh(`${INSTALL} && chmod a-w build/tool`);
    await api.trash();
    const record = await api.current();
    const aged = (days: number) => ({
      ...record,
      trashed: { ...record.trashed, at: new Date(Date.now() - days * 86_400_000).toISOString() },
    });
    expect([await isExpired(aged(13.9)), await isExpired(aged(14))]).toEqual([false, true]);
    await purgeWorktree(shop.git(), shop.records, record);
    expect([readdirSync(shop.records.trash), shop.user('git for-each-ref refs/nsq'), await api.current()]).toEqual([
      [],
      '',
      null,
    ]);
  });

  it('takes no worktree that is locked', async () => {
    const { shop, api } = await shopWithWorktree();
    api.sh('git worktree lock --reason "on a stick" .');
    await expect(refuseIfLocked(shop.git(), api.record)).rejects.toMatchObject(
      refusal('worktree-locked', /on a stick.*git worktree unlock/),
    );
  });
});

describe('a new worktree', () => {
  it('has its submodules, with no need of their remote', async () => {
    const shop = new Shop();
    shop.repository('library', { 'l.txt': 'l\n' });
    shop.user(`${LIBRARY} && mv ~/library ~/away`);
    expect((await shop.add()).sh('cat lib/l.txt; git status --porcelain')).toBe('l');
  });

  it.each([
    ['a free local branch', ''],
    ['a branch that only the remote has', 'git branch -qD 4.x'],
  ])('works on %s, and removal leaves that', async (_, forget) => {
    const shop = new Shop();
    shop.user(
      `${ORIGIN} && git switch -qc 4.x && ${commitFile('old')} && git push -qu origin 4.x && git switch -q main\n${forget}`,
    );
    const api = await shop.add('api', { branch: '4.x' });
    api.sh(commitFile('x'));
    expect(api.sh('git rev-parse --abbrev-ref @{upstream}')).toBe('origin/4.x');
    expect([await api.losses(), await api.trash()]).toEqual(['', { branch: '4.x', branchRemoved: false }]);
    expect(shop.user('git log --format=%s 4.x')).toBe('x\nold\nStart');
  });

  it('names a post-checkout hook that fails without a word', async () => {
    const shop = new Shop();
    shop.user('echo "exit 3" > .git/hooks/post-checkout && chmod +x .git/hooks/post-checkout');
    await expect(shop.add()).rejects.toMatchObject(
      refusal('git-failed', /post-checkout hook failed[^]*printed nothing/),
    );
    expect(shop.user('git branch --list "nsq/*"')).toBe('');
  });

  it('takes another name where a branch is named nsq', async () => {
    expect((await shopWithWorktree('git branch nsq')).api.record.branch).toBe('nsq-api');
  });

  it('is made from the top of a bare layout, and merged into the checkout of its branch', async () => {
    const shop = new Shop();
    const top = join(shop.root, 'layout');
    shop.user(
      `git clone -q --bare . ~/layout/.bare && cd ~/layout && echo 'gitdir: ./.bare' > .git && git worktree add -q main main`,
    );
    const api = await shop.add('api', { from: top });
    api.sh('echo x > x');
    await api.merge();
    expect([shop.sh(top, 'cat main/x'), await api.losses()]).toEqual(['x', '']);
    expect(await api.trash()).toMatchObject({ branchRemoved: true });
  });

  it('starts in the same subfolder, however the path to the checkout was spelled', async () => {
    const shop = new Shop();
    shop.user('ln -s "my shop" ~/"My Shop, too"');
    const api = await shop.add('api', { from: join(shop.root, 'My Shop, too/src') });
    expect(api.cwd).toBe(join(api.path, 'src'));
  });

  it('that was made from another is merged and removed after that one has gone', async () => {
    const { shop, api } = await shopWithWorktree();
    api.sh(commitFile('parent'));
    const child = await shop.add('child', { from: api.path });
    child.sh(commitFile('child'));
    expect(await api.losses()).toBe('');
    await api.trash();
    expect(await child.losses()).toMatch(/^2 unmerged commits/);
    expect(await child.merge()).toMatchObject({ into: 'main' });
    expect([shop.user('cat parent child'), await child.losses()]).toEqual(['parent\nchild', '']);
    expect(await child.trash()).toMatchObject({ branchRemoved: true });
  });
});
