import { existsSync, readdirSync, rmSync, statSync, watch } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { stateOf } from '../git/support/folder-state';
import { call } from '../../lib/cli/client';
import { git, makeRepository, manyFiles, REAL_GIT } from '../support/repository';
import type { Sandbox } from '../support/sandbox';
import { standInSandbox, turn } from '../support/stand-in';

const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\n';

/** The stand-in edits at once, so on a loaded machine only the longest hold keeps its turns exact. */
function project(settings = 'wait = 2'): Sandbox {
  const box = standInSandbox();
  box.config(`[checkpoints]\n${settings}\n`);
  makeRepository(box, { 'a.txt': LINES, '.gitignore': 'build/\n' });
  return box;
}

async function withAgent(settings?: string): Promise<Sandbox> {
  const box = project(settings);
  await box.run('claude', '--name', 'api');
  return box;
}

const json = async (box: Sandbox, ...args: string[]) => JSON.parse(await box.nsq(...args, '--json'));

async function refusal(box: Sandbox, ...args: string[]): Promise<string> {
  const { code, stderr } = await box.try(args);
  expect(code, stderr).toBe(1);
  return stderr;
}

/** Starts a turn that runs `first`, and gives a function that lets it run `last` and end. */
async function holdTurn(box: Sandbox, name: string, first: string, last = 'true') {
  const gate = join(box.root, `${name}.gate`);
  await box.nsq('send', name, `SH ${first}; touch ${gate}; while [ -e ${gate} ]; do sleep 0.05; done; ${last}`);
  await expect.poll(() => existsSync(gate)).toBe(true);
  return async () => {
    rmSync(gate);
    await box.nsq('wait', name);
  };
}

