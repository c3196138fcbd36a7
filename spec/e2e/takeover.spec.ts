import { execSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, it, vi } from 'vitest';
import { signalProcesses, untilEnded } from '../../lib/system/process-tree';
import { callHost } from '../support/direct';
import { otherBuild } from '../support/other-build';
import { hostsAndKeepers, isRunning, parentOf } from '../support/processes';
import { NSQ, preloading, type Sandbox, sandbox } from '../support/sandbox';
import { filesUnder, launches, standInSandbox, turn } from '../support/stand-in';

const builds = mkdtempSync('/tmp/nsq-builds-');
afterAll(() => rmSync(builds, { recursive: true, force: true }));
let newer: string | undefined;
const newerBuild = () =>
  (newer ??= otherBuild(join(builds, 'newer'), [
    ['lib/session/calls/host.ts', 'is up, with', 'is up and newer, with'],
  ]));

async function reload(box: Sandbox) {
  expect(await box.try(['reload'], { build: newerBuild() })).toMatchObject({ code: 0, stderr: '' });
}

const CHANGES: [string, (box: Sandbox) => Promise<void>][] = [
  ['a crash', (box) => box.killHost()],
  ['a reload', reload],
];
const COUNT = 'i=0; while [ ! -e enough ]; do i=$((i+1)); echo $i; sleep 0.01; done; echo last $i; exit 7';
const DEAF = 'trap "touch asked" HUP TERM; echo deaf; while :; do sleep 0.02; done';
const HOST = [process.execPath, join(NSQ, '../../dist/start-host.js')];
/** The lock names it a moment after it has started. */
const keeperOf = (box: Sandbox) => vi.waitUntil(() => box.keeper(), 30_000);
const identities = async (box: Sandbox) => (await box.agents()).map(({ id, pid }) => ({ id, pid }));

/** Lets `meanwhile` happen while no host runs. */
async function inTheGap(box: Sandbox, meanwhile: () => Promise<unknown>) {
  const keeper = await keeperOf(box);
  await signalProcesses([keeper], 'SIGSTOP');
  await box.killHost();
  await meanwhile().finally(() => signalProcesses([keeper], 'SIGCONT'));
}

