import { appendFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { Sandbox } from '../support/sandbox';
import { isRunning, launches, standInSandbox, turn } from '../support/stand-in';

const json = async (box: Sandbox, ...args: string[]) => JSON.parse(await box.nsq(...args, '--json'));
const eventsOf = async (box: Sandbox, ...kinds: string[]) =>
  (await json(box, 'log')).filter(({ event }) => kinds.includes(event)).map(({ agent, event }) => `${agent} ${event}`);

async function withAgents(config: string, ...names: string[]): Promise<Sandbox> {
  const box = standInSandbox();
  box.config(config);
  for (const name of names) await box.run('claude', '--name', name);
  return box;
}

describe('usage', () => {
  it('counts a conversation that is taken over from then on, and is read with no host', async () => {
    const box = await withAgents('', 'first');
    await turn(box, 'first', 'SPEND 1000');
    const { conversation } = await box.agent('first');
    await box.nsq('rm', 'first');
    await box.run('claude', '--name', 'second', '--resume', conversation);
    await turn(box, 'second', 'SPEND 30');
    await box.nsq('sleep', 'second');
    const elsewhere = { type: 'assistant', message: { id: 'x', usage: { input_tokens: 5 } }, timestamp: new Date() };
    appendFileSync(join(box.home, `.claude/projects/all/${conversation}.jsonl`), `${JSON.stringify(elsewhere)}\n`);
    await turn(box, 'second', 'SAY awake');
    await box.run('--name', 'plain', '--', 'cat');
    expect(await box.agents()).toMatchObject([
      { usage: { input: 30, cacheRead: null, cost: null }, memory: expect.toSatisfy((bytes) => bytes > 10e6) },
      { usage: null },
    ]);
    await box.nsq('down');
    for (const file of readdirSync(box.paths().usage)) appendFileSync(join(box.paths().usage, file), '\n{"id":"cut sh');
    expect(await box.nsq('usage')).toMatch(/first \(\w+, removed\) +1k .*\nsecond +30 .*\ntotal +1.03k/);
    expect((await json(box, 'usage', '--by', 'cli')).rows).toMatchObject([{ name: 'claude', input: 1030 }]);
    expect((await json(box, 'usage', '--since', '2999-01-01')).rows).toEqual([]);
  });
});

describe('a rate limit', () => {
  it('holds the queues of its account, and its agents go on in turn after a reboot', async () => {
    const box = await withAgents('[retry]\npause = "1h"', 'a', 'b', 'idle');
    await box.run('claude', '--name', 'other', '--env', 'ANTHROPIC_API_KEY=another');
    for (const name of ['a', 'b']) await box.nsq('send', name, 'LIMIT 12');
    expect((await box.try(['wait', 'a,b'])).code).toBe(1);
    await box.nsq('send', 'a,idle,other', '--when-done', 'SAY queued');
    await box.until('other', { lastMessage: 'queued' });
    expect(await box.agent('idle')).toMatchObject({ queued: 1, queueHeld: false, queueWaits: true });
    await box.crash();
    await box.nsq('up');
    expect(await box.nsq('wait', 'a,b', '--through-limits')).toBe('a finished\nb finished');
    expect(await box.nsq('last', 'a')).toBe('queued');
    const events = await eventsOf(box, 'retried', 'finished');
    expect(events.slice(1, 3)).toEqual([expect.stringMatching(/[ab] retried/), `${events[1][0]} finished`]);
  });

  it('is tried a bounded number of times', async () => {
    const box = await withAgents('[retry]\npause = "0.1s"\nattempts = 2', 'api');
    box.write(join(box.home, 'limited'), '');
    await box.nsq('send', 'api', 'SAY hello');
    expect((await box.try(['wait', 'api', '--through-limits'])).code).toBe(1);
    expect(await box.agent('api')).toMatchObject({ turn: { number: 3 }, retryAt: null, limit: { retries: 2 } });
  });

  it('is not retried after another failure, an interrupt, another prompt, or with retries off', async () => {
    const box = await withAgents('', 'api');
    const retryAfter = async (prompt: string) => {
      await box.nsq('send', 'api', prompt);
      await box.try(['wait', 'api']);
      return (await box.agent('api')).retryAt;
    };
    expect(await retryAfter('FAIL')).toBeNull();
    expect(await retryAfter('LIMIT 3600')).not.toBeNull();
    expect(await box.nsq('interrupt', 'api')).toBe('Cancelled the retry of api.');
    expect(await box.nsq('ls')).toContain('rate limit: no retry');
    expect(await retryAfter('LIMIT 3600')).not.toBeNull();
    expect(await retryAfter('SAY something else')).toBeNull();
    expect(await retryAfter('LIMIT 3600')).not.toBeNull();
    box.config('[retry]\nenabled = false');
    await box.until('api', { retryAt: null });
  });
});

describe('a budget', () => {
  it('interrupts, holds the queue, grants nothing and tells the user', async () => {
    const box = await withAgents('[notify]\ncommand = "cat >> $HOME/told"', 'api');
    await turn(box, 'api', 'SPEND 400');
    expect(await box.nsq('set', 'api', '--budget', '1k', '--dangerous', 'on')).toContain('400 of 1k tokens');
    await box.nsq('send', 'api', '--when-done', 'SPEND 600 HOLD never');
    await box.nsq('send', 'api', '--when-done', 'SAY later');
    expect(await box.try(['wait', 'api'])).toMatchObject({ code: 1, stderr: expect.stringContaining('budget') });
    await box.until('api', { overBudget: 'own', queueHeld: true, dangerous: false, turn: { outcome: 'interrupted' } });
    await expect.poll(() => box.read(join(box.home, 'told'))).toContain('"type":"over-budget"');
    for (const args of [
      ['send', 'api', 'hello'],
      ['queue', 'api', '--release'],
    ])
      expect(await box.try(args)).toMatchObject({ code: 1, stderr: expect.stringContaining('--budget') });
    expect(await box.try(['set', 'api', '--budget', ''])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('single quotes'),
    });
    await box.nsq('set', 'api', '--budget', '2k');
    await box.nsq('queue', 'api', '--release');
    await box.until('api', { lastMessage: 'later', dangerous: true });
  });

  it('for the day counts the agents that were removed', async () => {
    const box = await withAgents('[usage]\ndaily_budget = "1k"', 'gone', 'api');
    await turn(box, 'gone', 'SPEND 900');
    await box.nsq('rm', 'gone');
    await box.nsq('down');
    await box.nsq('up');
    await box.nsq('send', 'api', 'SPEND 100 HOLD never');
    await box.until('api', { overBudget: 'daily', turn: { outcome: 'interrupted' } });
    expect(await box.nsq('usage')).toContain('Daily budget: 1k of 1k tokens.');
    expect(await box.try(['run', 'claude', 'hello'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('daily_budget'),
    });
    box.config('');
    await box.until('api', { overBudget: null });
  });
});

describe('sleep', () => {
  it('keeps the screen and the status through a crash and a reboot, and a prompt wakes it', async () => {
    const box = await withAgents('', 'api');
    await turn(box, 'api', 'SAY good night');
    const { pid, conversation } = await box.agent('api');
    await box.nsq('sleep', 'api');
    expect(isRunning(pid)).toBe(false);
    for (const end of [() => box.killHost(), () => box.crash(), () => box.nsq('down')]) {
      await end();
      await box.nsq('up');
      expect(await box.agent('api')).toMatchObject({ asleep: true, status: 'finished', pid: null });
      expect(await box.nsq('peek', 'api')).toContain('good night');
    }
    expect(await box.nsq('wait', 'api')).toBe('finished');
    expect(launches(box)).toHaveLength(1);
    await box.nsq('send', 'api', '--when-done', 'SAY good morning');
    await box.until('api', { asleep: false, lastMessage: 'good morning', conversation });
  });

  it('comes by itself, but not with a draft, a request or work in the background', async () => {
    const box = await withAgents('', 'draft', 'asks', 'serves', 'rests');
    await box.nsq('keys', 'draft', 'half a thought');
    await box.nsq('send', 'asks', 'RUN true');
    box.write('hold', '');
    await turn(
      box,
      'serves',
      `SH perl -MPOSIX -e 'setsid; exec @ARGV' sh -c 'while [ -e hold ]; do sleep 0.1; done' >/dev/null 2>&1 &`,
    );
    box.config('sleep_after = "0.3s"');
    await box.until('rests', { asleep: true });
    for (const [name, reason] of Object.entries({ draft: 'a draft', asks: 'needs you', serves: 'in the background' }))
      expect(await box.try(['sleep', name])).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
    rmSync(join(box.project, 'hold'));
    await box.until('serves', { asleep: true });
  });

  it('ends with typing in the workspace, which shows usage too', async () => {
    const box = await withAgents('', 'api');
    await turn(box, 'api', 'SPEND 1500');
    const terminal = box.open();
    await terminal.until('stand-in began');
    terminal.type('\x1dZ');
    await terminal.until('api is asleep');
    terminal.type('SAY awake\r');
    await box.until('api', { lastMessage: 'awake' });
    terminal.type('\x1d$');
    await terminal.until(/api +█+ +1.5k[^]*\d+ MB/);
  });

  it('keeps what was typed as a draft if the agent cannot start', async () => {
    const box = await withAgents('', 'api');
    await turn(box, 'api', 'SAY bye');
    await box.nsq('sleep', 'api');
    rmSync(join(box.bin, 'claude'));
    await box.nsq('keys', 'api', 'precious words');
    await box.until('api', { status: 'stopped', asleep: false });
    await expect.poll(() => box.read(box.paths().prompts)).toContain('precious words');
  });
});
