import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { needs } from '../support/needs';
import { makeRepository } from '../support/repository';
import { type Sandbox, sandbox } from '../support/sandbox';
import { launches, standInSandbox } from '../support/stand-in';

const tabs = async (box: Sandbox) => JSON.parse(await box.nsq('layout', '--json'));

it('agents keep their numbers and titles, and join a tab of their own repository', async () => {
  const box = standInSandbox();
  const [shop, blog] = ['shop', 'blog'].map((name) => makeRepository(box, { 'a.txt': '' }, join(box.home, name)));
  await box.run('claude', 'SAY the first task', '--name', 'a', '--cwd', shop);
  await box.run('--name', 'b', '--cwd', blog, '--', 'sh', '-c', 'exec cat');
  await box.run('--name', 'c', '--cwd', shop, '--worktree', '--', 'cat', '-n');
  const labels = async () => (await tabs(box)).map(({ label, panes }) => `${label} ${panes.length}`);
  await expect.poll(labels).toEqual(['shop 2', 'blog 1']);
  await box.nsq('layout', 'select', 'blog');
  expect((await tabs(box)).map(({ active }) => active)).toEqual([false, true]);
  await box.nsq('rm', 'b', '--force');
  await box.nsq('down');
  await box.run('--name', 'd', '--', 'cat');
  expect((await box.agents()).map(({ number, title }) => [number, title])).toEqual([
    [1, 'SAY the first task'],
    [3, 'cat -n'],
    [2, 'cat'],
  ]);
});

it('what waits in another session is counted, and advice names that session', async () => {
  const box = standInSandbox();
  const terminal = box.open();
  await terminal.until('PANE');
  await box.nsq('-s', 'ci', 'run', 'claude', 'RUN true');
  await terminal.until('1 needs you in ci');
  await expect.poll(async () => (await box.try(['status', '--all'])).stdout).toBe('1 needs you\n');
  expect((await box.try(['-s', 'ci', 'stop', 'nobody'])).stderr).toContain('`nsq -s ci ls`');
  expect(await box.nsq('-s', 'ci', 'down')).toContain('`nsq -s ci` or `nsq -s ci up`');
  await terminal.untilGone('in ci');
});

it('a command of the config runs in the selected agent’s folder, in a pop-up or a split', async () => {
  const box = sandbox();
  box.write('sub/file', '');
  box.config(`[keys]\ndetach = "d"
[commands.look]\nrun = 'echo "$NSQ_SELECTED in \${PWD##*/}"; read line'\nkey = "o"
[commands.test]\nrun = 'echo "code for \${PWD##*/}?"; read code; exit $code'\ndirect_key = "Alt+t"\nopen = "down"`);
  await box.run('--name', 'api', '--cwd', 'sub', '--', 'cat');
  const terminal = box.open();
  await terminal.until('"dangerous" has no key');
  terminal.command('o');
  await terminal.until('api in sub');
  terminal.type('\r');
  await terminal.until(/PANE +api/);
  terminal.type('\x1bt');
  await terminal.until('code for sub?');
  terminal.type('3\r');
  await terminal.until('exited 3');
  terminal.type('\x1bt');
  await terminal.until(/PANE +test-2/);
  terminal.type('0\r');
  await expect.poll(async () => (await box.agents()).map(({ name }) => name)).toEqual(['api', 'test']);
  const findings = JSON.parse((await box.try(['doctor', '--json'])).stdout);
  expect(findings.find(({ subject }) => subject === 'Config')).toMatchObject({ verdict: 'note' });
});

describe('the SSH agent of a pane', () => {
  async function login(box: Sandbox, name: string) {
    const path = join(box.root, name);
    const server = createServer((socket) => socket.on('error', () => {}).end(name)).listen(path);
    box.defer(() => server.close());
    await once(server, 'listening');
    return { env: { SSH_AUTH_SOCK: path }, logOut: () => server.close() };
  }

  it('is that of a login that is alive, though the pane started with none', async () => {
    const box = sandbox();
    await box.run('--', 'sh', '-c', 'echo "$SSH_AUTH_SOCK" > link; exec cat');
    const reached = () => connect(box.read('link').trim()).toArray().then(String, String);
    const [desk, remote] = [await login(box, 'desk'), await login(box, 'remote')];
    box.open([], { env: desk.env });
    await expect.poll(reached).toBe('desk');
    const visit = box.open([], { env: remote.env });
    await expect.poll(reached).toBe('remote');
    await visit.until('PANE');
    visit.command('q');
    await expect.poll(reached).toBe('desk');
    await box.try(['run', '--', 'cat'], { env: remote.env });
    expect(await reached()).toBe('remote');
    remote.logOut();
    await expect.poll(reached).toBe('desk');
  });
});

it.for(['its key', 'a command'])('a terminal whose line has stalled is sane after a detach by %s', async (how) => {
  const box = sandbox();
  await box.run('--', 'sh', '-c', 'read go; while :; do head -c 3000 /dev/urandom | od -x; echo >> rounds; done');
  const terminal = box.terminal(['/bin/sh', '-c', 'nsq; echo "nsq gave $?"; exec cat'], { cols: 200, rows: 60 });
  await terminal.until('PANE');
  terminal.pty.pause();
  terminal.type('\r');
  // By now the line's buffers are full.
  await expect.poll(() => box.read('rounds').length).toBeGreaterThan(400);
  if (how === 'its key') terminal.command('q');
  await box.nsq('detach');
  terminal.pty.resume();
  await terminal.until('nsq gave 0');
  expect([terminal.xterm.buffer.active.type, terminal.xterm.modes.mouseTrackingMode]).toEqual(['normal', 'none']);
});

it('an agent that is killed in a shell takes its modes with it', async (context) => {
  const box = standInSandbox({ SHELL: needs('bash', context) });
  box.write(join(box.home, '.bashrc'), 'PS1="ready> "');
  const standIn = box.script('stand-in', box.read(join(box.bin, 'claude')));
  const modes = String.raw`\033[?1049h\033[?1003h\033[?1006h\033[>1u\033[>4;2m`;
  box.script('claude', `case "$*" in *plugin-dir*) printf '${modes}';; esac; exec '${standIn}' "$@"`);
  const terminal = box.open();
  await terminal.until('ready>');
  terminal.type('claude\r');
  await box.until('shell', { cli: 'claude', heard: true });
  await expect.poll(() => terminal.xterm.modes.mouseTrackingMode).toBe('any');
  process.kill(launches(box).at(-1).pid, 'SIGKILL');
  await expect.poll(() => terminal.xterm.modes.mouseTrackingMode).toBe('drag');
  await terminal.until(/ready> claude[^]*ready>/);
  terminal.type('ouch made\x01t\r');
  await expect.poll(() => existsSync(join(box.project, 'made'))).toBe(true);
});
