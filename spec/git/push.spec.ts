import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it, type TestContext } from 'vitest';
import { Gh } from '../../lib/git/gh';
import { askAboutPullRequest, openPullRequest } from '../../lib/git/pull-request';
import { planPush, pushBranch, setUpstream } from '../../lib/git/push';
import { WorktreeRecords } from '../../lib/git/records';
import { addWorktree } from '../../lib/git/worktree';
import { checkRun, commitStatus, Forge, TOKEN } from '../support/forge';
import { needs } from '../support/needs';
import { Project, write } from './support/project';

/** A project whose main follows origin's, and a worktree with one commit. */
async function withRemote(order = {}, prepare = '') {
  const project = new Project();
  const { home, root } = project;
  const remote = join(root, 'remote.git');
  project.sh(
    home,
    `git init -q --bare '${remote}'; git remote add origin '${remote}'; git push -qu origin main; ${prepare}`,
  );
  const records = new WorktreeRecords(join(root, 'nsq'));
  const { record } = await addWorktree(project.git(), records, { name: 'api', id: 'a1', copy: [], ...order });
  const sh = (script: string) => project.sh(record.path, script);
  sh('echo new > new.txt; git add -A; git commit -qm "Add a file" -m "It was missing."');
  const push = async () => {
    const git = project.git(record.path);
    const plan = await planPush(git, record);
    const pushed = await pushBranch(git, record, plan);
    await setUpstream(git, plan, pushed.commit);
    return pushed;
  };
  const branches = (folder = remote) => project.sh(folder, 'git for-each-ref --format="%(refname:short) %(subject)"');
  return { project, record, remote, sh, push, branches };
}

describe('a push', () => {
  it('makes the branch, then moves it, then finds nothing to do, and counts what is uncommitted', async () => {
    const { sh, push, branches } = await withRemote();
    const commit = sh('git rev-parse HEAD');
    expect(await push()).toMatchObject({
      branch: 'nsq/api',
      remote: 'origin',
      outcome: 'created',
      commit,
      uncommitted: 0,
    });
    expect(sh('git rev-parse --abbrev-ref @{upstream}')).toBe('origin/nsq/api');
    sh('git commit -q --allow-empty -m Again; echo edit >> a.txt; echo more > more.txt');
    expect(await push()).toMatchObject({ outcome: 'updated', uncommitted: 2 });
    expect(await push()).toMatchObject({ outcome: 'up-to-date' });
    expect(branches()).toBe('main Start\nnsq/api Again');
  });

  it("counts the user's unpushed commits that go along", async () => {
    const { push } = await withRemote({}, 'git commit -q --allow-empty -m Private');
    expect([(await push()).carried, (await push()).carried]).toEqual([1, 0]);
  });

  it("waits until a submodule's commit is pushed", async () => {
    const library = 'git clone -q . ~/library; git submodule -q add ~/library lib; git commit -qm Library';
    const { sh, push } = await withRemote({}, library);
    sh('git -C lib commit -q --allow-empty -m Inner; git commit -qam Pointer');
    await expect(push()).rejects.toMatchObject({ code: 'inner-repository' });
    sh('git -C lib push -q origin HEAD:refs/heads/inner');
    expect(await push()).toMatchObject({ outcome: 'created' });
  });

  it('sets an upstream that works in a single-branch clone, and leaves fetching whole', async () => {
    const { sh, push } = await withRemote({}, 'git remote set-branches origin main');
    const { commit } = await push();
    expect(sh('git rev-parse @{upstream}')).toBe(commit);
    sh('git push -q origin :nsq/api; git fetch -q origin');
    await push();
    expect(sh('git config --get-all remote.origin.fetch').split('\n')).toHaveLength(2);
  });

  it.each([
    'git config remote.pushDefault fork',
    'git config remote.pushDefault origin; git config branch.nsq/api.pushRemote fork',
    'git config branch.nsq/api.remote fork',
    'git remote remove origin',
  ])('goes to the remote that git would choose: %s', async (script) => {
    const { project, sh, push, branches } = await withRemote();
    const fork = join(project.root, 'fork.git');
    sh(`git init -q --bare '${fork}'; git remote add fork '${fork}'; ${script}`);
    await push();
    expect([branches(fork), branches()]).toEqual(['nsq/api Add a file', 'main Start']);
  });

  it.each([
    'git branch -qu origin/main; git config push.default upstream',
    'git config remote.origin.push "+refs/heads/nsq/api:refs/heads/main"',
    'git config push.default matching; git branch -f other; git push -q origin main:refs/heads/other',
  ])('moves no other branch: %s', async (script) => {
    const { sh, push, branches } = await withRemote();
    sh(script);
    const before = branches().split('\n');
    await push();
    expect(branches().split('\n')).toEqual([...before, 'nsq/api Add a file'].sort());
  });

  it.each([
    'true',
    'git config remote.origin.push "+refs/heads/*:refs/heads/*"',
    'git config remote.origin.mirror true',
  ])('never replaces commits that are there: %s', async (script) => {
    const { sh, push, branches } = await withRemote();
    await push();
    sh(`git commit -q --amend -m Rewritten; ${script}`);
    await expect(push()).rejects.toThrow(/nsq\/api was not pushed to origin\.[^]*(never forces|mirror)/);
    expect(branches()).toBe('main Start\nnsq/api Add a file');
  });

  it.each([
    [{ branch: 'main' }, 'git remote set-head origin main; git switch -qc mine', 'true', 'push-to-base'],
    [{ branch: 'next', base: 'origin/next' }, 'git push -q origin main:next', 'true', 'push-to-base'],
    [{}, '', 'git reset -q --hard HEAD~', 'nothing-to-push'],
    [{}, '', 'git switch -q --detach', 'off-branch'],
    [{}, '', 'git remote remove origin', 'no-remote'],
    [{}, '', 'git remote rename origin one; git remote add two /nowhere', 'no-remote'],
  ])('is refused: %j, %s, %s', async (order, prepare, script, code) => {
    const { sh, push, branches } = await withRemote(order, prepare);
    sh(script);
    await expect(push()).rejects.toMatchObject({ code });
    expect(branches()).not.toContain('Add a file');
  });

  it("gives the words of the user's pre-push hook and of the server", async () => {
    const { project, remote, push, branches } = await withRemote();
    const hook = join(project.home, '.git/hooks/pre-push');
    write(hook, '#!/bin/sh\necho "2 tests failed"; echo "see the log" >&2; exit 1', 0o755);
    await expect(push()).rejects.toThrow(/2 tests failed\nsee the log/);
    write(hook, '#!/bin/sh\n');
    write(join(remote, 'hooks/pre-receive'), '#!/bin/sh\necho "It is frozen"; exit 1', 0o755);
    await expect(push()).rejects.toThrow(/pre-receive hook declined[^]*It is frozen/);
    expect(branches()).toBe('main Start');
    write(join(remote, 'hooks/pre-receive'), '#!/bin/sh\necho; echo "Open a merge request"');
    expect((await push()).remarks).toEqual(['Open a merge request']);
  });
});

