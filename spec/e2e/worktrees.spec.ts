import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { commitAll, git, HAS_TRIAL_MERGE, makeRepository, REAL_GIT } from '../support/repository';
import type { Sandbox } from '../support/sandbox';
import { standInSandbox, turn } from '../support/stand-in';

const FILES = {
  'a.txt': 'one\ntwo\n',
  'src/b.txt': 'b\n',
  '.gitignore': '.env\nbuild/\n',
  'package-lock.json': '{}\n',
};

async function withWorktree() {
  const box = standInSandbox();
  const home = makeRepository(box, FILES, join(box.project, 'my shop'));
  const { worktree } = await box.run('claude', '--name', 'api', '--worktree', '--cwd', home);
  return { box, home, worktree };
}

/** All that git knows of a checkout. */
const stateOf = (box: Sandbox, folder: string) =>
  ['status --porcelain --branch', 'diff', 'diff --cached', 'for-each-ref', 'worktree list'].map((line) =>
    git(box, folder, ...line.split(' ')),
  );

describe('a worktree', () => {
  it('is outside the checkout, on its own branch, with copied files and its set-up done', async () => {
    const box = standInSandbox();
    const home = makeRepository(box, FILES, join(box.project, 'my shop'));
    box.write(join(home, '.env'), 'KEY=1');
    box.write(join(home, 'src/notes.local'), 'mine');
    box.config('[worktree]\ncopy = [".env", "**/*.local", "missing"]\nsetup = "mkdir build && cp .env build/ready"');
    const agent = await box.run('claude', '--name', 'my api', '--worktree', '--cwd', join(home, 'src'));
    expect(agent).toMatchObject({ branch: 'nsq/my-api', cwd: join(agent.worktree, 'src'), repository: home });
    expect(agent.worktree.startsWith(home)).toBe(false);
    expect(['build/ready', 'src/notes.local'].map((file) => box.read(join(agent.worktree, file)))).toEqual([
      'KEY=1',
      'mine',
    ]);
    expect(await box.nsq('diff', 'my api')).toBe('');
    expect(git(box, home, 'status', '--porcelain', '--branch')).toBe('## main\n?? src/notes.local');
  });

  it('shows commits, edits and new files, and merge brings them all home', async () => {
    const { box, home, worktree } = await withWorktree();
    await turn(
      box,
      'api',
      'SH echo committed > src/b.txt && git commit -qam "Change b" && echo three >> a.txt && echo new > "new file.txt"',
    );
    await box.until('api', { changes: { files: 3, added: 3, removed: 1 } });
    const before = stateOf(box, worktree);
    expect(await box.nsq('diff', 'api')).toMatch(/\+three[^]*new file mode[^]*\+new[^]*\+committed/);
    expect(stateOf(box, worktree)).toEqual(before);
    box.write(join(home, 'other.txt'), 'meanwhile\n');
    commitAll(box, home, 'Meanwhile');
    box.write(join(home, '.gitignore'), `${FILES['.gitignore']}unsaved\n`);

    expect(await box.nsq('merge', 'api')).toMatch(/Merged nsq\/api into main/);
    expect(['a.txt', 'src/b.txt', 'new file.txt'].map((file) => box.read(join(home, file)))).toEqual([
      'one\ntwo\nthree\n',
      'committed\n',
      'new\n',
    ]);
    expect(git(box, home, 'status', '--porcelain')).toBe(' M .gitignore');
    await box.until('api', { changes: { files: 0, added: 0, removed: 0 } });
    expect(await box.nsq('merge', 'api')).toMatch(/already/);
    await box.nsq('rm', 'api', '--worktree');
    expect([existsSync(worktree), git(box, home, 'branch', '--list', 'nsq/*')]).toEqual([false, '']);
  });

  it.each([
    ['a conflict', true, /conflicts with main in: a\.txt/],
    ['a conflict under an older git', true, /conflicts with main in: a\.txt/],
    ['uncommitted work at home', false, /uncommitted changes in: a\.txt.*would be overwritten.*stash/],
  ])('is not merged over %s, and both sides stay as they were', async (cause, committed, message) => {
    const { box, home, worktree } = await withWorktree();
    if (cause.includes('older'))
      box.script('git', `case " $* " in *" merge-tree "*) exit 129;; esac; exec '${REAL_GIT}' "$@"`);
    box.write(join(worktree, 'a.txt'), 'theirs\n');
    box.write(join(home, 'a.txt'), 'ours\n');
    if (committed) commitAll(box, home, 'Ours');
    const before = [stateOf(box, home), stateOf(box, worktree)];
    expect(await box.try(['merge', 'api'])).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
    expect([stateOf(box, home), stateOf(box, worktree)]).toEqual(before);
  });

  it('starts from --base, and goes back only there', async () => {
    const { box, home } = await withWorktree();
    git(box, home, 'branch', 'release');
    const { worktree } = await box.run(
      '--name',
      'fix',
      '--worktree',
      '--cwd',
      home,
      '--base',
      'release',
      '--branch',
      'fix/it',
      '--',
      'cat',
    );
    box.write(join(worktree, 'fix.txt'), 'fix\n');
    expect((await box.try(['merge', 'fix'])).stderr).toMatch(/fix\/it came from release.*Switch to release/);
    git(box, home, 'switch', '--quiet', 'release');
    await box.nsq('merge', 'fix');
    expect(git(box, home, 'show', 'release:fix.txt')).toBe('fix');
  });

  it('is not removed with work in it, and all that would be lost is named', async () => {
    const { box, home, worktree } = await withWorktree();
    box.write(join(worktree, 'a.txt'), 'changed\n');
    commitAll(box, worktree, 'Change a');
    for (const file of ['draft.txt', '.env']) box.write(join(worktree, file), 'precious');
    const { code, stderr } = await box.try(['rm', 'api', '--worktree']);
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(
        /uncommitted: draft\.txt\n.*1 unmerged commit: \w+ Change a\n.*ignored by git: \.env\n.*--force/,
      ),
    ]);
    expect(await box.agent('api')).toMatchObject({ pid: expect.any(Number) });
    await box.nsq('rm', 'api', '--worktree', '--force');
    expect([existsSync(worktree), git(box, home, 'branch', '--list', 'nsq/*')]).toEqual([false, '']);
  });

  it('is not removed from under another agent', async () => {
    const { box, worktree } = await withWorktree();
    await box.run('claude', '--name', 'reviewer', '--cwd', join(worktree, 'src'));
    expect((await box.try(['rm', 'api', '--worktree'])).stderr).toMatch(/reviewer works in the worktree of api too/);
    expect(existsSync(worktree)).toBe(true);
  });

  it('stays when its agent is removed, and can be removed after its folder was deleted', async () => {
    const { box, home, worktree } = await withWorktree();
    expect(await box.nsq('rm', 'api')).toContain(`stays in ${worktree}`);
    const second = await box.run('claude', '--name', 'api', '--worktree', '--cwd', home);
    expect(second.branch).toBe('nsq/api-2');
    rmSync(second.worktree, { recursive: true });
    await box.nsq('rm', 'api', '--worktree');
    expect(git(box, home, 'branch', '--format=%(refname:short)')).toBe('main\nnsq/api');
  });

  it('that cannot be made says why, and changes nothing', async () => {
    const box = standInSandbox();
    const refusal = async (...flags: string[]) => (await box.try(['run', 'claude', '--worktree', ...flags])).stderr;
    expect(await refusal()).toMatch(/not in a git repository/);
    makeRepository(box, {});
    expect(await refusal()).toMatch(/no commits/);
    makeRepository(box, FILES);
    const before = stateOf(box, box.project);
    expect(await refusal('--branch', 'main')).toMatch(/main exists already.*--base main/);
    expect(await refusal('--branch', 'a..b')).toMatch(/does not take "a\.\.b"/);
    expect(await refusal('--base=--all')).toMatch(/no commit "--all"/);
    box.config('[worktree]\nsetup = "echo no network; exit 3"');
    expect(await refusal()).toMatch(/set-up command failed \(3\)[^]*no network/);
    expect([stateOf(box, box.project), readdirSync(box.paths().worktrees), await box.agents()]).toEqual([
      before,
      [],
      [],
    ]);
  });
});

