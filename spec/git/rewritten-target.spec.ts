import { describe, expect, it } from 'vitest';
import { commitFile, filesIn, refusal, Shop, shopWithWorktree } from './support/worktrees';

const edit = (text: string) => `echo ${text} > a.txt && git commit -qam ${text}`;
const DROP = `git reset -q --hard HEAD^ && ${commitFile('later')}`;

describe('a commit that the target has dropped', () => {
  it.each(['before the start', 'after the start', 'and purged from the reflog'])(
    'does not come back through an update: made %s',
    async (when) => {
      const { shop, api } = await shopWithWorktree(when === 'after the start' ? '' : commitFile('secret'));
      api.sh(commitFile('x'));
      if (when === 'after the start') shop.user(commitFile('secret'));
      await api.update();
      shop.user(DROP);
      if (when.includes('purged')) shop.user('git reflog expire --expire=now --all');
      expect(filesIn(await api.diff())).toEqual(['x']);
      expect(await api.update()).toMatchObject({ dropped: 1, conflicts: [] });
      expect(filesIn(await api.diff())).toEqual(['x']);
      await expect(api.merge()).rejects.toMatchObject(refusal('foreign-commits'));
      await api.merge({ squash: true });
      expect(shop.user('git log --format=%s; ls')).toBe('The task\nlater\nStart\na.txt\nlater\nsrc\nx');
      api.sh('echo y > y');
      await api.merge();
      expect(shop.user('git log --format=%s')).not.toContain('secret');
    },
  );

  it('is no conflict when it was amended, and a branch with no commit of its own leaves it behind', async () => {
    const { shop, api } = await shopWithWorktree(edit('first'));
    api.sh('echo x > x');
    shop.user(`${edit('second')} --amend`);
    expect(await api.update()).toMatchObject({ dropped: 1, conflicts: [] });
    await api.merge();
    expect(shop.user('git log --format=%s; cat a.txt')).toBe('The task\nsecond\nStart\nsecond');
  });

  it("stays the agent's if it was its own merged work", async () => {
    const { shop, api } = await shopWithWorktree();
    api.sh('echo x > x');
    await api.merge();
    shop.user(DROP);
    expect(await api.update()).toMatchObject({ dropped: 0 });
    expect(filesIn(await api.diff())).toEqual(['x']);
  });

  it('stays on the branch that the user has moved it to', async () => {
    const shop = new Shop();
    shop.user(`${commitFile('feature')} && git branch feature && ${DROP}`);
    const api = await shop.add('api', { branch: 'feature' });
    await api.update();
    expect(api.sh('cat feature later')).toBe('feature\nlater');
  });
});

describe.each([
  ['squashed', 'git merge -q --squash nsq/api && git commit -qm Squash'],
  ['rebased', 'git cherry-pick HEAD..nsq/api'],
])('work that the target has %s and then edited', (_, land) => {
  async function landed() {
    const { shop, api } = await shopWithWorktree();
    api.sh(`${edit('agent')} && ${commitFile('x')}`);
    shop.user(`${commitFile('other')} && ${land} && ${edit('user')}`);
    return { shop, api };
  }

  it('is in no diff and no conflict', async () => {
    const { api } = await landed();
    expect([await api.diff(), (await api.landing()).state]).toEqual(['', 'merged']);
    expect(await api.update()).toMatchObject({ conflicts: [] });
    expect([api.sh('cat a.txt'), (await api.landing()).state, await api.losses()]).toEqual(['user', 'merged', '']);
  });

  it('leaves only the later work to land, be that white space', async () => {
    const { shop, api } = await landed();
    api.sh('echo " x" > x && git commit -qam Indent');
    expect(filesIn(await api.diff())).toEqual(['x']);
    await api.merge();
    expect(shop.user('cat a.txt x')).toBe('user\n x');
  });
});

it('shows work again that was squashed and then reverted', async () => {
  const { shop, api } = await shopWithWorktree();
  api.sh(commitFile('x'));
  shop.user('git merge -q --squash nsq/api && git commit -qm Squash && git revert --no-edit HEAD');
  expect([filesIn(await api.diff()), (await api.landing()).state]).toEqual([['x'], 'unmerged']);
});

it('lands the work of a worktree whose parent went on, was squashed and is removed', async () => {
  const { shop, api } = await shopWithWorktree();
  api.sh(edit('parent'));
  const child = await shop.add('child', { from: api.path });
  child.sh(edit('child'));
  api.sh('echo x > x');
  await api.merge({ squash: true });
  await api.trash();
  expect(await child.diff()).toMatch(/\n-parent\n\+child\n$/);
  await child.merge();
  expect([shop.user('cat a.txt x'), await child.losses()]).toEqual(['child\nx', '']);
});

describe('a target', () => {
  it('is followed when it is renamed', async () => {
    const { shop, api } = await shopWithWorktree();
    api.sh(commitFile('x'));
    shop.user(`git branch -m main next && git branch -m next trunk && ${commitFile('later')}`);
    expect(await api.update()).toMatchObject({ from: 'trunk', commits: 1 });
    expect(await api.merge()).toMatchObject({ into: 'trunk' });
    expect(await api.landing()).toMatchObject({ state: 'merged' });
  });

  it('that is gone gives way to the branch that the work is merged into', async () => {
    const { shop, api } = await shopWithWorktree();
    api.sh(commitFile('x'));
    shop.user('git switch -qc trunk && git branch -qd main');
    await expect(api.merge()).rejects.toMatchObject(refusal('no-target'));
    await api.merge({ into: 'trunk' });
    expect(await api.landing()).toMatchObject({ state: 'merged' });
  });
});
