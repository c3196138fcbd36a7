import { rmSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { launches, standInSandbox, turn } from '../support/stand-in';

async function waitingOn(prompt: string) {
  const box = standInSandbox();
  await box.run('claude', prompt, '--name', 'api');
  expect(await box.try(['wait', 'api'])).toMatchObject({ code: 3, stdout: 'needs-you\n' });
  return box;
}

describe('send and wait', () => {
  it('has no race between run, wait and last', async () => {
    const box = standInSandbox();
    await box.run('claude', 'SAY first', '--name', 'api');
    expect(await box.nsq('wait', 'api')).toBe('finished');
    expect(await box.nsq('last', 'api')).toBe('first');
    expect(await turn(box, 'api', 'SAY two\nlines')).toBe('two\nlines');
    expect(await box.nsq('history', 'api')).toMatch(/SAY first[^]*first[^]*two\s+lines/);
    expect(await box.nsq('explain', 'api')).toMatch(/api \(claude\) is finished[^]*turn-started/);
  });

  it('waits across a restart, and strips what would end a paste', async () => {
    const box = standInSandbox();
    await box.run('claude', '--name', 'api');
    const events = await box.events();
    await box.nsq('restart', 'api');
    expect(await turn(box, 'api', 'SAY a\x1b[201~\rb\x03')).toBe('a\nb');
    await expect.poll(() => events.statuses('api')).toEqual(['idle', 'working', 'finished']);
  });

  it('takes a prompt of a megabyte, and refuses one over the limit', async () => {
    const box = standInSandbox();
    await box.run('claude', '--name', 'api');
    expect((await box.try(['send', 'api', '-'], { input: 'x'.repeat(1 << 20) })).code).toBe(0);
    await box.nsq('wait', 'api');
    expect(await box.nsq('last', 'api')).toBe('got 1048576 characters');
    expect(await box.try(['send', 'api', '-'], { input: 'x'.repeat(3 << 20) })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/limit/),
    });
  });

  it('never merges a prompt into a draft', async () => {
    const box = standInSandbox();
    await box.run('claude', '--name', 'api');
    await box.until('api', { heard: true });
    await box.nsq('keys', 'api', 'half typed');
    expect(await box.try(['send', 'api', 'SAY mine'])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/draft.*--force/),
    });
    await box.nsq('send', 'api', 'SAY mine', '--force');
    await box.nsq('wait', 'api');
    expect(await box.nsq('last', 'api')).toBe('mine');
  });

  it('holds a prompt that the CLI gives no sign of, and does not take the turn before for its answer', async () => {
    const box = standInSandbox();
    await box.run('claude', 'SAY before', '--name', 'api');
    await box.nsq('wait', 'api');
    const deaf = box.write(`${box.home}/deaf`, '');
    expect(await box.try(['send', 'api', 'SAY after'])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/no sign.*held in the queue.*--release/),
    });
    expect(await box.try(['wait', 'api'])).toMatchObject({ code: 1, stderr: expect.stringContaining('held') });
    expect(await box.nsq('queue', 'api')).toContain('1. SAY after (it was typed, and may have arrived)');
    rmSync(deaf);
    await box.nsq('queue', 'api', '--release');
    await box.nsq('wait', 'api');
    expect(await box.nsq('last', 'api')).toBe('after');
  });

  it('refuses a line that the system would cut short, and sends it whole to a program that reads keys', async () => {
    const box = standInSandbox();
    const line = 'x'.repeat(10_000);
    await box.run('--name', 'lines', '--', 'sh', '-c', 'cat > lines');
    expect(await box.try(['send', 'lines', line])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('reads whole lines'),
    });
    await box.nsq('send', 'lines', 'short');
    await expect.poll(() => box.read('lines')).toBe('short\n');
    await box.run('--name', 'raw', '--', 'sh', '-c', 'stty raw -echo; echo ready; cat > raw');
    await box.untilPaneShows('raw', 'ready');
    await box.nsq('send', 'raw', line);
    await expect.poll(() => box.read('raw')).toBe(`${line}\r`);
  });

  it('sends to none of several while one of them has a request open', async () => {
    const box = await waitingOn('RUN touch made');
    await box.run('claude', '--name', 'web');
    expect(await box.try(['send', 'web,api', 'SAY hello'])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/api needs you first: Claude wants to run: touch made.*nsq answer api/),
    });
    expect(await box.try(['wait', 'web'])).toMatchObject({ code: 1, stdout: 'idle\n' });
    expect((await box.try(['rm', 'api'])).stderr).toMatch(/middle of a turn.*--force/);
    expect(await box.nsq('status')).toBe('1 needs you');
  });

  it('waits for any or all of several', async () => {
    const box = standInSandbox();
    await box.run('claude', 'HOLD a', '--name', 'a');
    await box.run('claude', 'HOLD b', '--name', 'b');
    const all = box.try(['wait', 'a,b', '--all']);
    box.write('b', '');
    expect(await box.nsq('wait', 'a,b', '--any')).toBe('b finished');
    await box.nsq('wait', 'a', '--for', 'working');
    await box.nsq('interrupt', 'a');
    expect(await all).toMatchObject({ code: 1, stdout: 'a idle\nb finished\n' });
  });

  it('stops waiting for a status when the agent ends first', async () => {
    const box = standInSandbox();
    await box.run('claude', '--name', 'api');
    const waiting = box.try(['wait', 'api', '--for', 'needs-you,failed']);
    await box.nsq('stop', 'api');
    expect(await waiting).toMatchObject({ code: 1, stdout: 'stopped\n' });
  });
});

