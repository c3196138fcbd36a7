import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { commitAll, git, makeRepository } from '../support/repository';
import type { Sandbox } from '../support/sandbox';
import { isRunning, launches, standInSandbox } from '../support/stand-in';

const SERVER = `require('http').createServer((_, reply) => reply.end(process.cwd())).listen(process.env.NSQ_PORT, '127.0.0.1');
console.log('ready');`;
const WEB = '[services.web]\ncommand = "node server.js"\nworktrees = true\n';

async function trusted(toml: string, files: Record<string, string> = {}): Promise<Sandbox> {
  const box = standInSandbox();
  makeRepository(box, { 'nsq.toml': toml, 'server.js': SERVER, ...files });
  await box.nsq('trust');
  return box;
}

const inWorktree = (box: Sandbox, name: string) => box.run('--name', name, '--worktree', '--', 'true');
const names = async (box: Sandbox) => (await box.agents()).map(({ name }) => name);
const refused = (text: string | RegExp) => ({ code: 1, stderr: expect.stringMatching(text) });

describe('trust', () => {
  it('is needed by each command that uses the file, and again when it changes', async () => {
    const box = standInSandbox();
    makeRepository(box, { 'cart.txt': 'one\n' });
    const { worktree } = await inWorktree(box, 'api');
    box.write(join(worktree, 'new.txt'), 'work');
    const toml = `check = 'touch ~/ran'\n[worktree]\nsetup = 'touch ~/ran'\nteardown = 'touch ~/ran'\n[services.a]\ncommand = 'touch ~/ran'\n`;
    box.write('nsq.toml', toml);
    for (const line of ['apply', 'apply --dry-run', 'check api', 'merge api', 'run --worktree -- true'])
      expect(await box.try(line.split(' ')), line).toMatchObject(refused(/nsq\.toml is not trusted yet.*nsq trust/));
    expect(await box.nsq('rm', 'api', '--worktree', '--force')).toMatch(/not torn down: .*not trusted/);
    expect(existsSync(join(box.home, 'ran'))).toBe(false);

    expect(await box.nsq('trust')).toContain(toml);
    expect(await box.nsq('apply', '--dry-run')).toBe('Would start a (service: touch ~/ran).');
    box.write('nsq.toml', `${toml}# more\n`);
    expect(await box.try(['apply'])).toMatchObject(refused('has changed since it was trusted'));
    box.write('nsq.toml', `${toml}comand = 1\n`);
    expect(await box.try(['trust'])).toMatchObject(refused(/line 7: .*"command"/));
  });

  it('is needed to do without a file that a merge has deleted', async () => {
    const box = await trusted(`check = '! test -f bad'\n[worktree]\nteardown = 'true'`);
    rmSync(join((await inWorktree(box, 'a')).worktree, 'nsq.toml'));
    box.write(join((await inWorktree(box, 'b')).worktree, 'bad'), 'work');
    const gone = refused(/nsq\.toml has gone since it was trusted.*nsq trust/);
    const stdout = expect.stringContaining('nsq.toml has changed, and needs your trust');
    expect(await box.try(['merge', 'a,b'])).toMatchObject({ ...gone, stdout });
    expect(await box.try(['rm', 'a', '--worktree'])).toMatchObject(gone);
    expect(box.read('bad')).toBe('');

    expect(await box.nsq('trust')).toContain('now does without it');
    expect(await box.nsq('merge', 'b')).not.toContain('nsq.toml');
    expect(await box.try(['trust'])).toMatchObject(refused('has no nsq.toml'));
  });

  it('is never granted by an agent, and its edit in a worktree has no effect', async () => {
    const box = standInSandbox();
    makeRepository(box, { 'nsq.toml': 'check = "exit 3"\n' });
    box.config('[security]\nallow = ["answer", "keys", "shell", "command", "dangerous", "rm", "down"]');
    for (const hostIsUp of [false, true]) {
      if (hostIsUp) await box.nsq('up');
      for (const env of [{ NSQ_KIND: 'codex' }, { NSQ_KIND: 'shell', NSQ_GUEST: 'claude' }])
        expect(await box.try(['trust'], { env })).toMatchObject(refused('an agent may not trust'));
      expect(await box.try(['apply'])).toMatchObject(refused(/not trusted.*nsq trust/));
      expect(Boolean(box.host())).toBe(hostIsUp);
    }
    await box.nsq('trust');
    const { worktree } = await inWorktree(box, 'api');
    box.write(join(worktree, 'nsq.toml'), 'check = "true"\n');
    expect((await box.try(['trust'], { cwd: worktree })).stdout).toContain('exit 3');
    expect(await box.try(['check', 'api'], { cwd: worktree })).toMatchObject({ code: 1 });
    expect(await box.try(['merge', 'api'])).toMatchObject(refused(/failed \(3\)/));
    // As for a worktree of the first release.
    rmSync(join(box.env.NSQ_HOME, 'worktree-records'), { recursive: true });
    expect((await box.try(['check', 'api'])).stdout).toContain('failed (3)');
  });
});