describe('the way home', () => {
  it('leads through commit, update and merge, with subjects from the task and a row that follows', async () => {
    const { box, home, worktree } = await withWorktree();
    const landing = async () => (await box.agent('api')).landing;
    await box.until('api', { landing: { state: 'empty', ahead: 0, behind: 0, conflicts: [] } });
    for (const prompt of ['WRITE cart.txt', 'WRITE typo.txt']) await turn(box, 'api', prompt);
    expect(await box.nsq('commit', 'api')).toMatch(/^Committed \w{7} on nsq\/api: WRITE cart\.txt$/);
    expect(await landing()).toMatchObject({ state: 'unmerged', ahead: 1 });
    await turn(box, 'api', 'SH echo theirs > a.txt');
    expect(await box.nsq('commit', 'api')).toMatch(/: SH echo theirs/);
    box.write(join(home, 'a.txt'), 'ours\n');
    commitAll(box, home, 'Ours');

    expect((await box.try(['merge', 'api'])).stderr).toMatch(/conflicts with main.*`nsq update api`/);
    await box.until('api', { landing: { behind: 1, conflicts: HAS_TRIAL_MERGE ? ['a.txt'] : null } });
    const offer = /conflicts in: a\.txt[^]*`nsq update api --ask`/;
    expect(await box.try(['update', 'api'])).toMatchObject({ code: 1, stderr: expect.stringMatching(offer) });
    await box.nsq('stop', 'api');
    expect(await box.try(['update', 'api', '--ask'])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Queued for api/),
    });
    expect(await box.nsq('queue', 'api')).toMatch(/main[^]*a\.txt/);

    box.write(join(worktree, 'a.txt'), 'both\n');
    expect(await box.nsq('commit', 'api')).toMatch(/: Merge branch 'main' into nsq\/api$/);
    expect((await box.try(['merge', 'api', '-m', ' '])).code).toBe(2);
    await box.nsq('merge', 'api', '--squash');
    expect(git(box, home, 'log', '--format=%s')).toBe('WRITE cart.txt\nOurs\nStart');
    expect(await landing()).toMatchObject({ state: 'merged' });
  });

  it('shows the landing of a plain command when it exits', async () => {
    const box = standInSandbox();
    makeRepository(box, FILES);
    await box.run('--name', 'job', '--worktree', '--', 'sh', '-c', 'read go; echo x > x; git add x; git commit -qm x');
    await box.until('job', { landing: { state: 'empty' } });
    await box.nsq('keys', 'job', 'Enter');
    await box.until('job', { status: 'exited', landing: { state: 'unmerged', ahead: 1 } });
    expect((await box.try(['update', 'job', '--ask'])).stderr).toMatch(/job is not an agent CLI/);
    await box.nsq('merge', 'job', '--message=--amend');
    expect(git(box, box.project, 'log', '-1', '--format=%s')).toBe('--amend');
  });

  it('gives a patch that makes the same bytes, in any encoding and of any size', async () => {
    const { box, home, worktree } = await withWorktree();
    const files = {
      'a.txt': Buffer.from('caf\xe9\r\n', 'latin1'),
      'image.bin': Buffer.concat([Buffer.of(0), randomBytes(5000)]),
      'large.txt': Buffer.alloc(76_000_000, `${'é'.repeat(500)}!\n`),
    };
    for (const [name, bytes] of Object.entries(files)) box.write(join(worktree, name), bytes);
    execFileSync('/bin/sh', ['-c', 'nsq diff api | git apply --whitespace=nowarn'], { cwd: home, env: box.env });
    for (const [name, bytes] of Object.entries(files))
      expect(readFileSync(join(home, name)).equals(bytes), name).toBe(true);
    rmSync(join(worktree, 'large.txt'));
    const terminal = box.open(['diff', 'api'], { env: { PAGER: 'cat' } });
    await terminal.until(/image\.bin[^]*Binary files differ/);
  });
});

