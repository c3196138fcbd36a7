import { spawn } from 'node:child_process';
import { mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { messageFrame } from '../../lib/protocol/frames';
import { untilEnded } from '../../lib/system/process-tree';
import { crashRepeatedly } from '../support/crashes';
import { parentOf } from '../support/processes';
import { preloading, sandbox } from '../support/sandbox';
import { isRunning, launches, standInSandbox, turn } from '../support/stand-in';

describe('resume', () => {
  it('keeps the conversation, arguments, model, folder, variables and CLI home, and not the first prompt', async () => {
    const box = standInSandbox();
    const cliHome = join(box.root, 'other claude');
    mkdirSync(join(box.project, 'sub'));
    const flags = ['--cwd', 'sub', '--model', 'opus', '--env', 'A=1', '--dangerous', '--', '--verbose'];
    await box.try(['run', 'claude', 'SAY once', ...flags], { env: { CLAUDE_CONFIG_DIR: cliHome } });
    await box.nsq('wait', 'claude');
    const { conversation } = await box.agent('claude');
    for (const steps of ['restart claude', 'stop claude,start claude', 'down,up']) {
      for (const step of steps.split(','))
        expect((await box.try(step.split(' '), { env: { CLAUDE_CONFIG_DIR: '/elsewhere' } })).code).toBe(0);
      await box.until('claude', { heard: true, status: 'idle', conversation, dangerous: true });
      const { args, cwd, env } = launches(box).at(-1);
      expect(args).toEqual(expect.arrayContaining(['--verbose', '--model=opus', `--resume=${conversation}`]));
      expect(args).not.toContain('SAY once');
      expect({ cwd, env }).toMatchObject({
        cwd: join(box.project, 'sub'),
        env: { A: '1', CLAUDE_CONFIG_DIR: cliHome },
      });
    }
    expect((await box.try(['run', 'claude', '--resume', conversation])).stderr).toMatch(
      /already has that conversation/,
    );
    expect(await box.nsq('rm', 'claude')).toContain(`CLAUDE_CONFIG_DIR='${cliHome}' claude --resume ${conversation}`);
  });

  it('begins anew when the CLI has lost the conversation, says so, and keeps the old id', async () => {
    const box = standInSandbox();
    await box.run('claude', 'SAY hi');
    await box.nsq('wait', 'claude');
    const { conversation } = await box.agent('claude');
    rmSync(join(box.home, '.claude'), { recursive: true });
    const events = await box.events();
    await box.nsq('restart', 'claude');
    await box.until('claude', { heard: true, detail: expect.stringMatching(/lost/), conversation: null });
    expect(await turn(box, 'claude', 'SAY anew')).toBe('anew');
    expect(events.statuses('claude')).not.toContain('exited');
    expect(JSON.parse(box.read(box.paths().state)).agents[0].earlierConversations).toEqual([conversation]);
  });

  it('lists the saved agents with no host, and leaves stopped what the user stopped', async () => {
    const box = standInSandbox();
    await box.run('claude', '--name', 'on');
    await box.run('claude', '--name', 'off');
    await box.nsq('stop', 'off');
    await box.nsq('down');
    expect(await box.agents()).toMatchObject([{ status: 'stopped', pid: null }, { status: 'stopped' }]);
    expect(box.host()).toBeNull();
    await box.nsq('up');
    expect(await box.agents()).toMatchObject([{ status: 'idle', pid: expect.any(Number) }, { status: 'stopped' }]);
  });

  it('says in that pane when a folder or a CLI is gone, keeps its conversation, and starts the others', async () => {
    const box = standInSandbox();
    box.write('sub/file', '');
    await box.run('claude', 'SAY hi', '--name', 'moved', '--cwd', 'sub');
    await box.run('claude', '--name', 'fine');
    await box.nsq('wait', 'moved');
    const { conversation } = await box.agent('moved');
    await box.nsq('down');
    renameSync(join(box.project, 'sub'), join(box.project, 'away'));
    expect(await box.nsq('up')).toMatch(/1 of 2 agents running\.\nmoved: The folder .* does not exist/);
    await box.untilPaneShows('moved', 'does not exist');
    renameSync(join(box.project, 'away'), join(box.project, 'sub'));
    await box.nsq('start', 'moved');
    const { pid } = await box.until('moved', { heard: true, conversation, detail: null });
    rmSync(join(box.bin, 'claude'));
    expect((await box.try(['restart', 'moved'])).stderr).toMatch(/not found on PATH/);
    expect(await box.agent('moved')).toMatchObject({ pid });
  });

  it('starts the agents in turn, the visible ones first', async () => {
    const box = standInSandbox();
    await box.run('claude', '--tab', 'hidden');
    await box.run('claude', '--tab', 'shown');
    await box.nsq('layout', 'select', 'shown');
    await box.nsq('down');
    await box.nsq('up');
    const [hidden, shown] = JSON.parse(box.read(box.paths().state)).agents.map(({ since }) => Date.parse(since));
    expect(shown).toBeLessThan(hidden);
  });

  it.each(['down', 'a crash'])(
    'after %s shows a command with its history, not run again, and a turn as cut off',
    async (end) => {
      const box = standInSandbox();
      const { id } = await box.run('--name', 'deploy', '--', 'sh', '-c', 'echo ran >> runs; seq 500; exec sleep 600');
      await box.run('claude', 'HOLD never');
      await box.untilPaneShows('deploy', '500');
      await expect.poll(() => box.read(box.paths().state)).toMatch(/"inTurn": true/);
      if (end === 'down') await box.nsq('down');
      else {
        await expect.poll(() => box.read(join(box.paths().agents, id, 'screen.txt'))).toMatch('500');
        await box.crash();
      }
      await box.nsq('up');
      expect(await box.agents()).toMatchObject([
        { status: 'stopped' },
        { status: 'idle', unread: true, detail: expect.stringMatching(/cut off/) },
      ]);
      expect((await box.nsq('peek', 'deploy', '-n', '1000')).split('\n')).toHaveLength(500);
      expect(box.read('runs')).toBe('ran\n');
      await box.nsq('start', 'deploy');
      await expect.poll(() => box.read('runs')).toBe('ran\nran\n');
    },
  );

  it('keeps SSH agent forwarding alive for running panes after a new login', async () => {
    const box = sandbox();
    const login = async (name: string) => {
      const path = join(box.root, name);
      const server = createServer((socket) => socket.on('error', () => {}).end(name)).listen(path);
      box.defer(() => server.close());
      await box.try(['run', '--name', name, '--', 'sh', '-c', `echo "$SSH_AUTH_SOCK" > ${name}; exec cat`], {
        env: { SSH_AUTH_SOCK: path },
      });
      await expect.poll(() => box.read(name)).toMatch('\n');
    };
    await login('first');
    await login('second');
    expect(String(await connect(box.read('first').trim()).toArray())).toBe('second');
  });
});

describe('a crash that takes the keeper too', () => {
  it('loses no agent whose run had returned, at any moment', { timeout: 240_000 }, async () => {
    await crashRepeatedly(standInSandbox(), 4, 7);
  });

  it('is followed by ending what outlived it, and nothing that merely has its pid', async () => {
    const box = standInSandbox();
    const stubborn = await box.run('claude', 'SAY hi', '--env', 'STUBBORN=1');
    await box.run('--', 'cat');
    await box.nsq('wait', 'claude');
    await box.crash();
    const bystander = spawn('sleep', ['600']);
    box.defer(() => bystander.kill());
    const state = JSON.parse(box.read(box.paths().state));
    state.agents[1].process.pid = bystander.pid;
    box.write(box.paths().state, JSON.stringify(state));
    expect(isRunning(stubborn.pid)).toBe(true);
    await box.nsq('up');
    expect([isRunning(stubborn.pid), isRunning(bystander.pid)]).toEqual([false, true]);
  });

  it('of the whole system, which ends the agents before the host, keeps them all', async () => {
    const box = standInSandbox({ SHELL: 'polite' });
    box.script('polite', 'trap "exit 0" TERM; echo listening; while :; do sleep 0.05; done');
    const terminal = box.open();
    await terminal.until('listening');
    await box.run('claude');
    const host = box.host();
    const agents = await box.agents();
    for (const { pid } of agents) process.kill(pid, 'SIGTERM');
    await expect.poll(() => box.read(box.paths().state)).not.toMatch('"shell"');
    process.kill(host.pid, 'SIGTERM');
    await untilEnded([host], 30_000);
    await box.nsq('up');
    const back = (await box.agents()).map(({ id, status }) => [id, status]);
    expect(back.sort()).toEqual(agents.map(({ id }) => [id, 'idle']).sort());
  });
});

describe('the saved state', () => {
  async function savedSession() {
    const box = sandbox();
    await box.run('--name', 'kept', '--', 'cat');
    await box.nsq('down');
    return box;
  }

  it('falls back to the last good copy when it is cut short, keeps the bad one, and says so', async () => {
    const box = await savedSession();
    const { state, folder } = box.paths();
    const cut = box.read(state).slice(0, 100);
    box.write(state, cut);
    expect(await box.try(['up'])).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/damaged.*last good copy.*state\.json\.corrupt/),
    });
    expect(await box.agents()).toMatchObject([{ name: 'kept' }]);
    expect(
      box.read(
        join(
          folder,
          readdirSync(folder).find((name) => name.includes('corrupt')),
        ),
      ),
    ).toBe(cut);
  });

  it('from a newer version is refused and left alone', async () => {
    const box = await savedSession();
    const newer = box.read(box.paths().state).replace('"version": 1', '"version": 99');
    box.write(box.paths().state, newer);
    for (const args of [['up'], ['ls'], ['run', '--', 'cat']]) {
      expect(await box.try(args)).toMatchObject({ code: 1, stderr: expect.stringMatching(/newer nsq.*Upgrade/) });
    }
    expect(box.read(box.paths().state)).toBe(newer);
  });

  it('that cannot be written stops no agent, is reported, and catches up', async () => {
    const box = sandbox();
    await box.run('--name', 'before', '--', 'cat');
    const terminal = box.open();
    await terminal.until('before');
    // This stops root too, which rights would not.
    const obstacle = `${box.paths().state}.tmp`;
    await expect.poll(() => mkdirSync(obstacle) ?? true).toBe(true);
    expect(await box.try(['run', '--name', 'during', '--', 'cat'])).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/Saving fails/),
    });
    await terminal.until('Saving fails');
    expect(await box.try(['down'])).toMatchObject({ code: 1, stderr: expect.stringMatching(/stays up.*--force/) });
    rmSync(obstacle, { recursive: true });
    await terminal.untilGone('Saving fails');
    expect(box.read(box.paths().state)).toMatch('during');
  });
});