it("a worktree follows the project's table in place of the user's, and .worktreeinclude", async () => {
  const box = await trusted(
    `[worktree]\ncopy = [".env"]\nsetup = 'echo $NSQ_PORT > ~/port'\nteardown = 'test -f ~/may-go && pwd > ~/torn-down'\n`,
    { '.gitignore': '.env\n*.local\nsecret\n', '.worktreeinclude': '\ufeff# ours\r\n*.local\r\n!b.local\r\n' },
  );
  box.config('[worktree]\ncopy = ["secret"]\nsetup = "exit 1"');
  for (const file of ['.env', 'deep/a.local', 'b.local', 'secret']) box.write(file, 'x');
  const { worktree, port } = await inWorktree(box, 'api');
  expect(git(box, worktree, 'ls-files', '--others')).toBe('.env\ndeep/a.local');
  expect(box.read(`${box.home}/port`)).toBe(`${port}\n`);
  expect(await box.nsq('path', 'api')).toBe(worktree);

  expect(await box.try(['rm', 'api', '--worktree'])).toMatchObject(refused(/teardown .* failed.*services stopped/));
  box.write(`${box.home}/may-go`, '');
  await box.nsq('rm', 'api', '--worktree');
  expect(box.read(`${box.home}/torn-down`)).toBe(`${worktree}\n`);
});

it('path, check and run --in take a worktree that is left over', async () => {
  const box = await trusted(`check = 'test -f work'`);
  const { worktree, port } = await inWorktree(box, 'api');
  await box.nsq('rm', 'api');
  expect(await box.try(['check', 'api'])).toMatchObject({ code: 1, stdout: 'The check of api failed (1).\n' });
  box.write(join(worktree, 'work'), '');
  expect(await box.nsq('check', 'api')).toBe('The check of api passed.');
  expect(await box.run('--in', 'api', '--', 'true')).toMatchObject({ cwd: worktree, port });
  await box.nsq('down');
  expect(await box.nsq('path', 'api')).toBe(worktree);
  expect(await box.try(['path', 'apx'])).toMatchObject(refused('no agent named'));
});

describe('apply', () => {
  it('starts what is missing, once, and prompts only an agent that it creates', async () => {
    const box = await trusted(`${WEB}[agents.reviewer]\ncli = "claude"\nprompt = "Review it"\nworktree = true\n`);
    const planned = JSON.parse(await box.nsq('apply', '--dry-run', '--json'));
    expect(planned.map(({ name }) => name)).toEqual(['reviewer', 'web', 'web-reviewer']);
    expect(box.host()).toBeFalsy();
    await box.nsq('up');
    await Promise.all([box.nsq('apply'), box.nsq('apply')]);
    expect((await names(box)).sort()).toEqual(['reviewer', 'web', 'web-reviewer']);
    await box.nsq('wait', 'reviewer');

    await box.nsq('set', 'web', '--name', 'site');
    await box.nsq('stop', 'reviewer');
    box.write('nsq.toml', box.read('nsq.toml').replace('server.js', 'server.js --new'));
    await box.nsq('trust');
    expect(await box.nsq('apply')).toMatch(/^Started reviewer again \(claude\)\.\nsite still runs its old command/);
    await box.until('reviewer', { heard: true, queued: 0, turn: { number: 1 } });
    expect(launches(box)).toHaveLength(2);
    expect(await names(box)).toHaveLength(3);
  });

  it('keeps two repositories with the same names apart, and goes on after a failure', async () => {
    const box = await trusted(WEB);
    const toml = `[services.broken]\ncommand = ["no-such-program"]\n${WEB}`;
    const cwd = makeRepository(box, { 'nsq.toml': toml, 'server.js': SERVER }, join(box.root, 'blog'));
    await box.try(['trust'], { cwd });
    await box.nsq('apply');
    for (const outcome of ['Started web-blog', 'web-blog is running already']) {
      const stdout = expect.stringContaining(outcome);
      expect(await box.try(['apply'], { cwd })).toMatchObject({ ...refused('broken could not start'), stdout });
    }
    expect(await names(box)).toEqual(['web', 'web-blog']);
  });
});

