import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { NSQ, type Sandbox, sandbox } from '../support/sandbox';
import { isRunning, standInSandbox } from '../support/stand-in';
import type { UserTerminal } from '../support/user-terminal';

/** A user's shell, in which `nsq` has been typed. It notes the terminal's settings before and after. */
async function shellWithNsq(box: Sandbox, args = ''): Promise<UserTerminal> {
  const terminal = box.terminal([
    '/bin/sh',
    '-c',
    `stty -g > before; nsq ${args}; echo "nsq gave $?"; stty -g > after; exec cat`,
  ]);
  await terminal.until('PANE');
  return terminal;
}

async function expectSane(box: Sandbox, terminal: UserTerminal): Promise<void> {
  await expect.poll(() => box.read('after')).toBe(box.read('before'));
  expect(terminal.xterm.buffer.active.type).toBe('normal');
  expect(terminal.xterm.modes).toMatchObject({
    bracketedPasteMode: false,
    mouseTrackingMode: 'none',
    sendFocusMode: false,
    showCursor: true,
  });
}

describe.each([
  ['that started the host', () => {}],
  ['on a running host', (box: Sandbox) => box.nsq('up')],
  [
    'that the host cannot open',
    async (box: Sandbox) => {
      await box.nsq('up');
      // By this name the terminal means nothing to another process, so the bytes are relayed.
      box.script('nsq', `exec node '${NSQ}' "$@" < /dev/tty`);
    },
  ],
])('a terminal %s', (_which, prepare) => {
  async function opened() {
    const box = sandbox();
    await prepare(box);
    const terminal = await shellWithNsq(box);
    terminal.type('echo mark-$((6 * 7))\r');
    await terminal.until('mark-42');
    return { box, terminal, pid: (await box.agent('shell')).pid };
  }

  it('gets its prompt back on detach, and nsq brings the same screen back at another size', async () => {
    const { box, terminal, pid } = await opened();
    terminal.command('q');
    await terminal.until('nsq gave 0');
    await expectSane(box, terminal);
    const again = box.open([], { cols: 80, rows: 24 });
    await again.until('mark-42');
    await box.nsq('detach');
    expect([await again.exited, await box.agents()]).toMatchObject([0, [{ pid }]]);
  });

  it('passes a new size on to the pane', async () => {
    const { box, terminal } = await opened();
    const [before] = JSON.parse(await box.nsq('layout', '--json'))[0].panes;
    terminal.resize(120, 46);
    terminal.type(`while [ "$(stty size)" = "${before.rows} ${before.cols}" ]; do sleep 0.05; done; stty size\r`);
    await terminal.until(`${before.rows + 10} ${before.cols}`);
  });

  it('may be closed, and the agents go on', async () => {
    const { box, terminal, pid } = await opened();
    await terminal.close();
    await expect.poll(() => box.nsq('detach')).toBe('Detached 0 terminals.');
    expect([isRunning(pid), box.read(box.paths().log)]).toEqual([true, '']);
  });

  it('is left sane when the host is killed, and the shell reopens where it was', async () => {
    const { box, terminal } = await opened();
    terminal.type('mkdir sub && cd sub\r');
    await expect.poll(() => box.read(box.paths().state)).toMatch('project/sub');
    await box.crash();
    await terminal.until(/has ended.*resumes[^]*nsq gave 1/);
    await expectSane(box, terminal);
    await box.open().until('PANE');
    await box.until('shell', { pid: expect.any(Number), cwd: join(box.project, 'sub') });
  });

  it('is freed from a host that hangs, and told the way out', async () => {
    const { box, terminal } = await opened();
    process.kill(box.host().pid, 'SIGSTOP');
    await terminal.until(/does not answer.*nsq down --force[^]*nsq gave 124/);
    await expectSane(box, terminal);
  });

  it('gets its prompt back when the last shell is left', async () => {
    const { box, terminal } = await opened();
    terminal.type('exit\r');
    await terminal.until('nsq gave 0');
    await expect.poll(() => box.host()).toBeNull();
    expect(await box.agents()).toEqual([]);
  });
});

describe('opening', () => {
  it('adds no shell to a workspace that has panes, and attach takes a prefix', async () => {
    const box = sandbox();
    for (const name of ['alpha', 'beta']) await box.run('--name', name, '--', 'cat');
    const terminal = box.open(['attach', 'be']);
    await terminal.until(/PANE +beta/);
    await box.run('--name', 'gamma', '--', 'cat');
    await terminal.until('gamma');
    terminal.type('typed\r');
    await box.untilPaneShows('beta', 'typed');
    expect((await box.agents()).map(({ name }) => name)).toEqual(['alpha', 'beta', 'gamma']);
  });

  it("another session from a pane does not make its host that pane's child", async () => {
    const box = sandbox();
    await box.run('--name', 'outer', '--', 'nsq', '-s', 'inner');
    await box.untilPaneShows('outer', 'PANE');
    const inner = box.host('inner');
    await box.nsq('rm', 'outer');
    expect(JSON.parse(await box.nsq('ls', '--json', '-s', 'inner'))).toMatchObject([{ status: 'idle' }]);
    expect(box.host('inner')).toEqual(inner);
  });

  it('on an agent from one of its own panes moves the focus there', async () => {
    const box = sandbox();
    const terminal = await shellWithNsq(box);
    terminal.type('nsq run --attach --name made -- cat\r');
    await terminal.until(/PANE +made/);
    await box.nsq('send', 'shell', 'nsq attach sh');
    await terminal.until(/PANE +shell/);
  });

  it('refuses a config with a mistake, and leaves the terminal sane', async () => {
    const box = sandbox();
    box.config('leeder = "C-a"');
    const terminal = box.terminal([
      '/bin/sh',
      '-c',
      'stty -g > before; nsq; echo "nsq gave $?"; stty -g > after; exec cat',
    ]);
    await terminal.until(/line 1: "leeder"[^]*nsq gave 1/);
    await expectSane(box, terminal);
  });

  it('in the foreground cannot detach: leaving asks, saves and stops, and the next launch resumes', async () => {
    const box = standInSandbox();
    const terminal = await shellWithNsq(box, '--foreground');
    await box.run('claude', 'SAY hello');
    await box.nsq('wait', 'claude');
    const { conversation, pid } = await box.agent('claude');
    expect((await box.try(['detach'])).stderr).toMatch(/cannot detach/);
    terminal.command('q');
    await terminal.until(/y yes/);
    terminal.type('y');
    await terminal.until('nsq gave 0');
    await expectSane(box, terminal);
    expect([box.host(), isRunning(pid)]).toEqual([null, false]);
    await box.open(['--foreground']).until(`resumed ${conversation}`);
  });
});

it('follows a change of the sidebar in the config at the next command, and of a key at the next attach', async () => {
  const box = sandbox();
  await box.run('--name', 'cat', '--', 'cat');
  const terminal = box.open();
  await terminal.until(/PANE {2}cat/);
  const paneCols = async () => JSON.parse(await box.nsq('layout', '--json'))[0].panes[0].cols;
  const before = await paneCols();

  box.config('leader = "C-b"\n[sidebar]\nwidth = 60');
  await expect.poll(paneCols).toBeLessThan(Math.min(before, 61));
  expect(terminal.lines().at(-1)).toContain('Ctrl+]');
  await box.open().until(/Ctrl\+B/);
});
