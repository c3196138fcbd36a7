import { chmodSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { version } from '../../package.json';
import { NSQ, sandbox } from '../support/sandbox';
import { isRunning, standInSandbox } from '../support/stand-in';

describe('a plain command', () => {
  it('works while it prints, finishes in silence, and keeps its screen and exit code', async () => {
    const box = sandbox();
    box.config('silence = 0.2');
    await box.run('--name', 'job', '--', 'sh', '-c', 'echo one; read line; echo "got $line"; read line; exit 7');
    await box.untilPaneShows('job', 'one');
    await box.nsq('wait', 'job', '--for', 'finished');
    const events = await box.events();
    await box.nsq('send', 'job', 'two');
    await expect.poll(() => events.statuses('job').slice(0, 3)).toEqual(['finished', 'working', 'finished']);
    await box.nsq('keys', 'job', 'Enter');
    expect(await box.try(['wait', 'job'])).toMatchObject({ code: 1, stdout: 'exited\n' });
    expect(await box.agent('job')).toMatchObject({ kind: 'command', exitCode: 7, pid: null });
    expect(await box.nsq('peek', 'job')).toBe('one\ntwo\ngot two');
  });

  it('finishes too if it never prints', async () => {
    const box = sandbox();
    box.config('silence = 0.2');
    await box.run('--', 'sleep', '600');
    await box.until('sleep', { status: 'finished' });
  });

  it('gets its arguments as they were typed, through no shell', async () => {
    const box = sandbox();
    const words = ['007', '$(touch pwned)', '--help', '-', "it's", '1e3', '--', 'a  b', '"quoted"', ''];
    await box.run('--name', 'args', '--', 'printf', '[%s]\n', ...words);
    await box.nsq('wait', 'args');
    expect((await box.nsq('peek', 'args')).split('\n')).toEqual(words.map((word) => `[${word}]`));
  });

  it('that never reads its input gets no more than a bound, and send says so', async () => {
    const box = sandbox();
    await box.run('--name', 'deaf', '--', 'sh', '-c', 'stty raw -echo; echo raw; exec sleep 600');
    await box.untilPaneShows('deaf', 'raw');
    const sent = [];
    for (let count = 0; count < 5; count++)
      sent.push(await box.try(['send', 'deaf', '-'], { input: 'x'.repeat(2_000_000) }));
    expect(sent.map(({ code }) => code)).toEqual([0, 0, 0, 0, 1]);
    expect(sent[4].stderr).toMatch(/does not read its input, so nothing was sent/);
  });

  it('gets Ctrl+C from interrupt, and never needs you', async () => {
    const box = sandbox();
    const report = String.raw`printf '\033]7501;state=blocked:kind=permission\007ready\n'`;
    await box.run('--name', 'job', '--', 'sh', '-c', `${report}; exec sleep 600`);
    await box.untilPaneShows('job', 'ready');
    expect((await box.agent('job')).requests).toEqual([]);
    await box.nsq('interrupt', 'job');
    await box.until('job', { status: 'exited', exitCode: 130 });
  });

  it('has all its last output, with scrollback, by the time it has exited', async () => {
    const box = sandbox();
    await box.run('--', 'seq', '200000');
    await box.nsq('wait', 'seq');
    const lines = (await box.nsq('peek', 's', '-n', '5000')).split('\n');
    expect([lines.length, lines[0], lines.at(-1)]).toEqual([5000, '195001', '200000']);
  });

  it("runs in the caller's folder and environment, less the marks of where the caller runs", async () => {
    const box = sandbox();
    await box.nsq('up');
    const cwd = join(box.project, 'sub');
    mkdirSync(cwd);
    const marks = { CLAUDECODE: '1', CLAUDE_CODE_CHILD_SESSION: '1', CLAUDE_CODE_MESSAGING_TOKEN: 't', TMUX: '/x,1,0' };
    const env = { ...marks, TERM_PROGRAM: 'ghostty', CLAUDE_CODE_USE_BEDROCK: '1', LATER: 'login' };
    const { stdout } = await box.try(
      ['run', '--json', '--env', 'A=b=c', '--env', 'Q="x"', '--', 'sh', '-c', 'env > env.txt'],
      { env, cwd },
    );
    await box.nsq('wait', 'sh');
    const seen = Object.fromEntries(
      box
        .read('sub/env.txt')
        .split('\n')
        .map((line) => line.split(/=(.*)/)),
    );
    expect(seen).toMatchObject({
      A: 'b=c',
      Q: '"x"',
      LATER: 'login',
      CLAUDE_CODE_USE_BEDROCK: '1',
      TERM_PROGRAM: 'nsq',
    });
    expect(seen).toMatchObject({
      NSQ_AGENT: JSON.parse(stdout).id,
      NSQ_SESSION: 'default',
      NSQ_HOME: box.env.NSQ_HOME,
    });
    expect(Object.keys(marks).filter((name) => name in seen)).toEqual([]);
  });
});

describe('the life of an agent', () => {
  it('prints every field of the interface, with null for no value', async () => {
    const box = standInSandbox();
    expect(await box.run('claude', '--name', 'api')).toMatchObject({
      id: expect.stringMatching(/^[0-9a-f]+$/),
      name: 'api',
      kind: 'claude',
      status: 'idle',
      detail: null,
      since: expect.stringMatching(/^\d{4}-.*Z$/),
      requests: [],
      cwd: box.project,
      pid: expect.any(Number),
      exitCode: null,
      conversation: null,
      dangerous: false,
      restartNeeded: false,
    });
  });

  it('is told by events, which end with the host', async () => {
    const box = sandbox();
    await box.run('--name', 'first', '--', 'cat');
    const events = await box.events();
    await box.run('--name', 'second', '--', 'cat');
    await box.nsq('set', 'second', '--name', 'renamed');
    await box.nsq('rm', 'renamed');
    await box.nsq('down');
    expect(await events.exited).toBe(1);
    const told = events.all().map(({ type, agent }) => `${type} ${agent.name}`);
    expect([...new Set(told)].filter((line) => line !== 'changed first')).toEqual([
      'snapshot first',
      'added second',
      'changed second',
      'changed renamed',
      'removed renamed',
    ]);
  });

  it.each(['stop', 'rm'])(
    '%s ends the whole tree: children, orphans in a session of their own, and the deaf',
    async (verb) => {
      const box = sandbox();
      const detached = `node -e "const c = require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'ignore' }); console.log(String(c.pid)); c.unref()"`;
      box.script(
        'tree',
        `sleep 600 & echo $!\n${detached}\n(trap '' HUP TERM; exec sleep 600) & echo $!\necho $$ planted; wait`,
      );
      await box.run('--', 'tree');
      await box.untilPaneShows('tree', 'planted');
      const pids = (await box.nsq('peek', 'tree')).match(/\d+/g).map(Number);
      expect(pids.filter(isRunning)).toHaveLength(4);
      await box.nsq(verb, 'tree');
      expect(pids.filter(isRunning)).toEqual([]);
    },
  );

  it('keeps sessions apart, and lists them', async () => {
    const box = sandbox();
    await box.nsq('run', '-s', 'work', '--', 'cat');
    await box.try(['up'], { env: { NSQ_SESSION: 'play' } });
    await box.nsq('-s', 'play', 'down');
    expect(await box.agents()).toEqual([]);
    expect(box.host()).toBeNull();
    expect(JSON.parse(await box.nsq('sessions', '--json'))).toMatchObject([
      { name: 'play', running: false, agents: 0 },
      { name: 'work', running: true, agents: 1 },
    ]);
  });

  it('is reached from a folder that has been deleted', async () => {
    const box = sandbox();
    await box.run('--', 'cat');
    box.script('lost', 'mkdir gone; cd gone; rmdir ../gone; nsq peek cat -n 1 && echo reached');
    await box.run('--', 'lost');
    await box.untilPaneShows('lost', 'reached');
  });
});

describe('bad input', () => {
  it('gets its cause and the way out, and the others go on', async () => {
    const box = sandbox();
    const { pid } = await box.run('--name', 'api', '--', 'cat');
    box.write('plain.txt', 'text');
    chmodSync(box.write('broken', '#!/no/such/shell\n'), 0o755);
    const cases: [string[], number, RegExp][] = [
      [['stop', 'apo'], 1, /no agent named "apo"\. Did you mean "api"\? `nsq ls`/],
      [['stop', 'ap'], 1, /no agent named "ap"/],
      [['run', '--name', 'api', '--', 'cat'], 1, /"api" is taken/],
      [['run', '--name', 'a,b', '--', 'cat'], 2, /comma/],
      [['run', '--name', 'x'.repeat(65), '--', 'cat'], 2, /limit of 64/],
      [['run', '--name', 'a\x1b[2Jb', '--', 'cat'], 2, /"a\\x1b\[2Jb" has a control character/],
      [['run', '--cwd', 'nowhere', '--', 'cat'], 1, /nowhere does not exist.*--cwd/],
      [['run', 'claude'], 1, /"claude" was not found on PATH\. Install Claude Code/],
      [['run', 'claude', 'x'.repeat(125_000)], 1, /over the limit of 120000 bytes.*nsq send/],
      [['run', 'claud'], 2, /Did you mean "claude"/],
      [['run'], 2, /Nothing was given to run/],
      [['run', '--', 'no-such-program'], 1, /not found on PATH/],
      [['run', '--', './plain.txt'], 1, /not an executable file.*chmod/],
      [['run', '--', './broken'], 1, /interpreter \/no\/such\/shell was not found/],
      [['run', '--dangerous', '--', 'cat'], 2, /not for a plain command/],
      [['run', '--env', 'A', '--', 'cat'], 2, /NAME=VALUE/],
      [['run', '--nmae', 'x', '--', 'cat'], 2, /no flag --nmae\. Did you mean "--name"/],
      [['run', '--name'], 2, /Not enough arguments following: name/],
      [['run', '--branch', 'b', '--', 'cat'], 2, /go with --worktree/],
      [['run', 'claude', 'fix', 'it'], 2, /"it" is one word too many.*quotes/],
      [['restrat', 'api'], 2, /Did you mean "restart"/],
      [['send', 'api'], 2, /<text> is missing/],
      [['send', 'api', '  '], 2, /empty/],
      [['keys', 'api', 'C-Entr'], 2, /not a key\. Did you mean "Enter"/],
      [['peek', 'api', '-n', '0'], 2, /from 1 up/],
      [['wait', 'api', '--for', 'finish'], 2, /Did you mean "finished"/],
      [['wait', 'api', '--timeout', 'soon'], 2, /takes seconds/],
      [['wait', 'api', '--timeout', '0.05'], 124, /Timed out: api is still/],
      [['wait', 'api', '--any', '--all'], 2, /mutually exclusive/],
      [['set', 'api'], 2, /--name, --dangerous or --budget/],
      [['set', 'api', '--dangerous', 'maybe'], 2, /"on", "off"/],
      [['set', 'api', '--dangerous', 'on'], 1, /not an agent CLI/],
      [['set', 'api', '--dangerous', 'on', '--for', '30'], 2, /with its unit/],
      [['answer', 'api', 'yes'], 1, /no request open/],
      [['answer', 'api', 'perhaps'], 2, /yes, always or no/],
      [['ls', '-s', '../up'], 2, /not a session name/],
      [['peek', 'api', '-s', 'other'], 1, /not running\. `nsq up -s other`/],
      [[], 2, /needs a terminal.*nsq up, run, ls/],
    ];
    for (const [args, code, message] of cases) {
      const ran = await box.try(args);
      expect(ran, args.join(' ').slice(0, 80)).toEqual({ code, stdout: '', stderr: expect.stringMatching(message) });
      expect(ran.stderr).not.toMatch(/\n\s+at |\x1b/);
    }
    expect(await box.agents()).toMatchObject([{ name: 'api', pid }]);
    expect(box.read(box.paths().log)).toBe('');
  });

  it('takes text that looks like a flag or a call for help as text', async () => {
    const box = sandbox();
    await box.run('--', 'sh', '-c', 'cat > got.txt');
    for (const text of ['help', '- a list', '--fix this', 'true', '007', '"quoted"']) await box.nsq('send', 'sh', text);
    await box.nsq('send', 'sh', '--', '--help');
    await box.try(['send', 'sh', '-'], { input: 'piped\r\n' });
    await expect
      .poll(() => box.read('got.txt'))
      .toBe('help\n- a list\n--fix this\ntrue\n007\n"quoted"\n--help\npiped\n');
  });

  it('refuses to launch on a config with a mistake, and goes on with the last good one', async () => {
    const box = sandbox();
    await box.run('--', 'cat');
    box.config('mouse = true\nscrolback = 5');
    expect(await box.try(['run', '--', 'cat'])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/line 2: "scrolback".*"scrollback"/),
    });
    expect(await box.agents()).toHaveLength(1);
    rmSync(join(box.env.NSQ_HOME, 'config.toml'));
    await box.run('--', 'cat');
  });
});

