import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { commitAll, subjectFor } from '../../lib/git/commit';
import { withUsersHooks } from '../../lib/git/hooks';
import { previewMerge } from '../../lib/git/merge';
import { REAL_GIT } from '../support/repository';
import { read, write } from './support/project';
import { commitFile, filesIn, LIBRARY, ORIGIN, refusal, Shop, shopWithWorktree } from './support/worktrees';

const MOVE_ON = commitFile('later');
const STOPPED_REBASE = 'echo ours > a.txt && git commit -qam Ours && ! git rebase main';

describe('a merge is refused, with both sides as they were,', () => {
  it.each([
    [
      'for a repository in a subfolder',
      '',
      `git init -q inner && cd inner && ${commitFile('x')}`,
      '',
      'inner-repository',
      /inner is a repository/,
    ],
    [
      'for a repository that was committed as a pointer',
      '',
      `git init -q inner && (cd inner && ${commitFile('x')}) && git add -A && git commit -qm Inner`,
      '',
      'inner-repository',
      /inner has commits/,
    ],
    ['for a commit in a submodule', LIBRARY, `cd lib && ${commitFile('x')}`, '', 'inner-repository', /lib has commits/],
    ['for an edit in a submodule', LIBRARY, 'echo x > lib/l.txt', '', 'inner-repository', /lib has uncommitted/],
    [
      "for a link over the user's ignored folder",
      'mkdir data && echo rows > data/db',
      'ln -s "$HOME/my shop/data" data',
      MOVE_ON,
      'would-overwrite',
      /data\//,
    ],
    [
      "over the user's ignored file",
      'echo mine > .env',
      'echo theirs > .env && git add -f .env',
      '',
      'would-overwrite',
      /\.env/,
    ],
    [
      "for a folder over the user's new file",
      'echo mine > notes',
      'mkdir notes && echo x > notes/x',
      '',
      'would-overwrite',
      /notes/,
    ],
    [
      "over the user's hidden edit",
      '',
      'echo theirs > a.txt',
      'git update-index --assume-unchanged a.txt && echo mine > a.txt',
      'would-overwrite',
      /uncommitted changes in: a\.txt.*--no-assume-unchanged/,
    ],
    ["over the user's edit", '', 'echo x > a.txt', 'echo y > a.txt', 'would-overwrite', /changes in: a\.txt.*stash/],
    ["over the user's deletion", '', 'echo x > a.txt', 'rm a.txt', 'would-overwrite', /changes in: a\.txt.*stash/],
    [
      'for a conflict',
      '',
      'echo theirs > a.txt',
      'echo mine > a.txt && git commit -qam Mine',
      'merge-conflict',
      /main in: a\.txt/,
    ],
    ['on another branch', '', `git switch -qc other && ${commitFile('x')}`, '', 'off-branch', /on the branch other/],
    ['on a detached HEAD', '', `git switch -q --detach && ${commitFile('x')}`, '', 'off-branch', /detached HEAD/],
    [
      'where only a fast-forward is allowed',
      'git config merge.ff only',
      commitFile('x'),
      MOVE_ON,
      'not-fast-forward',
      /moved on/,
    ],
    ['while the index is locked', '', commitFile('x'), 'touch .git/index.lock', 'git-locked', /delete .*index\.lock/],
    [
      'while the user is on another branch',
      '',
      commitFile('x'),
      'git switch -qc other',
      'target-not-checked-out',
      /Switch to main/,
    ],
    [
      'when signing fails',
      'git config commit.gpgSign true && git config gpg.program false',
      'echo x > x',
      '',
      'commit-failed',
      /nothing was changed/,
    ],
    [
      'by a hook',
      `printf '#!/bin/sh\\necho Not today; exit 1' > .git/hooks/pre-merge-commit && chmod +x .git/hooks/*`,
      'echo x > x && echo three >> a.txt',
      MOVE_ON,
      'git-failed',
      /as they were[^]*Not today/,
    ],
  ])('%s', async (_, before, agent, user, code, message) => {
    const { shop, api } = await shopWithWorktree(before);
    api.sh(agent);
    shop.user(user);
    const states = [shop.stateOf(shop.home), api.state()];
    await expect(api.merge()).rejects.toMatchObject(refusal(code, message));
    expect([shop.stateOf(shop.home), api.state()]).toEqual(states);
  });

  it('in a stopped rebase', async () => {
    const { shop, api } = await shopWithWorktree();
    shop.user('echo mine > a.txt && git commit -qam Mine');
    api.sh(STOPPED_REBASE);
    await expect(api.merge()).rejects.toMatchObject(refusal('git-busy', /middle of a rebase/));
    expect(shop.user('git log --format=%s')).toBe('Mine\nStart');
  });

  it.each([
    ['rebase', 'git -c sequence.editor="echo break >" rebase -qi HEAD^'],
    ['bisect', 'git bisect start && git checkout -q HEAD^'],
    ['rebase', 'git switch -qc other && git worktree add -q ~/w main && cd ~/w && ! git rebase -x false HEAD^'],
  ])('while a checkout has the target in a %s: %s', async (operation, user) => {
    const { shop, api } = await shopWithWorktree(MOVE_ON);
    api.sh(commitFile('x'));
    shop.user(user);
    for (const order of [{}, { into: 'main' }])
      await expect(api.merge(order)).rejects.toMatchObject(refusal('git-busy', new RegExp(`middle of a ${operation}`)));
    expect(shop.user('git log --format=%s main')).toBe('later\nStart');
  });

  it('when git cannot write a file to its end', async () => {
    const { shop, api } = await shopWithWorktree();
    api.sh('echo three >> a.txt && seq 200000 > src/b.txt && echo new > z.txt && git add -A && git commit -qm Large');
    const before = shop.stateOf(shop.home);
    // A limit on the size of a file fails a write half way, as a full disk does.
    const limited = `#!/bin/sh\ntrap '' XFSZ; ulimit -f 100; exec '${REAL_GIT}' "$@"\n`;
    write(join(shop.root, 'bin/git'), limited, 0o755);
    shop.env.PATH = `${shop.root}/bin:${shop.env.PATH}`;
    await expect(api.merge()).rejects.toMatchObject(refusal('git-failed', /as they were[^]*src\/b\.txt/));
    expect(shop.stateOf(shop.home)).toBe(before);
  });
});

