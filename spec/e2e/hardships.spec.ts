// What goes wrong around a host that lives for weeks.
import { execFileSync, spawn } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { needs } from '../support/needs';
import { git, makeRepository } from '../support/repository';
import { NSQ, preloading, type Sandbox, sandbox } from '../support/sandbox';
import { isRunning, standInSandbox, turn } from '../support/stand-in';

/** A command that is left running, as in a user's other terminal. */
function begin(box: Sandbox, ...args: string[]) {
  const child = spawn(process.execPath, [NSQ, ...args], { cwd: box.project, env: box.env });
  const command = {
    stderr: '',
    ended: new Promise((resolve) => child.on('close', resolve)),
    cancel: () => child.kill('SIGINT'),
  };
  child.stderr.on('data', (text) => (command.stderr += text));
  box.defer(() => child.kill() && command.ended);
  return command;
}

async function pidIn(box: Sandbox, file: string): Promise<number> {
  await expect.poll(() => box.read(join(box.home, file))).toMatch(/\n$/);
  return Number(box.read(join(box.home, file)));
}

it('lets a folder that stalls hold up nothing but its own panes', async () => {
  const box = standInSandbox();
  const mount = makeRepository(box, { 'a.txt': 'a' }, join(box.root, 'mount'));
  Object.assign(box.env, {
    STALLING: mount,
    ...preloading(join(import.meta.dirname, '../support/stalling-mount.cjs')),
  });
  makeRepository(box, { 'b.txt': 'b' });
  await box.run('claude', '--name', 'far', '--cwd', mount, '--env', `CLAUDE_CONFIG_DIR=${mount}/claude`);
  await box.run('claude', '--name', 'near');
  const { pid } = await box.until('far', { heard: true, branch: 'main' });
  execFileSync('mkfifo', [`${mount}.stalled`]);

  expect(await turn(box, 'far', 'WRITE a.txt')).toBe('written');
  const stalled = [
    'restart far',
    'diff far',
    'history far',
    ...[1, 2, 3, 4].map((n) => `run --cwd ${mount}/${n} -- cat`),
  ];
  const refusals = Promise.all(stalled.map((line) => box.try(line.split(' '))));
  await turn(box, 'near', 'WRITE b.txt');
  await box.until('near', { changes: { files: 1 } });
  for (const { code, stderr } of await refusals) expect([code, stderr]).toEqual([1, expect.stringMatching(mount)]);
  expect(await box.agent('far')).toMatchObject({ pid, branch: 'main' });
  await box.nsq('down');
  expect(isRunning(pid)).toBe(false);
});

describe('a set-up command', () => {
  function slowSetup() {
    const box = standInSandbox();
    makeRepository(box, { 'a.txt': 'a' });
    box.config(`[worktree]\nsetup = 'echo installing; sleep 600 & echo $! > "$HOME/pid"; wait'`);
    return box;
  }

  async function expectNothingLeft(box: Sandbox): Promise<void> {
    const pid = await pidIn(box, 'pid');
    await expect.poll(() => git(box, box.project, 'branch', '--list', 'nsq/*')).toBe('');
    expect([isRunning(pid), git(box, box.project, 'worktree', 'list').split('\n').length]).toEqual([false, 1]);
    expect((await box.agents()).filter(({ kind }) => kind !== 'shell')).toEqual([]);
  }

  it.each(['Ctrl+C', 'down'])('shows its output, and %s cancels it with nothing left', async (how) => {
    const box = slowSetup();
    const run = begin(box, 'run', 'claude', 'SAY hi', '--worktree');
    await expect.poll(() => run.stderr).toBe('installing\n');
    await pidIn(box, 'pid');
    if (how === 'down') await box.nsq('down');
    else run.cancel();
    expect(await run.ended).not.toBe(0);
    await expectNothingLeft(box);
  });

  it('shows its output in the dialog, where Esc cancels it', async () => {
    const box = slowSetup();
    const terminal = box.open();
    await terminal.until('PANE');
    terminal.command('c\t\t\t\t \r');
    await terminal.until('installing');
    await pidIn(box, 'pid');
    terminal.type('\x1b');
    await terminal.until('Cancelled');
    await expectNothingLeft(box);
  });
});