describe('answering', () => {
  it('goes only to the request that was named', async () => {
    const box = await waitingOn('RUN echo one');
    const [first] = (await box.agent('api')).requests;
    expect(await box.nsq('answer', 'api', 'yes', '--request', first.id)).toBe(
      'Answered yes to: Claude wants to run: echo one',
    );
    await box.nsq('wait', 'api');
    await box.nsq('send', 'api', 'RUN echo two');
    await box.nsq('wait', 'api', '--for', 'needs-you');
    expect((await box.try(['answer', 'api', 'yes', '--request', first.id])).stderr).toMatch(
      /no longer open, so nothing was sent/,
    );
    expect((await box.try(['answer', 'api', '--option', '1'])).stderr).toMatch(/a permission, not a question/);
    expect(await box.nsq('answer', 'api', 'always')).toMatch(/Answered always[^]*Bash/);
    expect(JSON.parse(await box.nsq('log', 'api', '--json'))).toMatchObject([
      { outcome: 'granted', by: 'nsq answer', text: 'Claude wants to run: echo one' },
      { outcome: 'always granted', by: 'nsq answer' },
    ]);
  });

  it('takes an option or a text for each question, in order', async () => {
    const box = await waitingOn('ASK 2');
    expect((await box.try(['answer', 'api', 'yes'])).stderr).toMatch(/2 questions[^]*1\. Red[^]*2\. Dog/);
    expect((await box.try(['answer', 'api', '--option', '3', '--option', '1'])).stderr).toMatch(/no such option/);
    expect((await box.try(['answer', 'api', '--option', '1,2', '--option', '1'])).stderr).toMatch(/one option only/);
    await box.nsq('answer', 'api', '--text', 'Green', '--option', '1,2');
    await box.nsq('wait', 'api');
    expect(JSON.parse(await box.nsq('last', 'api'))).toEqual({ 'Which colour?': 'Green', 'Which pets?': 'Cat, Dog' });
  });
});

describe('dangerous mode', () => {
  it('grants the open permission and the next, never a question, and asks again when off', async () => {
    const box = await waitingOn('RUN echo granted');
    await box.nsq('set', 'api', '--dangerous', 'on');
    await box.nsq('wait', 'api');
    expect(await turn(box, 'api', 'RUN echo again')).toBe('again\nexit 0');
    await box.nsq('send', 'api', 'ASK');
    expect((await box.try(['wait', 'api'])).code).toBe(3);
    await box.nsq('answer', 'api', '--option', '1');
    await box.nsq('wait', 'api');
    await box.nsq('set', 'api', '--dangerous', 'off');
    await box.nsq('send', 'api', 'RUN echo asks');
    await box.until('api', { status: 'needs-you', dangerous: false });
  });

  it('keeps its deadline across down and up, and ends at it', async () => {
    const box = standInSandbox();
    await box.run('claude', '--name', 'api');
    await box.nsq('set', 'api', '--dangerous', 'on', '--for', '1h30m');
    const { dangerousUntil } = await box.agent('api');
    expect(Math.round((Date.parse(dangerousUntil) - Date.now()) / 600_000)).toBe(9);
    await box.nsq('down');
    await box.nsq('up');
    expect(await turn(box, 'api', 'RUN echo unasked')).toBe('unasked\nexit 0');
    expect(await box.agent('api')).toMatchObject({ dangerous: true, dangerousUntil });
    await box.nsq('set', 'api', '--dangerous', 'on', '--for', '0.3s');
    await box.until('api', { dangerous: false, dangerousUntil: null });
    await box.nsq('send', 'api', 'RUN echo asks');
    expect((await box.try(['wait', 'api'])).code).toBe(3);
    expect(await box.nsq('log', 'api')).toMatch(/granted +dangerous mode +Claude wants to run: echo unasked/);
  });

  it("stays marked while the user's own flag is in force, and is off after a restart", async () => {
    const box = standInSandbox();
    expect(await box.run('claude', '--', '--dangerously-skip-permissions')).toMatchObject({ dangerous: true });
    await box.until('claude', { heard: true });
    expect(await box.nsq('set', 'claude', '--dangerous', 'off')).toMatch(/restart is needed/);
    expect(await box.agent('claude')).toMatchObject({ dangerous: true, restartNeeded: true });
    await box.nsq('restart', 'claude');
    await box.until('claude', { heard: true, dangerous: false, restartNeeded: false });
    expect(launches(box).at(-1).args).not.toContain('--dangerously-skip-permissions');
  });
});