describe('a merge', () => {
  it.each([
    ['fast-forwards', '', {}, 'The task\nx\nStart'],
    ['takes the message', '', { message: 'Mine' }, 'Mine\nx\nStart'],
    ['makes a merge commit with the task as its subject', MOVE_ON, {}, 'The task\nlater\nStart'],
    ['makes one where the config asks for it', 'git config merge.ff false', {}, 'The task\nStart'],
    ['squashes', MOVE_ON, { squash: true, message: 'All' }, 'All\nlater\nStart'],
    [
      'squashes where only a fast-forward is allowed',
      `git config merge.ff only && ${MOVE_ON}`,
      { squash: true },
      'The task\nlater\nStart',
    ],
  ])('%s', async (_, user, order, log) => {
    const { shop, api } = await shopWithWorktree();
    api.sh(`${commitFile('x')} && echo y > y`);
    shop.user(user);
    await api.merge(order);
    expect(shop.user('git log --first-parent --format=%s; git status --porcelain; cat x y')).toBe(`${log}\nx\ny`);
    expect([api.sh('git status --porcelain'), await api.diff(), await api.losses()]).toEqual(['', '', '']);
    expect(await api.landing()).toMatchObject({ state: 'merged' });
    expect(await api.merge()).toMatchObject({ how: 'already' });
  });

  it('lands only the later work after a squash', async () => {
    const { shop, api } = await shopWithWorktree();
    api.sh('echo first > a.txt');
    await api.merge({ squash: true });
    api.sh('echo second > a.txt');
    await api.merge({ message: 'Second' });
    expect(shop.user('git log --format=%s; cat a.txt')).toBe('Second\nThe task\nStart\nsecond');
  });

  it('goes into a branch that is not checked out, and leaves the checkout alone', async () => {
    const { shop, api } = await shopWithWorktree('git branch release');
    api.sh('echo x > x');
    await expect(api.merge({ into: 'relase' })).rejects.toMatchObject(refusal('no-such-branch'));
    await api.merge({ into: 'release' });
    expect(shop.user('git show release:x; git log --format=%s; git status --porcelain')).toBe('x\nStart');
  });

  it('keeps a commit that the agent makes meanwhile', async () => {
    const { shop, api } = await shopWithWorktree();
    const hook = `#!/bin/sh\nunset GIT_DIR GIT_INDEX_FILE; cd '${api.path}' && ${commitFile('meanwhile')}\n`;
    write(join(shop.home, '.git/hooks/post-merge'), hook, 0o755);
    api.sh('echo x > x');
    await api.merge();
    expect(api.sh('git log --format=%s; cat x')).toBe('meanwhile\nStart\nx');
  });

  it('follows a branch that the agent has renamed', async () => {
    const { api } = await shopWithWorktree();
    api.sh(`git branch -m cart && ${commitFile('x')}`);
    expect(await api.merge()).toMatchObject({ branch: 'cart', into: 'main' });
  });

  it("takes a submodule's commit once that is pushed", async () => {
    const { shop, api } = await shopWithWorktree(LIBRARY);
    const commit = api.sh(`cd lib && ${commitFile('x')} && git push -q origin HEAD:refs/heads/x && git rev-parse HEAD`);
    await api.merge();
    expect([shop.user('git rev-parse HEAD:lib'), await api.losses()]).toEqual([commit, '']);
  });

  it("signs each commit if the user's are signed", async () => {
    const { shop, api } = await shopWithWorktree(MOVE_ON);
    const signature = '-----BEGIN PGP SIGNATURE-----\\n\\nsigned\\n-----END PGP SIGNATURE-----\\n';
    const signer = `#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '${signature}'\n`;
    write(join(shop.root, 'sign'), signer, 0o755);
    shop.user(`${commitFile('other')} && git config commit.gpgSign true && git config gpg.program ~/sign`);
    api.sh('echo x > x');
    await api.merge();
    expect(shop.user('for c in HEAD HEAD^2; do git cat-file commit $c | grep -c ^gpgsig; done')).toBe('1\n1');
  });

  it('brings a file from outside a sparse checkout, and deletes none', async () => {
    const { shop, api } = await shopWithWorktree('git sparse-checkout init --cone');
    api.sh('mkdir docs && echo new > docs/new.txt');
    expect(filesIn(await api.diff())).toEqual(['docs/new.txt']);
    await api.merge();
    expect(shop.user('git ls-tree -r --name-only HEAD')).toBe('.gitignore\na.txt\ndocs/new.txt\nsrc/b.txt');
  });

  it('is previewed with its target, commits and size, and nothing changes', async () => {
    const { shop, api } = await shopWithWorktree();
    api.sh(`${commitFile('x')} && echo theirs > a.txt`);
    shop.user('echo mine > a.txt && git commit -qam Mine');
    const states = [shop.stateOf(shop.home), api.state()];
    expect(await previewMerge(shop.git(), api.record, { subject: 'The task' })).toMatchObject({
      into: 'main',
      commits: [{ subject: 'x' }],
      uncommitted: true,
      changes: { files: ['a.txt', 'x'], added: 2, removed: 2 },
      conflicts: ['a.txt'],
      message: 'The task',
    });
    expect([shop.stateOf(shop.home), api.state()]).toEqual(states);
  });
});