describe('nsq worktrees', () => {
  const listed = async (box: Sandbox) => {
    const found = JSON.parse(await box.nsq('worktrees', '--json'));
    return Object.fromEntries(found.map(({ name, state }) => [name, state]));
  };
  async function withCommands(...names: string[]) {
    const box = standInSandbox();
    makeRepository(box, FILES);
    const folders = [];
    for (const name of names) folders.push((await box.run('--name', name, '--worktree', '--', 'cat')).worktree);
    return { box, folders };
  }

  it('lists those with an agent, left over and in the trash, prunes the merged ones, and restores', async () => {
    const { box, folders } = await withCommands('done', 'open', 'notes', 'gone');
    for (const folder of folders) box.write(join(folder, 'work.txt'), folder === folders[1] ? 'other' : 'work');
    box.write(join(folders[2], '.env'), 'KEY=1');
    await box.nsq('run', '-s', 'other', '--name', 'elsewhere', '--worktree', '--', 'cat');
    await box.nsq('merge', 'done');
    await box.nsq('rm', 'gone', '--worktree', '--force');
    await box.nsq('rm', 'done,open,notes');
    const leftOver = { done: 'left-over', open: 'left-over', notes: 'left-over' };
    expect(await listed(box)).toEqual({ ...leftOver, gone: 'trash', elsewhere: 'agent' });

    expect(await box.nsq('worktrees', '--prune')).toMatch(
      /^Removed the worktree of done\.\nKept notes[^]*\.env[^]*Kept open/,
    );
    expect((await box.try(['rm', 'open', '--worktree'])).stderr).toMatch(/uncommitted: work\.txt/);
    await box.nsq('rm', 'open,notes', '--worktree', '--force');
    expect(await box.nsq('worktrees', '--restore', 'open')).toBe(folders[1]);
    expect(box.read(join(folders[1], 'work.txt'))).toBe('other');
    expect((await box.try(['worktrees', '--restore', 'open'])).stderr).toMatch(/trash has no worktree named "open"/);
    await box.nsq('down');
    expect(await box.nsq('completion', '--words', '--', 'worktrees', '--restore', 'g')).toBe('gone');
    expect(await listed(box)).toEqual({
      done: 'trash',
      open: 'left-over',
      notes: 'trash',
      gone: 'trash',
      elsewhere: 'agent',
    });
    expect(box.host()).toBeNull();
  });

  it('takes the worktrees of the first release, which have no record', async () => {
    const { box, folders } = await withCommands('kept', 'left');
    for (const [index, folder] of folders.entries()) box.write(join(folder, `${index}.txt`), 'work');
    await box.nsq('rm', 'left');
    rmSync(join(box.env.NSQ_HOME, 'worktree-records'), { recursive: true });
    expect(await listed(box)).toEqual({ kept: 'agent', left: 'left-over' });
    for (const name of ['kept', 'left']) await box.nsq('merge', name);
    await box.nsq('rm', 'kept,left', '--worktree');
    expect([git(box, box.project, 'ls-files', '?.txt'), git(box, box.project, 'branch')]).toEqual([
      '0.txt\n1.txt\na.txt',
      '* main',
    ]);
    expect(await listed(box)).toEqual({ kept: 'trash', left: 'trash' });
  });

  it('empties the trash of what has been there for 14 days', async () => {
    const { box, folders } = await withCommands('old', 'new');
    await box.nsq('rm', 'old,new', '--worktree');
    await box.nsq('down');
    const file = `${folders[0].replace('/worktrees/', '/worktree-records/')}.json`;
    const record = JSON.parse(box.read(file));
    record.trashed.at = new Date(Date.now() - 14 * 86_400_000).toISOString();
    box.write(file, JSON.stringify(record));
    await box.nsq('up');
    await expect.poll(() => listed(box)).toEqual({ new: 'trash' });
    expect(readdirSync(join(box.env.NSQ_HOME, 'trash'))).toHaveLength(1);
  });

  it.each(['default', 'other'])(
    'keeps the last branch with some commits, when two go at once, one from session %s',
    async (session) => {
      const { box, folders } = await withCommands('a');
      box.write(join(folders[0], 'work.txt'), 'work');
      await box.nsq('commit', 'a');
      await box.nsq('run', '-s', session, '--name', 'b', '--worktree', '--base', 'nsq/a', '--', 'cat');
      const results = await Promise.all([
        box.try(['rm', 'a', '--worktree']),
        box.try(['rm', 'b', '--worktree', '-s', session]),
      ]);
      expect(results.map(({ code }) => code).sort()).toEqual([0, 1]);
      expect(git(box, box.project, 'log', '--topo-order', '--branches', '--format=%s')).toBe(
        'Apply the changes from a\nStart',
      );
    },
  );

  it('names a shell or a server that is in one, and what set-up made or started is no obstacle', async () => {
    const box = standInSandbox();
    makeRepository(box, FILES);
    box.config('[worktree]\nsetup = "mkdir build; echo tool > build/tool; sleep 600 &"');
    const { worktree } = await box.run('--name', 'api', '--worktree', '--', 'sh', '-c', 'sleep 600 & cat');
    const refusal = async () => (await box.try(['rm', 'api', '--worktree'])).stderr;
    await box.run('--name', 'tests', '--cwd', join(worktree, 'src'), '--', 'true');
    expect(await refusal()).toMatch(/tests works in the worktree of api too/);
    await box.nsq('rm', 'tests');
    const server = spawn('sleep', ['600'], { cwd: worktree });
    const ended = new Promise((resolve) => server.on('exit', resolve));
    box.defer(() => server.kill());
    expect(await refusal()).toContain(`worktree of api: sleep (process ${server.pid}).`);
    expect(await box.agent('api')).toMatchObject({ pid: expect.any(Number) });
    server.kill();
    await ended;
    await box.nsq('rm', 'api', '--worktree');
  });
});