it('each checkout has its own ports, which last and differ between sessions', async () => {
  const box = await trusted('');
  const print = ['--', 'sh', '-c', 'echo port=$NSQ_PORT.'];
  const home = await box.run('--name', 'home', ...print);
  const api = await inWorktree(box, 'api');
  const beside = await box.run('--name', 'beside', '--in', 'api', ...print);
  const other = await box.run('-s', 'other', ...print);
  expect(beside).toMatchObject({ cwd: api.worktree, port: api.port });
  expect(new Set([home, api, other].map(({ port }) => Math.floor(port / 10))).size).toBe(3);
  await box.untilPaneShows('beside', `port=${api.port}.`);
  expect((await box.run('--cwd', box.home, ...print)).port).toBeNull();
  await box.nsq('down');
  expect((await box.run(...print)).port).toBe(home.port);

  // With the list gone the search starts at the same block, of which one port is now in use.
  const listen = `require('net').createServer().listen(${home.port + 7}, '127.0.0.1', () => console.log('ready'))`;
  await box.run('--name', 'squatter', '--', 'node', '-e', listen);
  await box.untilPaneShows('squatter', 'ready');
  rmSync(join(box.env.NSQ_HOME, 'ports'), { recursive: true });
  expect((await box.run(...print)).port).not.toBe(home.port);
});