describe('what lands is what the diff showed', () => {
  const COLLEAGUE = `${ORIGIN} && git switch -qc colleague && ${commitFile('theirs')} && git push -q origin colleague
    git switch -q main && git branch -qD colleague`;

  it("from a colleague's remote branch, on that branch and not on the one that is checked out", async () => {
    const shop = new Shop();
    shop.user(COLLEAGUE);
    const api = await shop.add('api', { base: 'origin/colleague' });
    api.sh(commitFile('x'));
    expect(filesIn(await api.diff())).toEqual(['x']);
    await expect(api.merge()).rejects.toMatchObject(refusal('target-not-checked-out', /came from colleague/));
    await api.merge({ into: 'colleague' });
    expect(shop.user('git log --format=%s colleague; git log --format=%s main')).toBe('x\ntheirs\nStart\nStart');
  });

  it('on another branch, without the commits that it started from', async () => {
    const shop = new Shop();
    shop.user(COLLEAGUE);
    const api = await shop.add('api', { base: 'origin/colleague' });
    api.sh(commitFile('x'));
    await api.merge({ into: 'main' });
    expect(['x', 'theirs'].map((file) => existsSync(join(shop.home, file)))).toEqual([true, false]);
  });

  it('from a commit that the branch lacks, only as a squash', async () => {
    const shop = new Shop();
    shop.user(COLLEAGUE);
    const api = await shop.add('api', { base: shop.user('git rev-parse origin/colleague') });
    api.sh(commitFile('x'));
    await expect(api.merge()).rejects.toMatchObject(refusal('foreign-commits', /1 commit that main lacks/));
    await api.merge({ squash: true });
    expect(shop.user('git diff --name-only HEAD^ HEAD')).toBe('x');
  });

  it('after a rebase on the upstream, and the merge says what came along', async () => {
    const { shop, api } = await shopWithWorktree(ORIGIN);
    shop.user(`${commitFile('upstream')} && git push -q && git reset -q --hard HEAD^`);
    api.sh(`${commitFile('x')} && git rebase -q origin/main`);
    expect(filesIn(await api.diff())).toEqual(['x']);
    expect(await api.merge()).toMatchObject({ upstreamCommits: 1 });
  });
});

