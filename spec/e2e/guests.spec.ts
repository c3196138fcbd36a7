import { existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { needs } from '../support/needs';
import type { Sandbox } from '../support/sandbox';
import { launches, standInSandbox, turn } from '../support/stand-in';

const SHELLS = [
  { shell: 'bash', rc: '.bashrc', prepend: (folder) => `PATH=${folder}:$PATH; PROMPT_COMMAND='PATH=${folder}:$PATH'` },
  { shell: 'zsh', rc: '.zshrc', prepend: (folder) => `PATH=${folder}:$PATH; precmd_functions=()` },
  { shell: 'fish', rc: '.config/fish/config.fish', prepend: (folder) => `set -gxp PATH ${folder}` },
];

async function typeGuest(box: Sandbox, line = 'claude'): Promise<number> {
  await box.nsq('send', 'sh', line);
  await box.until('sh', { kind: 'shell', cli: 'claude', guest: 'claude-code', heard: true });
  return launches(box).at(-1).pid;
}

async function shellRuns(box: Sandbox, file: string): Promise<void> {
  await box.nsq('send', 'sh', '--force', `touch ${file}`);
  await expect.poll(() => existsSync(join(box.project, file))).toBe(true);
}

async function withGuest(context): Promise<{ box: Sandbox; pid: number }> {
  const box = standInSandbox({ SHELL: needs('bash', context) });
  await box.shell('sh');
  return { box, pid: await typeGuest(box) };
}

describe.each(SHELLS)('an agent CLI typed in $shell', ({ shell, rc, prepend }) => {
  it('is a full agent through an alias and a PATH of the user, and comes back after down and up', async (context) => {
    const box = standInSandbox({ SHELL: needs(shell, context) });
    const own = join(box.home, 'own');
    mkdirSync(own);
    renameSync(join(box.bin, 'claude'), join(own, 'claude'));
    const settings = `${prepend(own)}\nalias cc='env CLAUDE_CONFIG_DIR=${box.home}/work claude --verbose'\n`;
    box.write(join(box.home, rc), settings);
    box.write('sub/file', '');
    await box.shell('sh');
    const { pid: shellPid } = await box.agent('sh');

    await typeGuest(box, `cd sub; cc 'SAY "$HOME" first'`);
    const { conversation } = await box.until('sh', { status: 'finished', lastMessage: '"$HOME" first', pid: shellPid });
    await box.nsq('send', 'sh', 'RUN echo granted');
    await box.until('sh', { status: 'needs-you', detail: 'Claude wants to run: echo granted' });
    await box.nsq('answer', 'sh', 'yes');
    await box.nsq('wait', 'sh');
    expect(await box.nsq('history', 'sh')).toContain('granted');

    await box.nsq('down');
    await box.nsq('up');
    expect(await turn(box, 'sh', 'SAY again')).toBe('again');
    const again = launches(box).at(-1);
    expect(again.args).toEqual(expect.arrayContaining(['--verbose', `--resume=${conversation}`]));
    expect(again.args.join()).not.toContain('first');
    expect(again).toMatchObject({ cwd: join(box.project, 'sub'), env: { CLAUDE_CONFIG_DIR: `${box.home}/work` } });
    expect(again.env.PATH).not.toContain(box.paths().layers);

    process.kill(again.pid, 'SIGSTOP');
    await box.until('sh', { notice: 'suspended: type fg in its pane' });
    expect(await box.try(['send', 'sh', 'touch no'])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/is suspended/),
    });
    await box.nsq('keys', 'sh', 'fg', 'Enter');
    await box.until('sh', { notice: null });

    process.kill(again.pid);
    await box.until('sh', { status: 'idle', cli: null, guest: null });
    await shellRuns(box, `../back`);
    expect(box.read(join(box.home, rc))).toBe(settings);
    await box.nsq('restart', 'sh');
    await shellRuns(box, `../only-the-shell`);
    expect(launches(box)).toHaveLength(2);
  });

  it('is followed through an alias to its path, and left alone in a script', async (context) => {
    const box = standInSandbox({ SHELL: needs(shell, context) });
    box.write(join(box.home, rc), `alias mine='env PROFILE=work ${box.bin}/claude --verbose'\n`);
    box.script('ask', 'claude -p "a b"; command -v codex > codex; touch asked');
    await box.shell('sh');
    await box.nsq('send', 'sh', 'ask');
    await expect.poll(() => readdirSync(box.project)).toContain('asked');
    expect(launches(box).map(({ args }) => args)).toEqual([['-p', 'a b']]);
    expect(box.read('codex')).toBe('');
    await typeGuest(box, 'mine');
    expect(await turn(box, 'sh', 'SAY hello')).toBe('hello');
    expect(launches(box).at(-1)).toMatchObject({
      args: expect.arrayContaining(['--verbose']),
      env: { PROFILE: 'work' },
    });
  });
});