it('a service shows its address, is news only when it dies, comes up again, and ends with its worktree', async () => {
  const box = await trusted(WEB, { '.gitignore': '__pycache__\n' });
  box.config(`silence = 0.05\n[notify]\ndesktop = false\ncommand = 'cat >> ~/told'`);
  const { worktree, port } = await box.run('claude', '--name', 'api', '--worktree');
  const running = { service: true, status: 'idle', url: `http://localhost:${port}`, unread: false, turn: null };
  const { pid } = await box.until('web-api', running);
  expect(await (await fetch(`http://127.0.0.1:${port}`)).text()).toBe(worktree);
  expect(await box.nsq('ls')).toMatch(new RegExp(`web-api +service +running .*localhost:${port}`));
  expect(box.read(`${box.home}/told`)).toBe('');

  process.kill(-pid, 'SIGKILL');
  await box.until('web-api', { status: 'exited', unread: true, url: null });
  await expect.poll(() => box.read(`${box.home}/told`)).toMatch(/^\{"type":"exited".*\n$/);
  await box.try(['up'], { env: { NSQ_KIND: 'claude' } });
  expect((await box.agent('web-api')).status).toBe('exited');
  await box.nsq('up');
  await box.until('web-api', running);

  await box.run('--service', '--name', 'watcher', '--in', 'api', '--', 'sleep', '600');
  await box.nsq('stop', 'watcher');
  await box.nsq('down');
  await box.nsq('up');
  const again = await box.until('web-api', running);
  expect((await box.agent('watcher')).status).toBe('stopped');
  box.write(join(worktree, 'app/__pycache__/app.pyc'), 'a cache is no loss');
  await box.nsq('rm', 'api', '--worktree');
  expect(await names(box)).toEqual([]);
  expect(isRunning(again.pid)).toBe(false);
});

describe('a check', () => {
  it('shows until the files change, and its failure goes to the agent', async () => {
    const box = await trusted(`check = 'touch left-behind; test -f src/fixed || { echo "cart is broken"; exit 4; }'`, {
      'src/cart.txt': 'one\n',
    });
    const [{ worktree }] = JSON.parse(await box.nsq('run', 'claude', '--count', '2', '--name', 'try', '--json'));
    expect(await box.try(['check', 'try-1'])).toMatchObject(refused('cart is broken'));
    expect((await box.agent('try-1')).check).toEqual({ state: 'failed', exitCode: 4, mergedWith: null });
    expect(await box.nsq('compare', 'try')).toMatch(/CHECK[^]*try-1 .* failed/);
    expect(await box.try(['keep', 'try-1'])).toMatchObject(refused('nothing was merged'));
    await box.try(['check', 'try-1', '--send']);
    await box.until('try-1', { turn: { prompt: expect.stringContaining('\ncart is broken\n'), outcome: 'finished' } });

    box.write(join(worktree, 'src/fixed'), '');
    await box.until('try-1', { check: null });
    await box.nsq('check', 'try-1');
    await box.nsq('down');
    // Nothing sees a change while the host is down.
    expect((await box.agent('try-1')).check).toBeNull();
    await box.nsq('up');
    expect(await box.nsq('compare', 'try')).toMatch(/try-1 .* passed/);
    box.write(join(worktree, 'src/cart.txt'), 'two\n');
    await box.until('try-1', { check: null });
  });

  it('is run on the merged result, away from the checkout, and each merge on top of the one before', async () => {
    const check = 'pwd >> ~/checked; test -f ready && test -f .env && ! { test -f a && test -f b; }';
    const box = await trusted(`check = '${check}'\n[worktree]\ncopy = [".env"]\nsetup = "touch ready"\n`, {
      '.gitignore': 'ready\n.env\n',
    });
    box.write('.env', '');
    for (const name of ['a', 'b']) box.write(join((await inWorktree(box, name)).worktree, name), name);
    const merges = await Promise.all(['a', 'b'].map((name) => box.try(['merge', name])));
    expect(merges.map(({ code }) => code).sort()).toEqual([0, 1]);
    const loser = merges[0].code === 0 ? 'b' : 'a';
    expect(existsSync(join(box.project, loser))).toBe(false);
    expect((await box.agent(loser)).check).toMatchObject({ state: 'failed', mergedWith: 'main' });
    expect(box.read(`${box.home}/checked`)).toMatch(/^(.*\/checks\/project-check-\w+\n){2}$/);
    expect(readdirSync(join(box.env.NSQ_HOME, 'checks'))).toEqual([]);
    expect(git(box, box.project, 'worktree', 'list').split('\n')).toHaveLength(3);
    await box.nsq('merge', 'a,b', '--no-check');
    expect(box.read(loser)).toBe(loser);
  });

  it('lets only what it has seen land, and holds up no other git work', async () => {
    const pause = 'echo >> ~/runs; until rm ~/go 2>/dev/null; do sleep 0.05; done';
    const box = await trusted(`check = '${pause}; ! test -f poison'`);
    const { worktree } = await inWorktree(box, 'api');
    box.write(join(worktree, 'work'), 'one');
    const during = async (run: number, act: () => unknown) => {
      await expect.poll(() => box.read(`${box.home}/runs`).length).toBe(run);
      await act();
      box.write(`${box.home}/go`, '');
    };

    let merging = box.try(['merge', 'api']);
    await during(1, () => box.write(join(worktree, 'work'), 'two'));
    expect(await merging).toMatchObject(refused('has changed'));

    merging = box.try(['merge', 'api']);
    await during(2, () => {
      box.write('poison', '');
      commitAll(box, box.project, 'Poison');
    });
    await during(3, () => inWorktree(box, 'other'));
    expect(await merging).toMatchObject(refused('nothing was merged'));
    expect(box.read('work')).toBe('');
  });

  it('fails when the work breaks the set-up, and says when there is no set-up', async () => {
    const box = await trusted(`check = 'true'\n[worktree]\nsetup = '! grep stale lock'`, { lock: 'fresh' });
    const { worktree } = await box.run('claude', '--name', 'api', '--worktree');
    box.write(join(worktree, 'lock'), 'stale');
    expect(await box.try(['merge', 'api'])).toMatchObject(refused(/set-up .* failed \(1\) on api merged.*--no-check/));
    await box.try(['check', 'api', '--send']);
    await box.until('api', { turn: { prompt: expect.stringContaining('\nstale\n'), outcome: 'finished' } });

    box.write('nsq.toml', `check = 'test -d node_modules'`);
    await box.nsq('trust');
    expect(await box.try(['merge', 'api'])).toMatchObject(refused('nothing is installed unless `setup`'));
  });

  it('that a crash has cut off is torn down before the next', async () => {
    const box = await trusted(
      `check = 'test -f ~/quick || { echo check >> ~/log; sleep 600; }'\n[worktree]\nteardown = 'echo down >> ~/log'`,
    );
    box.write(join((await inWorktree(box, 'api')).worktree, 'work'), 'one');
    const merging = box.try(['merge', 'api']);
    await expect.poll(() => box.read(`${box.home}/log`)).toBe('check\n');
    await box.crash();
    await merging;
    box.write(`${box.home}/quick`, '');
    await box.nsq('up');
    await box.nsq('merge', 'api');
    expect(box.read(`${box.home}/log`)).toBe('check\ndown\ndown\n');
  });

  it('that is cancelled lands nothing, and leaves nothing behind', async () => {
    const box = await trusted(
      `check = 'sleep 600 & echo $! > ~/pid; wait'\n[worktree]\nteardown = 'touch ~/torn-down'`,
    );
    box.write(join((await inWorktree(box, 'api')).worktree, 'work'), 'one');
    const terminal = box.open(['merge', 'api']);
    await expect.poll(() => box.read(`${box.home}/pid`)).toMatch(/\n/);
    await box.until('api', { check: { state: 'running' } });
    terminal.type('\x03');
    await box.until('api', { check: null });
    expect(isRunning(Number(box.read(`${box.home}/pid`)))).toBe(false);
    expect(existsSync(join(box.home, 'torn-down'))).toBe(true);
    expect(readdirSync(join(box.env.NSQ_HOME, 'checks'))).toEqual([]);
    expect(box.read('work')).toBe('');
  });
});

describe('the workspace', () => {
  it('offers the file when it opens empty, and starts it once it is trusted', async () => {
    const box = standInSandbox();
    makeRepository(box, { 'nsq.toml': WEB, 'server.js': SERVER });
    const terminal = box.open();
    await terminal.until('Start this project?');
    terminal.type('yyy');
    await terminal.until('command = "node server.js"');
    expect(await box.try(['apply'])).toMatchObject(refused('not trusted'));
    // Keys count again after a pause.
    const yesUntil = (text: string) =>
      expect.poll(() => terminal.screen().includes(text) || terminal.type('y'), { interval: 700 }).toBe(true);
    await yesUntil('+ web');
    await yesUntil('Started web.');
    await terminal.until(`:${(await box.agent('web')).port}`);
  });

  it('refuses a merge whose check fails, sends the failure with one key, and can skip the check', async () => {
    const box = await trusted(`check = 'echo "cart is broken"; false'`);
    const { worktree } = await box.run('claude', '--name', 'api', '--worktree');
    box.write(join(worktree, 'work'), 'one');
    const terminal = box.open();
    await terminal.until('api');
    terminal.command('G');
    await terminal.until('Skip the check');
    terminal.type('y');
    await terminal.until('nothing was');
    terminal.type('n');
    await terminal.until('merge check failed');
    terminal.command('!');
    await box.until('api', { turn: { prompt: expect.stringContaining('cart is broken'), outcome: 'finished' } });
    terminal.command('V');
    await terminal.until(/Check of api[^]*merged with main/);
    terminal.type('q');
    await terminal.untilGone('Check of api');
    expect(box.read('work')).toBe('');
    terminal.command('G');
    await terminal.until('Skip the check');
    terminal.type('cy');
    await expect.poll(() => box.read('work')).toBe('one');
  });
});
