import { describe, expect, it } from 'vitest';
import { commitAll } from '../../lib/git/commit';
import { conflictsBetween } from '../../lib/git/landing';
import { HAS_TRIAL_MERGE } from '../support/repository';
import { commitFile, filesIn, LIBRARY, ORIGIN, refusal, shopWithWorktree } from './support/worktrees';

const LONG_FILE = 'seq 40 > long && git add long && git commit -qm Long';
const setLine = (line: number, text: string) => `sed '${line}s/.*/${text}/' long > ~/long && cat ~/long > long`;
const PUSH = `${commitFile('x')} && git push -qu origin HEAD`;

describe('the landing', () => {
  it.each([
    ['no work', '', commitFile('y'), { state: 'empty', ahead: 0, behind: 1 }],
    ['a new file', 'echo x > x', '', { state: 'unmerged', ahead: 0, behind: 0, conflicts: [] }],
    ['a commit', commitFile('x'), commitFile('y'), { state: 'unmerged', ahead: 1, behind: 1 }],
    ['a pushed commit', PUSH, '', { state: 'pushed', ahead: 1, behind: 0 }],
    ['an edit after a push', `${PUSH} && echo more >> x`, '', { state: 'unmerged' }],
    ['a merged commit', commitFile('x'), 'git merge -q nsq/api', { state: 'merged', ahead: 0, behind: 0 }],
    [
      'a squashed commit',
      commitFile('x'),
      'git merge -q --squash nsq/api && git commit -qm Squash',
      { state: 'merged' },
    ],
    [
      'a commit that the remote has merged',
      `${commitFile('x')} && git push -q origin HEAD:main`,
      '',
      { state: 'merged' },
    ],
  ])('of %s', async (_, agent, user, landing) => {
    const { shop, api } = await shopWithWorktree(ORIGIN);
    api.sh(agent);
    shop.user(user);
    expect(await api.landing()).toMatchObject(landing);
  });

  it('names the conflicts, where git can, and writes nothing into the repository', async () => {
    const { shop, api } = await shopWithWorktree();
    api.sh('echo theirs > a.txt && echo x > x');
    shop.user('echo mine > a.txt && git commit -qam Mine');
    const everything = () => shop.user(`find . '${api.path}' -type f -exec cksum {} + | sort`);
    const before = everything();
    const known = { state: 'conflicts', conflicts: ['a.txt'] };
    expect(await api.landing()).toMatchObject(HAS_TRIAL_MERGE ? known : { state: 'unmerged', conflicts: null });
    expect(everything()).toBe(before);
  });
});

it('tells two edits far apart in one file from two that conflict, where git can', async () => {
  const { shop, api } = await shopWithWorktree(LONG_FILE);
  const web = await shop.add('web');
  const conflicts = () =>
    conflictsBetween({ git: shop.git(api.path), copied: [] }, { git: shop.git(web.path), copied: [] });
  api.sh(`${setLine(1, 'api')} && git commit -qam First`);
  web.sh(setLine(40, 'web'));
  const farApart = await conflicts();
  web.sh(setLine(1, 'web'));
  expect([farApart, await conflicts()]).toEqual(HAS_TRIAL_MERGE ? [[], ['long']] : [null, null]);
});