describe('a push that would have to ask', () => {
  async function withAsker() {
    const made = await withRemote();
    const { root, env } = made.project;
    const asker = join(root, 'asker');
    write(asker, '#!/bin/sh\ntouch "$0.ran"; sleep 600', 0o755);
    Object.assign(env, { GIT_ASKPASS: asker, SSH_ASKPASS: asker, SSH_ASKPASS_REQUIRE: 'force', DISPLAY: ':9' });
    made.sh(`git config core.askPass '${asker}'`);
    return { ...made, asked: () => existsSync(`${asker}.ran`) };
  }

  it('for a password is refused, and goes through with a credential helper', async () => {
    const { project, sh, push, branches, asked } = await withAsker();
    const forge = await Forge.start(project.root);
    const { url, folder } = forge.add('acme/shop');
    forge.needsLogin = true;
    Object.assign(project.env, forge.env);
    sh(`git remote set-url origin ${url}`);
    await expect(push()).rejects.toThrow('Store one with a credential helper');
    sh(`git config remote.pushDefault ${url.replace('//', '//ada:wrong-secret@')}`);
    const refusal = await push().catch((error) => error);
    expect([refusal.code, refusal.message.includes('wrong-secret')]).toEqual(['push-needs-login', false]);
    sh(
      `git config --unset remote.pushDefault; git config credential.helper '!echo username=ada; echo password=${TOKEN}; :'`,
    );
    await push();
    expect([branches(folder), asked()]).toEqual(['nsq/api Add a file', false]);
  });

  it.for([
    ['Host key verification failed.', 'Connect to it once'],
    ['git@forge: Permission denied (publickey).', 'SSH agent'],
  ])('for a passphrase is refused with the way out: %s', async ([said, wayOut], context) => {
    const { project, sh, push, asked } = await withAsker();
    const keygen = needs('ssh-keygen', context);
    const [key, ssh] = [join(project.root, 'key'), join(project.root, 'ssh')];
    sh(`${keygen} -q -t ed25519 -a 1 -N 'a passphrase' -f '${key}'`);
    // OpenSSH's own prompt, with no server to set up.
    write(ssh, `#!/bin/sh\n${keygen} -y -f '${key}' </dev/null || echo '${said}' >&2; exit 255`, 0o755);
    sh(`git config core.sshCommand '${ssh}'; git remote set-url origin git@forge.invalid:acme/shop.git`);
    await expect(push()).rejects.toThrow(wayOut);
    expect(asked()).toBe(false);
  });
});