it('keeps a hook that hangs to its own repository, and never runs a merge that was cancelled', async () => {
  const box = sandbox();
  const [slow, other] = ['slow', 'other'].map((name) => makeRepository(box, { a: 'a' }, join(box.project, name)));
  for (const [name, home] of Object.entries({ first: slow, second: slow, third: other })) {
    const { worktree } = await box.run('--name', name, '--worktree', '--cwd', home, '--', 'cat');
    box.write(join(worktree, name), name);
  }
  git(box, slow, 'config', 'core.hooksPath', box.bin);
  git(box, slow, 'config', 'merge.ff', 'false');
  box.script('pre-merge-commit', 'echo $$ > "$HOME/hook"; exec sleep 600');
  const first = begin(box, 'merge', 'first');
  const hook = await pidIn(box, 'hook');
  const second = begin(box, 'merge', 'second');
  await expect.poll(() => second.stderr).toMatch(/Waiting for an earlier merge/);
  await box.nsq('merge', 'third');

  second.cancel();
  await second.ended;
  rmSync(join(box.bin, 'pre-merge-commit'));
  first.cancel();
  await expect.poll(() => isRunning(hook)).toBe(false);
  await box.nsq('merge', 'first');
  expect(readdirSync(slow).sort()).toEqual(['.git', 'a', 'first']);
});

it('ends what a notifier leaves behind', async () => {
  const box = sandbox();
  const leave = `const child = child_process.spawn("sleep", ["600"], { detached: true, stdio: "ignore" }); child.unref(); child.pid`;
  box.script('notifier', `sleep 600 & echo $! > "$HOME/child"; NO_COLOR=1 node -p '${leave}' > "$HOME/daemon"`);
  box.config('[notify]\ncommand = "notifier"');
  await box.run('--', 'true');
  const left = [await pidIn(box, 'child'), await pidIn(box, 'daemon')];
  await box.nsq('down');
  expect(left.map(isRunning)).toEqual([false, false]);
});

it('spares a tmux server that an agent was the first to need, and names it', async (context) => {
  const box = sandbox();
  const tmux = [needs('tmux', context), '-S', join(box.root, 'tmux.sock')];
  const inTmux = (...args: string[]) =>
    execFileSync(tmux[0], [...tmux.slice(1), ...args], { env: box.env, encoding: 'utf8' });
  const script = '"$@" new -d -s first "sleep 600"; (sleep 600 & echo $! > "$HOME/orphan"); exec cat';
  await box.run('--name', 'api', '--', 'sh', '-c', script, 'sh', ...tmux);
  const orphan = await pidIn(box, 'orphan');
  box.defer(() => inTmux('kill-server'));
  inTmux('new', '-d', '-s', 'users', 'sleep 600');
  expect(await box.nsq('stop', 'api')).toMatch(/^Stopped api\. Left running.*tmux/);
  await box.nsq('down');
  expect([isRunning(orphan), inTmux('ls', '-F', '#S')]).toEqual([false, 'first\nusers\n']);
});

it('keeps an agent of a kind that it does not know, and every field that it does not know', async () => {
  const box = sandbox();
  for (const name of ['later', 'known']) await box.run('--name', name, '--', 'cat');
  await box.nsq('down');
  const saved = () => JSON.parse(box.read(box.paths().state));
  const state = { ...saved(), usage: [1] };
  Object.assign(state.agents[0], { kind: 'acme', inTurn: true, queue: ['next'], mascot: 5 });
  state.agents[1].laterField = 4000;
  box.write(box.paths().state, JSON.stringify(state));

  expect(await box.nsq('up')).toMatch(/later: .*does not know the kind "acme"/);
  expect(await box.agents()).toMatchObject([
    { kind: 'acme', status: 'stopped', detail: expect.stringMatching(/acme/) },
    {},
  ]);
  expect(await box.try(['start', 'later'])).toMatchObject({ code: 1, stderr: expect.stringMatching(/acme/) });
  await box.nsq('start', 'known');
  await box.nsq('down');
  expect(saved()).toMatchObject({ usage: [1], agents: [state.agents[0], { laterField: 4000 }] });
});