describe('the host', () => {
  it('is one, and has every agent, after ten commands at once over a stale lock and socket', async () => {
    const box = sandbox();
    await box.nsq('up');
    await box.crash();
    const ran = await Promise.all(
      Array.from({ length: 10 }, (_, index) => box.try(index % 3 ? ['run', '--', 'cat'] : ['up'])),
    );
    expect(ran.map(({ code, stderr }) => [code, stderr])).toEqual(Array(10).fill([0, '']));
    const agents = await box.agents();
    expect(new Set(agents.map(({ name }) => name)).size).toBe(6);
    expect(agents.map(({ pid }) => parentOf(parentOf(pid)))).toEqual(Array(6).fill(box.host().pid));
  });

  it('logs an exception, with no secret in it, and leaves the agents running under a new host', async () => {
    const box = sandbox();
    const fault = `process.on('SIGWINCH', () => { Promise.reject(new Error('later')); throw new Error('Bearer ${'ab'.repeat(32)}'); });`;
    await box.try(['run', '--', 'cat'], { env: preloading(box.write('fault.cjs', fault)) });
    const { pid } = await box.agent('cat');
    const host = box.host();
    process.kill(host.pid, 'SIGWINCH');
    expect(await untilEnded([host], 30_000)).toBe(true);
    await expect.poll(() => box.read(box.paths().log)).toMatch(/Error: Bearer \[secret\][^]*Error: later/);
    await box.nsq('send', 'cat', 'still here');
    await box.untilPaneShows('cat', 'still here');
    expect(await box.agent('cat')).toMatchObject({ pid });
  });

  it('makes its socket again when that has been deleted', async () => {
    const box = sandbox();
    const { pid } = await box.run('--', 'cat');
    rmSync(box.paths().socket);
    expect(await box.agents()).toMatchObject([{ pid }]);
  });

  it('that hangs gives a timeout with the way out, which works', async () => {
    const box = sandbox();
    const { pid } = await box.run('--', 'sh', '-c', 'trap "" HUP; echo deaf; exec sleep 600');
    await box.untilPaneShows('sh', 'deaf');
    const host = box.host();
    process.kill(host.pid, 'SIGSTOP');
    expect(await box.try(['ls'])).toMatchObject({
      code: 124,
      stderr: expect.stringMatching(/does not answer.*nsq down --force.*keep them running, `kill -9`/),
    });
    await box.nsq('down', '--force');
    expect([isRunning(host.pid), isRunning(pid)]).toEqual([false, false]);
    expect(await box.agents()).toMatchObject([{ name: 'sh', status: 'stopped' }]);
  });

  it('drops an events reader that has stopped reading, and tells it so', async () => {
    const box = standInSandbox();
    await box.run('claude', `RUN echo ${'x'.repeat(115_000)}`);
    await box.nsq('wait', 'claude', '--for', 'needs-you');
    const reader = connect(box.paths().socket).pause();
    box.defer(() => reader.destroy());
    reader.write(messageFrame({ type: 'events', protocol: 1, caller: { env: {}, cwd: '/' } }));
    // Each event carries the whole command.
    for (let name = 'claude', count = 0; count < 50; count++)
      await box.nsq('set', name, '--name', (name = `n${count}`));
    const received = Buffer.concat(await reader.toArray());
    expect(received.length).toBeLessThan(5_000_000);
    expect(received.subarray(-200).toString()).toMatch(/lines were dropped/);
  });
});