describe('the queue', () => {
  async function queuedBehind(prompt: string) {
    const box = standInSandbox();
    await box.run('claude', 'HOLD go', '--name', 'api');
    await box.nsq('wait', 'api', '--for', 'working');
    for (const text of [prompt, 'SAY last']) await box.nsq('send', 'api', '--when-done', text);
    return box;
  }

  it('moves on at each finish, and wait covers all of it', async () => {
    const box = await queuedBehind('SAY second');
    expect(await box.nsq('queue', 'api')).toBe('1. SAY second\n2. SAY last');
    box.write('go', '');
    await box.nsq('wait', 'api');
    expect(await box.nsq('history', 'api')).toMatch(/HOLD go[^]*SAY second[^]*SAY last/);
    expect(await box.agent('api')).toMatchObject({ queued: 0, lastMessage: 'last' });
  });

  it.each([
    ['an interrupt', (box) => box.nsq('interrupt', 'api')],
    ['a restart', (box) => box.nsq('restart', 'api')],
    ['a crash', (box) => box.crash().then(() => box.nsq('up'))],
  ])('is held by %s until it is released', async (_cause, disturb) => {
    const box = await queuedBehind('SAY second');
    await disturb(box);
    await box.until('api', { status: 'idle', queued: 2, queueHeld: true });
    await box.nsq('send', 'api', 'SAY by hand', '--force');
    await box.until('api', { status: 'finished', lastMessage: 'by hand', queued: 2 });
    await box.nsq('queue', 'api', '--release');
    await box.nsq('wait', 'api');
    expect(await box.nsq('last', 'api')).toBe('last');
  });

  it('is held by a failure, and can be cleared', async () => {
    const box = await queuedBehind('FAIL');
    box.write('go', '');
    expect(await box.try(['wait', 'api'])).toMatchObject({ code: 1, stdout: 'failed\n' });
    expect(JSON.parse(await box.nsq('queue', 'api', '--json'))).toEqual({
      prompts: ['SAY last'],
      held: true,
      unconfirmed: 0,
    });
    expect(await box.nsq('queue', 'api', '--clear')).toBe('The queue is empty.');
  });
});

describe('notifications', () => {
  it("give the user's command each event as JSON, and the desktop plain text", async () => {
    const box = standInSandbox();
    box.config(`[notify]\ncommand = 'cat >> "$HOME/told.jsonl"'`);
    box.script('notify-send', `printf '%s\\n' "$@" >> "$HOME/desktop.txt"`);
    await box.run('claude', 'RUN echo "<b>$(true)"', '--name', 'api');
    await box.nsq('wait', 'api', '--for', 'needs-you');
    if (process.platform !== 'darwin') {
      await expect
        .poll(() => box.read(`${box.home}/desktop.txt`))
        .toBe('--app-name=nsq\n--\napi needs you\nClaude wants to run: echo "&lt;b&gt;$(true)"\n');
    }
    await box.nsq('answer', 'api', 'yes');
    const told = () =>
      box
        .read(`${box.home}/told.jsonl`)
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    await expect.poll(told).toMatchObject([
      { type: 'needs-you', session: 'default', agent: { name: 'api' } },
      { type: 'finished', text: '<b>\nexit 0' },
    ]);
  });
});