it('stops, starts, restarts and removes a list of agents, and none if a name is wrong', async () => {
  const box = standInSandbox();
  for (const name of ['a', 'b', 'c']) await box.run('--name', name, '--', 'cat');
  const running = async () => (await box.agents()).flatMap(({ name, pid }) => (pid ? name : []));
  expect((await box.try(['stop', 'a,typo'])).stderr).toMatch(/no agent named "typo"/);
  expect(await running()).toEqual(['a', 'b', 'c']);
  await box.nsq('stop', 'a,b,c');
  expect(await running()).toEqual([]);
  expect(await box.nsq('start', 'a, b,a')).toBe('Started a.\nStarted b.');
  await box.nsq('restart', 'b,c');
  expect(await running()).toEqual(['a', 'b', 'c']);
  const { code, stderr } = await box.try(['rm', 'a,b', '--worktree']);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/a has no worktree[^]*b has no worktree/)]);
  await box.nsq('rm', 'a,b');
  expect(await running()).toEqual(['c']);
});

describe('collisions', () => {
  it('name the file on both rows, in one folder and across worktrees, and lockfiles do not count', async () => {
    const { box, home } = await withWorktree();
    for (const name of ['web', 'docs']) await box.run('claude', '--name', name, '--cwd', home);
    for (const name of ['api', 'web', 'docs']) await turn(box, name, 'WRITE package-lock.json');
    await turn(box, 'api', 'SH echo mine > a.txt');
    for (const file of ['a.txt', 'src/b.txt']) await turn(box, 'web', `WRITE ${file}`);
    await turn(box, 'docs', 'WRITE src/b.txt');
    await box.until('api', { collisions: [{ file: 'a.txt', agent: 'web' }] });
    await box.until('docs', { collisions: [{ file: 'src/b.txt', agent: 'web' }] });
    await box.until('web', { collisions: [{ agent: 'api' }, { agent: 'docs' }] });
    await box.nsq('stop', 'web');
    for (const name of ['api', 'web', 'docs']) await box.until(name, { collisions: [] });
  });

  it('say whether the two would conflict, where git can tell', async () => {
    const { box, home } = await withWorktree();
    box.write(join(home, 'long'), '1\n2\n3\n4\n5\n');
    commitAll(box, home, 'Long');
    await box.nsq('update', 'api');
    await box.run('claude', '--name', 'web', '--worktree', '--cwd', home);
    const untilBothSay = async (conflicts: boolean) => {
      const collisions = [{ file: 'long', conflicts: HAS_TRIAL_MERGE ? conflicts : null }];
      for (const name of ['api', 'web']) await box.until(name, { collisions });
    };
    await turn(box, 'api', 'SH seq 0 5 > long');
    await turn(box, 'web', 'SH seq 6 > long');
    await untilBothSay(false);
    await turn(box, 'web', 'SH seq 2 6 > long');
    await untilBothSay(true);
  });

  it('are seen outside a repository too', async () => {
    const box = standInSandbox();
    for (const name of ['a', 'b']) await box.run('claude', 'WRITE notes.txt', '--name', name);
    await box.until('a', { collisions: [{ file: join(box.project, 'notes.txt'), agent: 'b' }] });
  });
});