describe.each(CHANGES)('after %s', (_name, change) => {
  it('a command has the same process, every line and its exit code, and a running wait gets that', async () => {
    const box = sandbox();
    await box.run('--name', 'count', '--', 'sh', '-c', COUNT);
    await box.run('--name', 'over', '--', 'sh', '-c', 'echo gone; exit 3');
    await box.until('over', { status: 'exited' });
    const waiting = box.try(['wait', 'count']);
    const events = await box.events();
    const [before, host] = [await identities(box), box.host()];
    await change(box);
    expect(await identities(box)).toEqual(before);
    expect(box.host()).not.toEqual(host);
    box.write('enough', '');
    expect(await waiting).toMatchObject({ code: 1, stdout: 'exited\n' });
    expect(await box.agents()).toMatchObject([{ exitCode: 7 }, { status: 'exited', exitCode: 3 }]);
    const lines = (await box.nsq('peek', 'count', '-n', '10000')).split('\n');
    expect(lines).toEqual([...lines.slice(1).map((_line, index) => String(index + 1)), `last ${lines.length - 1}`]);
    expect(await box.nsq('peek', 'over')).toBe('gone');
    await expect.poll(() => events.statuses('count').at(-1)).toBe('exited');
  });

  it('a service that prints has no turns, and its end is news', async () => {
    const box = sandbox();
    const { pid } = await box.run('--service', '--name', 'web', '--', 'sh', '-c', 'echo up; read line; exit 7');
    await box.untilPaneShows('web', /up/);
    await change(box);
    await box.nsq('keys', 'web', 'x');
    await box.untilPaneShows('web', /x/);
    expect(await box.agent('web')).toMatchObject({ pid, status: 'idle', turn: null, unread: false });
    await box.nsq('keys', 'web', 'Enter');
    await box.until('web', { status: 'exited', exitCode: 7, unread: true });
  });

  it('an open request is answered, and the queue and the turn go on', async () => {
    const box = standInSandbox();
    await box.run('claude', 'RUN echo granted > proof');
    const { requests, pid } = await box.until('claude', { status: 'needs-you' });
    await box.nsq('send', 'claude', '--when-done', 'SAY queued');
    await change(box);
    expect(await box.agent('claude')).toMatchObject({
      status: 'needs-you',
      requests,
      pid,
      queued: 1,
      queueHeld: false,
    });
    await box.nsq('answer', 'claude', 'yes');
    await box.nsq('wait', 'claude');
    expect([box.read('proof'), await box.nsq('last', 'claude')]).toEqual(['granted\n', 'queued']);
    expect(JSON.parse(await box.nsq('turns', 'claude', '--json'))).toMatchObject([
      { outcome: 'finished' },
      { outcome: 'finished' },
    ]);
  });

  it("a shell's guest keeps its turn and its deadline, and the shell ends as usual", async () => {
    const box = standInSandbox();
    await box.shell('shell');
    await box.nsq('send', 'shell', 'claude');
    await box.until('shell', { cli: 'claude', heard: true });
    await box.nsq('send', 'shell', 'HOLD go');
    await box.nsq('set', 'shell', '--dangerous', 'on', '--for', '1h');
    const { dangerousUntil } = await box.until('shell', { status: 'working' });
    await change(box);
    expect(await box.agent('shell')).toMatchObject({ status: 'working', cli: 'claude', dangerousUntil });
    box.write('go', '');
    await box.nsq('wait', 'shell');
    expect(await turn(box, 'shell', 'RUN echo unasked')).toMatch('unasked');
    process.kill(launches(box)[0].pid, 'SIGKILL');
    await box.until('shell', { cli: null });
    expect(launches(box)).toHaveLength(1);
  });

  it('the terminal comes back, says so, and a full-screen program has its screen and its modes', async () => {
    const box = sandbox();
    const program = String.raw`printf 'behind\033[?1049h\033[?2004h\033[3;3Hin front'; stty raw -echo; head -c 13 > pasted; printf '\033[?1049l'; exec cat`;
    box.script('full', program);
    await box.run('--', 'full');
    const terminal = box.open(['attach', 'full']);
    await terminal.until('in front');
    await change(box);
    await terminal.until(change === reload ? 'Reloaded' : 'nsq crashed at');
    await terminal.until('in front');
    terminal.type('\x1b[200~x\x1b[201~');
    await terminal.until('behind');
    expect(box.read('pasted')).toBe('\x1b[200~x\x1b[201~');
  });

  it('each terminal is back in its own tab, and its keys go where they went', async () => {
    const box = sandbox();
    // It starts the host, and so is served in another way than the second.
    const first = box.open();
    await first.until('PANE');
    for (const name of ['one', 'two']) await box.run('--name', name, '--tab', name, '--', 'cat');
    await callHost(box, 'focus', { agent: 'one' });
    await first.until(/PANE +one/);
    const second = box.open(['attach', 'two']);
    await second.until(/PANE +two/);
    await change(box);
    for (const terminal of [first, second]) await terminal.until(change === reload ? 'Reloaded' : 'nsq crashed at');
    first.type('first');
    second.type('second');
    await expect
      .poll(() => Promise.all(['one', 'two'].map((name) => box.nsq('peek', name))))
      .toEqual(['first', 'second']);
  });

  it.each([
    ['a dialog', 's', 'PROMPT'],
    ['copy mode', '[', 'COPY'],
  ])('keys that were meant for %s reach no pane', async (_what, key, shown) => {
    const box = sandbox();
    await box.run('--', 'cat');
    const terminal = box.open(['attach', 'cat']);
    await terminal.until('PANE');
    terminal.type(`\x1d${key}`);
    await terminal.until(shown);
    await change(box);
    await terminal.until('A new host has taken over');
    terminal.type('stray\r\r\x03');
    await terminal.until('PANE');
    terminal.type('meant');
    await expect.poll(() => box.nsq('peek', 'cat')).toBe('meant');
  });

  it('an agent restarts with the environment that it had, which is in no file', async () => {
    const box = standInSandbox();
    await box.nsq('up');
    await box.try(['run', 'claude'], { env: { ANTHROPIC_API_KEY: 'only-in-memory' } });
    await change(box);
    await box.nsq('restart', 'claude', '--keep-env');
    await expect
      .poll(() => launches(box).map(({ env }) => env.ANTHROPIC_API_KEY))
      .toEqual(['only-in-memory', 'only-in-memory']);
    expect(filesUnder(box.env.NSQ_HOME).filter(({ text }) => text.includes('only-in-memory'))).toEqual([]);
  });

  it.each(['down', 'down --force'])('%s leaves no process', async (command) => {
    const args = command.split(' ');
    const box = sandbox();
    const { pid } = await box.run('--', 'sleep', '600');
    const waiter = parentOf(pid);
    await change(box);
    await box.agents();
    if (args.includes('--force')) process.kill(box.host().pid, 'SIGSTOP');
    await box.nsq(...args);
    expect([isRunning(pid), isRunning(waiter), hostsAndKeepers(box.env.NSQ_HOME)]).toEqual([false, false, []]);
  });
});