describe('a guest', () => {
  it('is followed and resumed in a shell that nsq has no file for', async () => {
    const box = standInSandbox();
    await box.shell('sh');
    await typeGuest(box);
    await turn(box, 'sh', 'SAY one');
    const { conversation } = await box.agent('sh');
    await box.crash();
    await box.nsq('up');
    expect(await turn(box, 'sh', 'SAY two')).toBe('two');
    expect(await box.agent('sh')).toMatchObject({ conversation, turn: { number: 2 } });
  });

  it('leaves its queue held for the next guest, and none of it ever reaches the shell', async (context) => {
    const { box, pid } = await withGuest(context);
    await box.nsq('send', 'sh', 'HOLD never');
    await box.nsq('send', 'sh', '--when-done', 'SAY hello; touch ran');
    process.kill(pid, 'SIGKILL');
    await box.until('sh', { cli: null, queued: 1, queueHeld: true, turn: { outcome: 'cut-off' } });
    expect(await box.try(['queue', 'sh', '--release'])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/its shell would run them/),
    });
    await shellRuns(box, 'back');
    await typeGuest(box);
    await box.nsq('queue', 'sh', '--release');
    await box.until('sh', { lastMessage: 'hello; touch ran' });
    expect(existsSync(join(box.project, 'ran'))).toBe(false);
  });

  it('says so when its conversation is gone, and types nothing into the shell', async (context) => {
    const { box } = await withGuest(context);
    await turn(box, 'sh', 'SAY one');
    await box.nsq('stop', 'sh');
    renameSync(join(box.home, '.claude'), join(box.home, 'gone'));
    box.write(join(box.home, '.bashrc'), 'until [ -e go ]; do sleep 0.05; done');
    await box.nsq('start', 'sh');
    await box.nsq('send', 'sh', '--when-done', 'touch ran');
    box.write('go', '');
    await box.until('sh', { cli: null, detail: 'Claude Code no longer has its conversation.', queueHeld: true });
    expect((await box.try(['send', 'sh', 'touch ran'])).stderr).toContain('its shell would run this');
    await shellRuns(box, 'back');
    expect(existsSync(join(box.project, 'ran'))).toBe(false);
  });

  it('is not resumed outside the program that it was started through', async (context) => {
    const box = standInSandbox({ SHELL: needs('bash', context) });
    box.script('jail', '"$@"; exit');
    await box.shell('sh');
    await typeGuest(box, 'jail claude');
    await turn(box, 'sh', 'SAY one');
    const { conversation } = await box.agent('sh');
    await box.nsq('restart', 'sh');
    await box.until('sh', { cli: null, detail: expect.stringContaining(`claude --resume ${conversation}`) });
    await shellRuns(box, 'back');
    expect(launches(box)).toHaveLength(1);
  });

  it('is followed in the shell that a .bashrc becomes', async (context) => {
    const box = standInSandbox({ SHELL: needs('bash', context) });
    box.write(join(box.home, '.bashrc'), `exec ${needs('fish', context)}`);
    await box.shell('sh');
    await typeGuest(box);
    expect(await turn(box, 'sh', 'SAY hello')).toBe('hello');
  });

  it('keeps the calls that were open to it, and is refused the guarded ones that came later', async (context) => {
    const { box } = await withGuest(context);
    expect(await turn(box, 'sh', 'SH nsq run --name job -- true && nsq rm job')).toMatch(/exit 0$/);
    expect(await turn(box, 'sh', 'SH nsq push sh')).toMatch(/an agent may not[^]*exit 1$/);
  });

  it('takes its dangerous mode with it', async (context) => {
    const { box, pid } = await withGuest(context);
    await box.nsq('set', 'sh', '--dangerous', 'on');
    expect(await turn(box, 'sh', 'RUN echo unasked')).toContain('unasked');
    process.kill(pid);
    await box.until('sh', { cli: null, dangerous: false });
    await typeGuest(box);
    await box.nsq('send', 'sh', 'RUN echo asked');
    await box.until('sh', { status: 'needs-you' });
  });

  it('does not pass its starter on to a pane that is started from its shell', async (context) => {
    const box = standInSandbox({ SHELL: needs('bash', context) });
    await box.shell('sh');
    await box.nsq('send', 'sh', 'nsq run claude --name own "SAY mine"');
    await box.until('own', { lastMessage: 'mine' });
    expect(launches(box)[0].env.PATH).toBe(box.env.PATH);
    expect((await box.agent('sh')).cli).toBeNull();
  });
});
