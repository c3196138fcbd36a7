import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { commitAll, git, makeRepository } from '../support/repository';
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
    ['uncommitted work at home', false, /would be overwritten[^]*a\.txt/],
  ])('is not merged over %s, and both sides stay as they were', async (cause, committed, message) => {
    const { box, home, worktree } = await withWorktree();
    if (cause.includes('older'))
      box.script('git', 'case " $* " in *" merge-tree "*) exit 129;; esac; exec /usr/bin/git "$@"');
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

  it('are seen outside a repository too', async () => {
    const box = standInSandbox();
    for (const name of ['a', 'b']) await box.run('claude', 'WRITE notes.txt', '--name', name);
    await box.until('a', { collisions: [{ file: join(box.project, 'notes.txt'), agent: 'b' }] });
  });
});