describe('a crash', () => {
  it('loses neither a turn nor a command that ends while there is no host', async () => {
    const box = standInSandbox();
    const { pid } = await box.run('--name', 'count', '--', 'sh', '-c', COUNT);
    await box.run('claude', 'HOLD enough');
    const { conversation } = await box.until('claude', {
      status: 'working',
      queued: 0,
      conversation: expect.any(String),
    });
    await inTheGap(box, async () => {
      box.write('enough', '');
      await expect.poll(() => isRunning(pid)).toBe(false);
      await expect
        .poll(() => box.read(join(box.home, `.claude/projects/all/${conversation}.jsonl`)))
        .toMatch('turn_duration');
    });
    await box.nsq('wait', 'claude');
    expect(await box.agents()).toMatchObject([
      { exitCode: 7 },
      { status: 'finished', turn: { number: 1, outcome: 'finished' } },
    ]);
  });

  it('leaves a session that is up, and that nobody is told to end', async () => {
    const box = sandbox();
    await box.run('--', 'cat');
    let listing: Promise<string>;
    await inTheGap(box, async () => {
      listing = box.nsq('sessions', '--json');
      expect(await box.try(['status'])).toMatchObject({ code: 124, stderr: expect.not.stringContaining('down') });
    });
    expect(JSON.parse(await listing)).toMatchObject([{ running: true, pid: box.host().pid }]);
  });

  it('for the third time in a minute is the last, and the next nsq resumes', async () => {
    const box = standInSandbox();
    await box.run('claude', 'SAY hi');
    await box.nsq('wait', 'claude');
    const { pid, conversation } = await box.agent('claude');
    for (let crashes = 0; crashes < 3; crashes++) {
      expect(await box.agent('claude')).toMatchObject({ pid });
      await box.killHost();
    }
    await expect.poll(() => [isRunning(pid), hostsAndKeepers(box.env.NSQ_HOME)]).toEqual([false, []]);
    await box.nsq('up');
    await box.until('claude', { heard: true, conversation, status: 'idle' });
  });

  it('ends the set-up of an agent that had not been added, and tells its caller', async () => {
    const box = sandbox();
    await box.run(
      '--name',
      'git',
      '--',
      'sh',
      '-c',
      'git init -q && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m a',
    );
    await box.nsq('wait', 'git');
    box.config(`[worktree]\nsetup = "echo $$ > ${box.root}/setup; exec sleep 600"`);
    const running = box.try(['run', '--worktree', '--', 'cat']);
    await expect.poll(() => box.read(join(box.root, 'setup'))).toMatch('\n');
    await box.killHost();
    expect(await running).toMatchObject({ code: 1, stderr: expect.stringMatching(/another takes over/) });
    await expect.poll(() => isRunning(Number(box.read(join(box.root, 'setup'))))).toBe(false);
  });

  it.each([
    ['an error that nothing catches', `throw new Error('a fault')`, /Error: a fault[^]*kept running/],
    ['running out of memory', 'for (const all = []; ; ) all.push(new Array(1e6).fill(1))', /kept running/],
  ])('by %s is survived', async (_name, fault, logged) => {
    const box = sandbox();
    box.write('fault.cjs', `process.on('SIGURG', () => { ${fault} });`);
    const NODE_OPTIONS = `--max-old-space-size=128 ${preloading(join(box.project, 'fault.cjs')).NODE_OPTIONS}`;
    await box.try(['up'], { env: { NODE_OPTIONS } });
    const { pid } = await box.run('--', 'cat');
    const host = box.host();
    process.kill(host.pid, 'SIGURG');
    await untilEnded([host], 30_000);
    expect(await box.agents()).toMatchObject([{ pid }]);
    expect(box.read(box.paths().log)).toMatch(logged);
  });

  it('is survived after an upgrade has deleted the installation, by the nsq on PATH', async () => {
    const box = sandbox();
    const old = join(box.root, 'old');
    for (const name of ['bin', 'dist']) cpSync(join(NSQ, '../..', name), join(old, name), { recursive: true });
    await box.try(['up'], { build: join(old, 'bin/nsq.js') });
    const { pid } = await box.run('--', 'cat');
    rmSync(old, { recursive: true });
    for (let crashes = 0; crashes < 2; crashes++) {
      await box.killHost();
      expect(await box.agents()).toMatchObject([{ pid }]);
    }
  });

  it('in the middle of a stop does not blame itself for that agent', async () => {
    const box = sandbox();
    await box.run('--name', 'deaf', '--', 'sh', '-c', DEAF);
    await box.untilPaneShows('deaf', 'deaf');
    const stopping = box.try(['stop', 'deaf']);
    await expect.poll(() => existsSync(join(box.project, 'asked'))).toBe(true);
    await box.killHost();
    await stopping;
    await box.until('deaf', { status: 'stopped' });
    expect(box.read(box.paths().log)).toMatch('The agents kept running');
  });

  it('in the middle of down still leaves no process', async () => {
    const box = sandbox();
    const { pid } = await box.run('--name', 'deaf', '--', 'sh', '-c', DEAF);
    await box.untilPaneShows('deaf', 'deaf');
    const down = box.try(['down']);
    await expect.poll(() => existsSync(join(box.project, 'asked'))).toBe(true);
    await box.killHost();
    expect(await down).toMatchObject({ code: 0, stdout: expect.stringMatching(/is down/) });
    expect([isRunning(pid), hostsAndKeepers(box.env.NSQ_HOME)]).toEqual([false, []]);
  });

  it('is survived after the keeper itself has been killed', async () => {
    const box = sandbox();
    const { pid } = await box.run('--', 'cat');
    const keeper = await keeperOf(box);
    await signalProcesses([keeper], 'SIGKILL');
    await untilEnded([keeper], 30_000);
    await expect.poll(() => box.keeper()).not.toBeNull();
    await box.killHost();
    expect(await box.agents()).toMatchObject([{ pid }]);
  });
});