describe('a commit', () => {
  it("runs the user's hooks, and leaves out copies and inner repositories", async () => {
    const { shop, api } = await shopWithWorktree();
    const hook = join(shop.home, '.git/hooks/pre-commit');
    api.sh('echo x > x && echo copy > copy && rm a.txt && git init -q inner');
    const commit = () => commitAll(shop.git(api.path), ['copy'], undefined, '#1 first');
    write(hook, '#!/bin/sh\necho Lint failed; exit 1', 0o755);
    await expect(commit()).rejects.toMatchObject(refusal('commit-failed', /Lint failed/));
    write(hook, '#!/bin/sh\necho ran > ~/hook');
    expect(await commit()).toMatchObject({ branch: 'nsq/api', subject: '#1 first', leftOut: ['inner'] });
    expect([api.sh('git show --name-status --format='), read(join(shop.root, 'hook'))]).toEqual([
      'D\ta.txt\nA\tx',
      'ran\n',
    ]);
    expect(await commit()).toMatchObject({ commit: null });
  });

  it("runs the hooks of the user's checkout where the worktree lacks their folder", async () => {
    const { shop, api } = await shopWithWorktree('git config core.hooksPath build/hooks');
    write(join(shop.home, 'build/hooks/pre-commit'), '#!/bin/sh\necho "Lint failed in $PWD"; exit 1', 0o755);
    api.sh('echo x > x');
    const git = await withUsersHooks(shop.git(api.path), api.record);
    await expect(commitAll(git, [], undefined, 'x')).rejects.toThrow(`Lint failed in ${api.path}`);
  });

  it.each([
    ['Fix the cart\n\nIt is slow.', 'Fix the cart'],
    ['## Fix the cart', 'Fix the cart'],
    ['word '.repeat(30), `${'word '.repeat(14).trim()}…`],
    ['x'.repeat(100), `${'x'.repeat(71)}…`],
    [null, 'Apply the changes from api'],
  ])('takes its subject from the task %j', (task, subject) => {
    expect(subjectFor('api', task)).toBe(subject);
  });
});