describe('explaining itself', () => {
  it('prints its version', async () => {
    expect(await sandbox().nsq('--version')).toBe(version);
  });

  it('checks the machine, and gives the fix for a failure', async () => {
    const box = standInSandbox();
    const verdicts = async () => JSON.parse((await box.try(['doctor', '--json'])).stdout);
    const healthy = await verdicts();
    for (const subject of ['Node', 'PTY', 'Config', 'Hooks', 'Claude Code']) {
      expect(healthy).toContainEqual(expect.objectContaining({ subject, verdict: 'ok' }));
    }
    box.config('theme = "drak"');
    box.script('claude', 'echo 1.0.3');
    box.script('curl', 'exit 7');
    expect((await verdicts()).filter(({ verdict }) => verdict === 'fail')).toMatchObject([
      { subject: 'Config', fix: expect.stringMatching(/line 1.*"dark"/) },
      { subject: 'Hooks', fix: expect.stringMatching(/curl/) },
      { subject: 'Claude Code', fix: expect.stringMatching(/too old.*update to/) },
    ]);
    expect((await box.try(['doctor'])).code).toBe(1);
  });

  it('does not nest', async () => {
    const box = sandbox();
    await box.run('--name', 'inner', '--', process.execPath, NSQ);
    await box.until('inner', { exitCode: 1 });
    expect(await box.nsq('peek', 'inner')).toMatch(/already inside nsq/);
  });
});