describe('reload', () => {
  it('is advised by a newer nsq, can be typed in a pane, and leaves the newer one in charge', async () => {
    const box = sandbox();
    await box.shell('shell');
    expect((await box.try(['ls'], { build: newerBuild() })).stderr).toMatch(/running host is version .*nsq reload/);
    await box.nsq('send', 'shell', `node ${newerBuild()} reload; echo "code $?"`);
    await box.untilPaneShows('shell', /runs on nsq 99\.0\.0[^]*code 0/);
    expect(await box.try(['up'], { build: newerBuild() })).toMatchObject({
      stdout: expect.stringMatching(/and newer/),
      stderr: '',
    });
  });

  it('says what it waits for', async () => {
    const box = sandbox();
    const git = 'git init -q && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m a';
    execSync(git, { cwd: box.project, env: box.env });
    box.config(`[worktree]\nsetup = "touch ${box.root}/began; until [ -e ${box.root}/go ]; do sleep 0.02; done"`);
    const running = box.try(['run', '--worktree', '--', 'cat']);
    await expect.poll(() => existsSync(join(box.root, 'began'))).toBe(true);
    const terminal = box.open(['reload']);
    await terminal.until('Waiting for the host to finish "run".');
    box.write(join(box.root, 'go'), '');
    await terminal.until('now runs on');
    expect(await running).toMatchObject({ code: 0 });
  });

  it('asked for several times at once leaves one host, whose record of a pane is whole', async () => {
    const box = sandbox();
    await box.run('--name', 'count', '--', 'sh', '-c', COUNT);
    // One that connects as the old host leaves is cut off, and a command would ask again.
    const asked = await Promise.allSettled([1, 2, 3].map(() => callHost(box, 'reload', { command: HOST })));
    expect(asked.map(({ status }) => status)).toContain('fulfilled');
    await expect.poll(() => hostsAndKeepers(box.env.NSQ_HOME)).toHaveLength(2);
    box.write('enough', '');
    await box.until('count', { status: 'exited' });
    const shown = await box.nsq('peek', 'count', '-n', '10000');
    await box.killHost();
    expect(await box.nsq('peek', 'count', '-n', '10000')).toBe(shown);
  });

  it('keeps the agents when the old host is killed in the middle of it', async () => {
    const box = sandbox();
    const { pid } = await box.run('--', 'cat');
    const [host, keeper] = [box.host(), await keeperOf(box)];
    // So that the new host is first at the lock.
    await signalProcesses([keeper], 'SIGSTOP');
    const command = [
      '/bin/sh',
      '-c',
      `touch '${box.project}/began'; until [ -e '${box.project}/go' ]; do sleep 0.02; done; exec "$@"`,
      'sh',
      ...HOST,
    ];
    const reloading = callHost(box, 'reload', { command }).catch(() => 'cut off');
    await expect.poll(() => existsSync(join(box.project, 'began'))).toBe(true);
    await box.killHost();
    box.write('go', '');
    await expect
      .poll(() => box.host()?.pid ?? host.pid)
      .not.toBe(host.pid)
      .finally(() => signalProcesses([keeper], 'SIGCONT'));
    await untilEnded([keeper], 30_000);
    expect([await reloading, await box.agents()]).toMatchObject(['cut off', [{ pid }]]);
  });

  it('that fails gives the cause, and the old host carries on, crashes included', async () => {
    const box = standInSandbox();
    await box.run('claude', 'SAY hi');
    await box.nsq('wait', 'claude');
    const [before, host] = [await identities(box), box.host()];
    const fails = async (build: string, cause: RegExp) => {
      expect(await box.try(['reload'], { build })).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
      expect([await identities(box), box.host()]).toEqual([before, host]);
    };
    // It has taken the lock and the panes by the time that it fails.
    const broken = otherBuild(join(builds, 'broken'), [
      ['lib/agents/kinds/claude/adapter.ts', /takeOver: .*/, "takeOver: () => { throw new Error('a late fault'); },"],
    ]);
    await fails(broken, /old one carries on\. a late fault/);
    rmSync(join(broken, '../../dist/host.js'));
    await fails(broken, /old one carries on\..*ENOENT.*host\.js/);
    box.config('scrollback = "many"');
    await fails(newerBuild(), /config\.toml/);
    box.config('');
    await box.killHost();
    expect(await turn(box, 'claude', 'SAY still here')).toBe('still here');
    expect(await identities(box)).toEqual(before);
  });
});