describe('a pull request, with the real gh', () => {
  async function withForge(context: TestContext, order = {}, prepare = '') {
    const made = await withRemote(order, prepare);
    const { project, record, sh } = made;
    const forge = await Forge.start(project.root);
    sh(`git remote set-url origin ${forge.add('acme/shop').url}`);
    const PATH = `${dirname(needs('gh', context))}:${project.env.PATH}`;
    const env: Record<string, string> = { ...project.env, ...forge.env, PATH, GH_TOKEN: TOKEN, GH_FORCE_TTY: '80' };
    const gh = (folder: string) => new Gh(folder, env, context.signal);
    const git = project.git(record.path);
    const open = async () => openPullRequest(git, gh(record.path), record, await planPush(git, record), 'The task');
    return { ...made, forge, env, open, ask: (url: string) => askAboutPullRequest(gh('/'), url) };
  }

  it('is opened with the words of its one commit, and is found the next time', async (context) => {
    const { forge, open } = await withForge(context);
    const opened = { number: 41, url: 'http://github.localhost/acme/shop/pull/41', base: 'main' };
    expect(await open()).toEqual({ ...opened, isNew: true });
    expect(await open()).toEqual({ ...opened, isNew: false });
    expect(forge.pullRequests).toMatchObject([
      { headRefName: 'nsq/api', title: 'Add a file', body: 'It was missing.' },
    ]);
  });

  it("goes to the branch that the work lands on, under the remote's name for it, and lists several commits", async (context) => {
    const prepare = 'git push -q origin main:release/4; git branch --track four origin/release/4';
    const { forge, sh, open } = await withForge(context, { base: 'four' }, prepare);
    sh('git commit -q --allow-empty -m "--web"');
    await open();
    expect(forge.pullRequests).toMatchObject([
      { baseRefName: 'release/4', title: 'The task', body: '- Add a file\n- --web' },
    ]);
  });

  it("comes from the user's fork, and is not a stranger's of the same name", async (context) => {
    const { forge, sh, open } = await withForge(context);
    sh(`git remote rename origin upstream; git remote add origin ${forge.add('ada/shop').url}`);
    forge.open('acme/shop', 'stranger:nsq/api', {});
    expect(await open()).toMatchObject({ url: 'http://github.localhost/acme/shop/pull/42', isNew: true });
    expect(forge.pullRequests[1].headRepositoryOwner.login).toBe('ada');
    expect(await open()).toMatchObject({ number: 42, isNew: false });
  });

  it('has checks that are summed up in a word', async (context) => {
    const { forge, ask } = await withForge(context);
    const later = '2026-01-02T00:00:00Z';
    const cases: [string, object[]][] = [
      ['none', []],
      ['passing', [checkRun('test', 'SUCCESS'), checkRun('docs', 'SKIPPED'), commitStatus('ci', 'SUCCESS')]],
      ['pending', [checkRun('test', 'SUCCESS'), commitStatus('ci', 'PENDING')]],
      ['pending', [checkRun('test', null, null), checkRun('test', 'FAILURE')]],
      ['passing', [checkRun('test', 'SUCCESS', later), checkRun('test', 'FAILURE')]],
      ['failing', [checkRun('test', null), checkRun('lint', 'TIMED_OUT')]],
      ['failing', [commitStatus('ci', 'ERROR')]],
    ];
    for (const [checks, listed] of cases) {
      const { url } = forge.open('acme/shop', 'nsq/api', { checks: listed, state: 'MERGED' });
      expect(await ask(url), JSON.stringify(listed)).toEqual({ state: 'merged', checks });
    }
  });

  it('is refused with the cause', async (context) => {
    const { project, sh, env, open } = await withForge(context);
    env.GH_TOKEN = 'another';
    await expect(open()).rejects.toMatchObject({ code: 'gh-needs-login' });
    delete env.GH_TOKEN;
    await expect(open()).rejects.toMatchObject({ code: 'gh-needs-login' });
    env.GH_TOKEN = TOKEN;
    sh('git remote set-url origin /not/on/a/forge');
    await expect(open()).rejects.toThrow(/gh said: .*remotes/);
    env.PATH = project.root;
    await expect(open()).rejects.toMatchObject({ code: 'gh-missing' });
  });
});