describe('turns', () => {
  it('are listed, shown, undone and redone, and keep what the user did between and after', async () => {
    const box = await withAgent();
    await turn(
      box,
      'api',
      'SH sed s/two/2/ a.txt > b; mv b a.txt; mkdir new build; echo x > new/file; touch build/out',
    );
    box.write('mine.txt', 'mine\n');
    await turn(box, 'api', 'SAY nothing to do');
    expect(await json(box, 'turns', 'api')).toMatchObject([
      {
        number: 1,
        outcome: 'finished',
        changes: { files: 2, added: 2, removed: 1 },
        checkpoint: 'exact',
        leftOut: ['build/'],
      },
      {
        number: 2,
        prompt: 'SAY nothing to do',
        changes: { files: 0 },
        undone: false,
        checkpoint: 'exact',
        leftOut: [],
      },
    ]);
    expect(await box.nsq('turns', 'api')).toMatch(/1 .* finished +2 files \+2 -1 +SH sed[^]*Turn 1: .*holds: build\//);
    const shown = await box.try(['diff', 'api', '--turn', '1']);
    expect(shown).toMatchObject({
      stdout: expect.stringMatching(/-two\n\+2\n[^]*new\/file/),
      stderr: expect.stringContaining('build/'),
    });
    expect(shown.stdout).not.toContain('mine.txt');
    expect(await box.nsq('diff', 'api', '--turn', 'last')).toBe('');
    expect(await box.nsq('diff', 'api', '--stat')).toMatch(
      /modified +\+1 +-1 +a.txt\nadded .* mine.txt\n.*\n3 files \+3 -1/,
    );

    box.write('a.txt', `${box.read('a.txt')}seven\n`);
    const last = stateOf(box.project);
    expect(await box.nsq('undo', 'api', '--dry-run')).toMatch(
      /Would undo turn 1.*\n +merged +a.txt\n +deleted +new\/file/,
    );
    expect(stateOf(box.project)).toEqual(last);
    const { saved } = await json(box, 'undo', 'api');
    expect(readdirSync(box.project).sort()).toEqual(['.git', '.gitignore', 'a.txt', 'build', 'mine.txt']);
    expect(box.read('a.txt')).toBe(`${LINES}seven\n`);
    expect((await json(box, 'diff', 'api', '--since', saved)).map(({ kind }) => kind)).toEqual(['modified', 'deleted']);
    expect(await refusal(box, 'undo', 'api')).toContain('no turn left');
    const stored = readdirSync(box.paths().checkpoints, { recursive: true, withFileTypes: true });
    const modes = stored
      .filter((entry) => !entry.isSymbolicLink())
      .map((entry) => statSync(join(entry.parentPath, entry.name)).mode);
    expect(new Set(modes.map((mode) => mode & 0o077))).toEqual(new Set([0]));

    await box.nsq('down');
    await box.nsq('up');
    expect(await json(box, 'turns', 'api')).toMatchObject([{ undone: true }, { undone: false }]);
    await box.nsq('redo', 'api');
    expect(stateOf(box.project)).toEqual(last);
  });

  it('leave what the user changed meanwhile, where only editing tools were used', async () => {
    const box = await withAgent();
    await box.nsq('send', 'api', `HOLD ${box.root}/go`);
    box.write('mine.txt', 'mine');
    box.write(`${box.root}/go`, '');
    await box.nsq('wait', 'api');
    expect(await refusal(box, 'undo', 'api')).toMatch(/you or a program of yours.*mine\.txt/);
    await box.nsq('send', 'api', `WRITE b.txt HOLD ${box.root}/again`);
    await expect.poll(() => box.read('b.txt')).not.toBe('');
    box.write('mine.txt', 'more of mine');
    box.write(`${box.root}/again`, '');
    await box.nsq('wait', 'api');
    expect(await box.nsq('undo', 'api')).toMatch(/deleted +b\.txt\nLeft alone, as someone else's: mine\.txt/);
    expect(box.read('mine.txt')).toBe('more of mine');
  });

  it('need force where an undo would delete an ignored file that was moved, or finds nothing to do', async () => {
    const box = await withAgent();
    box.write('build/key', 'secret');
    await turn(box, 'api', 'SH mv build kept');
    expect(await refusal(box, 'undo', 'api')).toMatch(/build\/.*the only copy is among the files to delete: kept\/key/);
    expect(box.read('kept/key')).toBe('secret');
    await turn(box, 'api', 'SH echo seven >> a.txt');
    git(box, box.project, 'stash');
    expect(await refusal(box, 'undo', 'api')).toContain('already as they were before turn 2');
    git(box, box.project, 'stash', 'pop');
    expect(await box.nsq('undo', 'api')).toContain('Undid turn 2 of api, in 1 file.');
  });

  it('are not undone over a conflict, or while one is under way, and bad input is named', async () => {
    const box = await withAgent();
    expect(await refusal(box, 'undo', 'api')).toContain('no turn yet');
    const end = await holdTurn(box, 'api', 'echo 1 > a.txt; echo 1 > b.txt');
    expect(await refusal(box, 'undo', 'api', '--force')).toContain('middle of a turn');
    expect(await box.nsq('diff', 'api', '--turn', 'last')).toContain('b.txt');
    await end();
    box.write('a.txt', 'mine\n');
    expect(await refusal(box, 'undo', 'api', '--force')).toMatch(/later changes to: a.txt. Nothing was changed/);
    expect(box.read('b.txt')).toBe('1\n');
    expect(await refusal(box, 'diff', 'api', '--turn', '7')).toContain('no turn 7');
    expect(await refusal(box, 'redo', 'api')).toContain('no turn that is undone');
    expect(await box.try(['undo', 'api', '--turn', '0'])).toMatchObject({ code: 2 });
    expect(await box.try(['diff', 'api', '--since=--output=x'])).toMatchObject({ code: 2 });
  });

  it.each(['undo', 'redo'])('whose undo is killed half way are put right by %s', async (command) => {
    const box = project();
    for (const [name, text] of Object.entries(manyFiles(400))) box.write(name.replace(/\/\d+\//, '/'), text);
    await box.run('claude', '--name', 'api');
    const first = stateOf(box.project);
    await turn(box, 'api', 'SH for file in src/*; do echo more >> $file; done');
    const last = stateOf(box.project);
    const { pid } = box.host();
    const watcher = watch(join(box.project, 'src'), (_event, name) => {
      if (name !== '100.txt') return;
      watcher.close();
      process.kill(pid, 'SIGKILL');
    });
    expect(await refusal(box, 'undo', 'api')).toContain('has ended');
    expect([first, last]).not.toContainEqual(stateOf(box.project));
    await box.nsq('up');
    await box.nsq(command, 'api');
    expect(stateOf(box.project)).toEqual(command === 'undo' ? first : last);
  });

  it('of two agents in one folder are told apart by their tools, and otherwise need force', async () => {
    const box = await withAgent();
    await box.run('claude', '--name', 'web');
    let end = await holdTurn(box, 'api', 'echo 1 > early.txt');
    await turn(box, 'web', 'WRITE web.txt');
    expect(await refusal(box, 'undo', 'web')).toContain('api is in the middle of a turn in the same folder');
    await end();
    expect(await json(box, 'undo', 'api')).toMatchObject({
      files: [{ path: 'early.txt' }],
      kept: [{ path: 'web.txt', agent: 'web' }],
    });

    end = await holdTurn(box, 'api', 'echo 1 > before.txt', 'echo 1 > after.txt');
    await turn(box, 'web', 'SH echo 1 > whose.txt');
    await end();
    expect(await refusal(box, 'undo', 'api')).toMatch(/web worked in the same folder.*these: whose.txt\. .*--force/);
    await box.nsq('undo', 'api', '--force');
    expect(readdirSync(box.project).sort()).toEqual(['.git', '.gitignore', 'a.txt', 'web.txt']);
  });

  it('are exact when typed in the pane or queued, and inexact when the edit comes first', async () => {
    const box = await withAgent();
    await turn(box, 'api', 'SAY ready');
    await box.nsq('keys', 'api', 'SH echo 1 > typed.txt', 'Enter');
    await box.until('api', { turn: { number: 2 } });
    await box.nsq('send', 'api', '--when-done', 'SH echo 1 > queued.txt');
    await box.nsq('wait', 'api');
    const exact = { checkpoint: 'exact', changes: { files: 1 } };
    expect((await json(box, 'turns', 'api')).slice(1)).toMatchObject([exact, exact]);

    box.config('[checkpoints]\nwait = 0\n');
    await box.nsq('diff', 'api');
    const slow = 'case "$*" in *" status "*|*" diff-files "*) until [ -e "$2/late.txt" ]; do sleep 0.05; done;; esac';
    box.script('git', `${slow}\nexec '${REAL_GIT}' "$@"`);
    await turn(box, 'api', 'SH echo 1 > late.txt; sleep 0.2; echo 1 > a.txt');
    expect((await json(box, 'turns', 'api')).at(-1)).toMatchObject({ checkpoint: 'inexact' });
    expect(await refusal(box, 'undo', 'api', '--turn', 'last')).toMatch(/not exact.*late.txt.*--force/);
  });

  it('that a shutdown cuts off are exact, and that a crash cuts off are not', async () => {
    const box = await withAgent();
    await holdTurn(box, 'api', 'echo 1 > one.txt');
    await box.nsq('down');
    await box.nsq('up');
    await box.run('claude', '--name', 'web');
    await holdTurn(box, 'web', 'echo 1 > two.txt');
    await expect.poll(() => box.nsq('diff', 'web', '--turn', '1')).toContain('two.txt');
    await box.crash();
    await box.nsq('up');
    const cutOff = { outcome: 'cut-off', changes: { files: 1 } };
    expect(await json(box, 'turns', 'api')).toMatchObject([{ ...cutOff, checkpoint: 'exact' }]);
    expect(await json(box, 'turns', 'web')).toMatchObject([{ ...cutOff, checkpoint: 'inexact' }]);
  });

  it('say why they have no checkpoints', async () => {
    const box = await withAgent('enabled = false');
    await turn(box, 'api', 'WRITE b.txt');
    expect(await refusal(box, 'undo', 'api')).toContain('switched off');
    expect(existsSync(box.paths().checkpoints)).toBe(false);
    box.config('');
    await box.run('claude', '--name', 'out', '--cwd', box.home);
    await turn(box, 'out', 'WRITE b.txt');
    expect(await box.nsq('turns', 'out')).toMatch(/\[no checkpoint\][^]*is not in a git repository/);
    git(box, box.home, 'init', '--quiet');
    await turn(box, 'out', 'WRITE c.txt');
    expect(await refusal(box, 'diff', 'out', '--turn', 'last')).toContain('holds your home folder');
  });

  it('lose their checkpoints oldest first at the cap, and with their agent', async () => {
    const box = await withAgent('wait = 2\nmax_mb = 1');
    const kilobytes = () => Number(/size: (\d+)/.exec(git(box, box.paths().checkpoints, 'count-objects', '-v'))[1]);
    for (let round = 0; round < 4; round++) await turn(box, 'api', 'SH head -c 300000 /dev/urandom > noise');
    await expect.poll(kilobytes).toBeLessThan(1024);
    expect((await json(box, 'turns', 'api')).map(({ checkpoint }) => checkpoint)).toEqual([
      'none',
      'none',
      'exact',
      'exact',
    ]);
    expect(await refusal(box, 'undo', 'api', '--turn', '1')).toContain('max_mb');
    await box.nsq('undo', 'api');
    await turn(box, 'api', 'SH head -c 2000000 /dev/urandom > noise');
    expect(await box.nsq('turns', 'api')).toContain('over the cap');
    await box.nsq('rm', 'api');
    await expect.poll(kilobytes).toBeLessThan(10);
  });

  it('give what is new since the last review', async () => {
    const box = await withAgent();
    vi.stubEnv('HOME', box.home);
    onTestFinished(() => void vi.unstubAllEnvs());
    const since = () => call(box.paths(), 'changes', { agent: 'api', since: 'review', patch: true });
    await turn(box, 'api', 'WRITE one.txt');
    const { scope, checkpoint, files } = await since();
    expect([scope, files.length]).toEqual(['everything', 1]);
    await call(box.paths(), 'markReviewed', { agent: 'api', checkpoint });
    await turn(box, 'api', `SH mv a.txt b.txt; printf '\\0' > zero`);
    expect(await since()).toMatchObject({
      scope: 'since',
      patch: expect.stringContaining('rename to b.txt'),
      files: [
        { path: 'b.txt', oldPath: 'a.txt', kind: 'renamed', added: 0, removed: 0, binary: false },
        { path: 'zero', oldPath: null, kind: 'added', binary: true },
      ],
    });
  });

  it("are shown in git's pager", async () => {
    const box = await withAgent();
    await turn(box, 'api', 'WRITE b.txt');
    const paged = (env = {}) => box.open(['diff', 'api', '--turn', '1'], { env: { PAGER: 'sed s/^/plain:/', ...env } });
    await paged().until('plain:diff --git');
    git(box, box.project, 'config', 'core.pager', 'sed s/^/core:/');
    await paged().until('core:diff --git');
    git(box, box.project, 'config', 'pager.diff', 'sed s/^/diff:/');
    await paged().until('diff:diff --git');
    await paged({ GIT_PAGER: 'sed s/^/variable:/' }).until('variable:diff --git');
  });
});

describe('rivals', () => {
  it('work apart with no collision, are compared, and one is kept', async () => {
    const box = project();
    const started = await json(box, 'run', 'claude', 'WRITE a.txt', '--count', '3', '--name', 'cart');
    expect(started.map(({ name }) => name)).toEqual(['cart-1', 'cart-2', 'cart-3']);
    await box.run('claude', 'WRITE a.txt', '--name', 'other', '--worktree');
    await box.nsq('wait', 'cart-1,cart-2,cart-3,other');
    await box.until('cart-1', { collisions: [{ agent: 'other' }] });
    const rival = {
      contest: 'cart',
      outcome: 'finished',
      message: 'written',
      changes: { files: 1, added: 1, removed: 6 },
    };
    const compared = await json(box, 'compare', 'cart');
    expect(compared).toMatchObject([rival, rival, rival]);
    expect(compared[0].seconds).toBeGreaterThan(0);
    expect(compared.flatMap(({ collisions }) => collisions).filter(({ agent }) => agent !== 'other')).toEqual([]);
    expect(await box.nsq('compare', 'cart-2')).toMatch(/cart-3 +claude +finished +\d+s +1 file \+1 -6 +written/);
    expect(await box.nsq('completion', '--words', '--', 'compare', '')).toBe('cart');
    expect(await box.nsq('completion', '--words', '--', 'run', 'claude,co')).toBe('claude,codex\nclaude,copilot');

    box.write('a.txt', 'mine\n');
    await refusal(box, 'keep', 'cart-2');
    expect(await box.agents()).toHaveLength(4);
    box.write('a.txt', LINES);
    const [kept, givenUp] = [1, 2].map((index) => box.read(join(started[index].worktree, 'a.txt')));
    expect(await box.nsq('keep', 'cart-2')).toMatch(/Merged nsq\/cart-2[^]*trash: cart-1, cart-3/);
    expect(box.read('a.txt')).toBe(kept);
    expect(await box.agents()).toMatchObject([{ name: 'cart-2', contest: null }, { name: 'other' }]);
    await box.nsq('worktrees', '--restore', 'cart-3');
    expect(box.read(join(started[2].worktree, 'a.txt'))).toBe(givenUp);
    expect(await refusal(box, 'keep', 'other')).toContain('no rivals');
  });

  it('all stay when the one to keep has changed nothing', async () => {
    const box = project();
    await box.nsq('run', 'claude', '--count', '2', '--name', 'cart');
    await turn(box, 'cart-2', 'WRITE a.txt');
    expect(await refusal(box, 'keep', 'cart-1')).toContain('cart-1 has changed nothing');
    expect(await box.agents()).toHaveLength(2);
  });

  it('all start, or none does', async () => {
    const box = project();
    expect(await refusal(box, 'run', 'claude,codex', 'SAY hi')).toContain('codex');
    box.config(`[worktree]\nsetup = "mkdir '${box.root}/only-once'"\n`);
    await refusal(box, 'run', 'claude,claude', 'SAY hi');
    expect(await box.agents()).toEqual([]);
    expect(git(box, box.project, 'branch')).toBe('* main');
    for (const args of [
      ['claude,codx'],
      ['claude', '--count', '0'],
      ['claude,codex', '--model', 'x'],
      ['--count', '2', '--', 'ls'],
    ]) {
      expect(await box.try(['run', ...args]), args.join(' ')).toMatchObject({ code: 2 });
    }
  });
});