describe("a pane's program", () => {
  it('has its own pid and group, its words and variables as they were given, and only its terminal open', async () => {
    const box = sandbox();
    const words = ['a b', '$(touch no)', "it's", '*', '', 'line\nbreak', 'A=1'];
    const env = { 'odd.name': 'a $b', PS1: 'mine', IFS: 'x', QUOTED: `'"\n` };
    const script = `fs.writeFileSync('seen', JSON.stringify({ pid: process.pid, words: process.argv.slice(1), env: process.env })); setInterval(() => {}, 1000)`;
    await box.try(['run', '--name', 'node', '--', process.execPath, '-e', script, ...words], { env });
    await expect.poll(() => box.read('seen')).toMatch(/}$/);
    const { pid } = await box.agent('node');
    const seen = JSON.parse(box.read('seen'));
    expect(seen).toMatchObject({ pid, words, env });
    expect(['SHLVL', '_', 'OLDPWD'].filter((name) => name in seen.env)).toEqual([]);
    const sleeper = await box.run('--', 'sleep', '600');
    if (existsSync('/proc/self/fd'))
      await expect.poll(() => readdirSync(`/proc/${sleeper.pid}/fd`)).toEqual(['0', '1', '2']);
    await box.killHost();
    process.kill(-pid, 'SIGTERM');
    await box.nsq('keys', 'sleep', 'C-c');
    await box.until('node', { status: 'exited', exitCode: 143 });
    await box.until('sleep', { status: 'exited', exitCode: 130 });
  });

  it('with --foreground has no keeper, and nothing to reload', async () => {
    const box = sandbox();
    await box.open(['--foreground']).until('$');
    expect(await box.try(['reload'])).toMatchObject({ code: 1, stderr: expect.stringMatching(/--foreground/) });
    expect(hostsAndKeepers(box.env.NSQ_HOME)).toEqual([]);
  });
});