describe('NSQ_HOME', () => {
  it('that is deleted is made again by its host', async () => {
    const box = sandbox();
    const { pid } = await box.run('--', 'cat');
    rmSync(box.env.NSQ_HOME, { recursive: true });
    await expect.poll(() => box.read(box.paths().state)).toMatch('"cat"');
    expect(await box.try(['ls', '--json'])).toMatchObject({
      stdout: expect.stringContaining(`"pid": ${pid}`),
      stderr: expect.stringMatching(/was deleted/),
    });
  });

  it('that a new host has made first is left to that one', async () => {
    const box = sandbox();
    const { pid } = await box.run('--name', 'old', '--', 'cat');
    const old = box.host();
    process.kill(old.pid, 'SIGSTOP');
    rmSync(box.env.NSQ_HOME, { recursive: true });
    const fresh = await box.run('--name', 'new', '--', 'cat');
    process.kill(old.pid, 'SIGCONT');
    await expect.poll(() => [old.pid, pid].map(isRunning)).toEqual([false, false]);
    expect(existsSync(box.paths().socket)).toBe(true);
    expect(await box.agents()).toMatchObject([{ name: 'new', pid: fresh.pid }]);
    expect(box.read(box.paths().state)).not.toMatch('"old"');
    expect(box.read(`${box.paths().state}.displaced-${old.pid}`)).toMatch('"old"');
  });

  it("that is a copy has no hold on the original's host or agents", async () => {
    const box = sandbox();
    const { pid } = await box.run('--', 'cat');
    const env = { NSQ_HOME: join(box.root, 'copy') };
    cpSync(box.env.NSQ_HOME, env.NSQ_HOME, { recursive: true, filter: (file) => !file.endsWith('.sock') });
    expect(await box.try(['down', '--force'], { env })).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/not running/),
    });
    for (const command of ['up', 'down']) expect((await box.try([command], { env })).code).toBe(0);
    expect(await box.agents()).toMatchObject([{ pid }]);
  });
});

it('goes on when its TMPDIR and its package have been removed', async () => {
  const box = standInSandbox();
  makeRepository(box, { 'a.txt': 'a\n' });
  const [installed, TMPDIR] = [join(box.root, 'installed'), join(box.root, 'tmp')];
  for (const folder of ['bin', 'dist']) cpSync(folder, join(installed, folder), { recursive: true });
  mkdirSync(TMPDIR);
  execFileSync(process.execPath, [join(installed, 'bin/nsq.js'), 'up'], { env: { ...box.env, TMPDIR } });
  for (const folder of [installed, TMPDIR]) rmSync(folder, { recursive: true });
  await box.run('claude', 'WRITE new.txt', '--worktree');
  await box.nsq('wait', 'claude');
  expect(await box.nsq('diff', 'claude')).toMatch('new.txt');
  await box.nsq('merge', 'claude');
});

it('refuses a pane when descriptors run short, and can still stop and remove agents', async () => {
  const box = sandbox();
  execFileSync('sh', ['-c', 'ulimit -n 56; nsq up'], { env: box.env });
  const ran = [];
  while (ran.length < 56 && ran.at(-1)?.code !== 1) ran.push(await box.try(['run', '--', 'cat']));
  expect(ran.at(-1).stderr).toMatch(/run out of file descriptors.*ulimit -n/);
  const pids = (await box.agents()).slice(0, 2).map(({ pid }) => pid);
  await box.nsq('stop', 'cat');
  await box.nsq('rm', 'cat-2');
  expect(pids.map(isRunning)).toEqual([false, false]);
  await box.run('--', 'cat');
});

it('leaves nothing running after down --force on a full disk', async () => {
  const box = sandbox();
  const { pid } = await box.run('--', 'sh', '-c', 'trap "" HUP; echo deaf; exec sleep 600');
  await box.untilPaneShows('sh', 'deaf');
  process.kill(box.host().pid, 'SIGSTOP');
  const full = `require('fs').writeFileSync = () => { throw Object.assign(new Error('full'), { code: 'ENOSPC' }); };`;
  expect(await box.try(['down', '--force'], { env: preloading(box.write('full.cjs', full)) })).toMatchObject({
    code: 0,
  });
  expect(isRunning(pid)).toBe(false);
});

it('keeps no shell prompt waiting on a host that hangs', async () => {
  const box = sandbox();
  await box.nsq('up');
  const host = box.host();
  process.kill(host.pid, 'SIGSTOP');
  box.defer(() => process.kill(host.pid, 'SIGCONT'));
  // It adds up the time that its timers ask for, which no load on the machine changes.
  const counter = `const real = setInterval; let ms = 0;
    globalThis.setInterval = (tick, each) => real(() => ((ms += each), tick()), each);
    process.on('exit', () => require('fs').writeFileSync('waited', String(ms)));`;
  expect(await box.try(['status'], { env: preloading(box.write('counter.cjs', counter)) })).toMatchObject({
    code: 124,
  });
  expect(Number(box.read('waited'))).toBeOneOf([100, 110]);
});