describe('an update', () => {
  it.each([
    ['with no commit of its own', ''],
    ['with one', commitFile('x')],
  ])('leaves uncommitted work as it was, %s', async (_, work) => {
    const { shop, api } = await shopWithWorktree(LONG_FILE);
    api.sh(`${work}\n${setLine(40, 'agent')} && echo staged >> a.txt && git add a.txt && echo new > new`);
    shop.user(`${setLine(1, 'user')} && git rm -q src/b.txt && git commit -qam User`);
    const status = api.sh('git status --porcelain');
    expect(await api.update()).toMatchObject({ from: 'main', commits: 1, conflicts: [] });
    expect(api.sh('git status --porcelain; git stash list; git for-each-ref refs/nsq')).toBe(status);
    expect(api.sh('sed -n "1p;40p" long; test ! -e src/b.txt')).toBe('user\nagent');
    expect(filesIn(await api.diff())).not.toContain('src/b.txt');
    expect(await api.update()).toMatchObject({ commits: 0 });
  });

  it.each([
    ['a commit', 'git commit -qam Theirs', true],
    ['uncommitted work', '', false],
  ])('leaves the markers of a conflict with %s, until they are resolved', async (_, commit, mergeIsOpen) => {
    const { shop, api } = await shopWithWorktree();
    api.sh(`echo theirs > a.txt\n${commit}`);
    shop.user('echo mine > a.txt && git commit -qam Mine');
    for (const commits of [1, 0])
      expect(await api.update()).toMatchObject({ commits, conflicts: ['a.txt'], mergeIsOpen });
    expect(api.sh('cat a.txt')).toMatch(/^<{7} nsq\/api\ntheirs\n={7}\nmine\n>{7} main$/);
    expect(await api.landing()).toMatchObject({ state: 'conflicts', conflicts: ['a.txt'] });
    await expect(api.merge()).rejects.toMatchObject(refusal('git-busy'));
    await expect(commitAll(shop.git(api.path), [], undefined, 'The task')).rejects.toMatchObject(
      refusal('git-busy', /markers/),
    );
    api.sh('echo both > a.txt');
    await commitAll(shop.git(api.path), [], undefined, 'The task');
    await api.merge();
    expect(shop.user('cat a.txt')).toBe('both');
  });

  describe.each(['', 'git add -A && git commit -qm Theirs'])(
    'that conflicts with no markers, after "%s",',
    (commit) => {
      const BOTH = ['echo theirs > a.txt', 'echo mine > a.txt'];
      it.each([
        ['in a binary file', '', "printf 'x\\0theirs' > a.txt", "printf 'x\\0mine' > a.txt"],
        ['in a file that is never merged', 'echo "a.txt -merge" > .git/info/attributes', ...BOTH],
        ['in a file that the target deleted', '', BOTH[0], 'rm a.txt'],
        ['in a file that the agent deleted', '', 'rm a.txt', BOTH[1]],
        ['between a file and a folder', '', 'echo x > e', 'mkdir e && echo x > e/x'],
      ])('%s waits until a side is chosen', async (_, before, agent, user) => {
        const { shop, api } = await shopWithWorktree(before);
        api.sh(`${agent}\n${commit}`);
        shop.user(`${user} && git add -A && git commit -qm Mine`);
        const { conflicts, unmarked } = await api.update();
        expect([unmarked, conflicts]).toEqual([conflicts, [expect.stringMatching(/^(a\.txt|e|e~nsq_api)$/)]]);
        expect(await api.landing()).toMatchObject({ state: 'conflicts', conflicts });
        const commitIt = () => commitAll(shop.git(api.path), [], undefined, 'The task');
        await expect(api.merge()).rejects.toMatchObject(refusal('git-busy'));
        await expect(commitIt()).rejects.toMatchObject(refusal('git-busy', /Choose a side.*git add/));
        api.sh('git add -A');
        await commitIt();
        await api.merge();
        expect(shop.user('git rev-parse HEAD^{tree}')).toBe(api.sh('git rev-parse HEAD^{tree}'));
      });
    },
  );

  it.each([
    ['an ignored file', 'echo theirs > .env'],
    ['a hidden edit', 'git update-index --assume-unchanged a.txt && echo theirs > a.txt'],
  ])('does not overwrite %s', async (_, work) => {
    const { shop, api } = await shopWithWorktree();
    api.sh(work);
    shop.user('echo mine > .env && echo mine > a.txt && git add -f . && git commit -qm Mine');
    const before = api.state();
    await expect(api.update()).rejects.toMatchObject(refusal('would-overwrite'));
    expect(api.state()).toBe(before);
  });

  it('moves a submodule along', async () => {
    const { shop, api } = await shopWithWorktree(LIBRARY);
    shop.user(`(cd lib && ${commitFile('x')}) && git commit -qam Newer`);
    expect(await api.update()).toMatchObject({ staleSubmodules: [] });
    expect(api.sh('cat lib/x; git status --porcelain')).toBe('x');
  });
});

describe('a submodule that a plain git merge has left behind', () => {
  async function leftBehind() {
    const { shop, api } = await shopWithWorktree(LIBRARY);
    shop.user(`(cd lib && ${commitFile('newer')}) && git commit -qam Newer`);
    api.sh('git merge -q main && echo x > x');
    return { shop, api, pointer: shop.user('git rev-parse HEAD:lib') };
  }

  it('is no work of the agent', async () => {
    const { shop, api, pointer } = await leftBehind();
    expect(filesIn(await api.diff())).toEqual(['x']);
    await commitAll(shop.git(api.path), [], undefined, 'The task');
    await api.merge();
    expect([shop.user('git rev-parse HEAD:lib'), await api.losses()]).toEqual([pointer, '']);
    expect(await api.landing()).toMatchObject({ state: 'merged' });
  });

  it('is refused once the agent has built on the old commit', async () => {
    const { api } = await leftBehind();
    api.sh(`cd lib && ${commitFile('y')} && git push -q origin HEAD:refs/heads/y`);
    await expect(api.merge()).rejects.toMatchObject(refusal('inner-repository', /would undo the move/));
  });

  it('goes back if the agent has taken it there', async () => {
    const { api } = await leftBehind();
    api.sh('cd lib && git fetch -q "$HOME/my shop/lib" HEAD && git checkout -q FETCH_HEAD && git checkout -q HEAD^');
    expect(filesIn(await api.diff())).toEqual(['lib', 'x']);
  });
});

describe.each(['update', 'merge'] as const)('an edit that comes while git writes the files of %s', (command) => {
  it.each([
    ['an append', 'echo late >> a.txt', 'one\ntwo\nlate'],
    // The filter goes on once nsq has a link to the new file.
    ['a save by rename', 'echo late > t && mv t a.txt && until find a.txt -links 2 | grep -q .; do :; done', 'late'],
  ])('is kept: %s', async (_, edit, kept) => {
    const { shop, api } = await shopWithWorktree('echo "0.slow filter=slow" > .git/info/attributes');
    const [from, to] = command === 'update' ? [shop.home, api.path] : [api.path, shop.home];
    shop.sh(from, 'echo slow > 0.slow && echo new > a.txt && git add -A && git commit -qm New');
    // An older git runs the filter in a scratch folder too.
    shop.user(`git config filter.slow.smudge 'cat; test -e .git || exit 0; ${edit}'`);
    const { overwritten } = await api[command]();
    expect(overwritten.files).toEqual(['a.txt']);
    expect([shop.sh(overwritten.folder, 'cat a.txt'), shop.sh(to, 'cat a.txt; git status -s')]).toEqual([kept, 'new']);
  });
});
