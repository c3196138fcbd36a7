import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { sumOf } from '../../../lib/protocol/usage';
import { CLIS } from '../../support/clis';
import { EACH_CLI, SAMPLED_CLIS } from '../support/extent';
import { gate, NAME, Subject } from '../support/subject';

const CARRY_ON = 'Carry on with it.';
const json = async (agent: Subject, ...args: string[]) => JSON.parse(await agent.box.nsq(...args, '--json'));
const tokens = ({ input, output, cacheRead, cacheWrite }: Record<string, number>) => ({
  input,
  output,
  cacheRead,
  cacheWrite,
});
const usageOf = async (agent: Subject) => (await agent.box.agent(NAME)).usage;

/** No CLI records the call that gives a conversation its title. Qwen Code makes none, and its compaction looks like one. */
const billed = ({ model, cli }: Subject, from = 0) =>
  tokens(sumOf(model.billed.slice(from).filter(({ aside }) => !aside || cli.kind === 'qwen')));

async function turn(agent: Subject, ...steps: Parameters<Subject['send']>): Promise<void> {
  await agent.send(...steps);
  await agent.nsq('wait');
}

describe.each(EACH_CLI)('$name', (cli) => {
  it('has spent what the server billed, through a subagent, a restart, a compaction and a crash', async () => {
    const agent = await Subject.forTest(cli);
    const { box, model } = agent;
    await agent.launch();
    await agent.nsq('set', '--dangerous', 'on', '--for', '10m');
    await turn(agent, { run: 'true' }, { say: 'One.' });
    const usage = await usageOf(agent);
    expect(tokens(usage)).toEqual(billed(agent));
    const last = model.billed.findLast(({ aside }) => !aside);
    expect(usage.context.used).toBeGreaterThanOrEqual(last.input + last.cacheRead);
    expect(usage.context.used).toBeLessThanOrEqual(last.input + last.cacheRead + last.cacheWrite + last.output);
    expect(usage.context.size).toBeGreaterThanOrEqual(100_000);
    expect(usage.cost).toEqual(cli.kind === 'claude' ? expect.any(Number) : null);

    const billedBefore = model.billed.length;
    await turn(agent, { delegate: agent.script({ say: 'From the side.' }) }, { say: 'Two.' });
    await expect.poll(async () => tokens(await usageOf(agent))).toEqual(billed(agent));
    const [one, ...later] = await json(agent, 'turns', NAME);
    expect(one.usage).toEqual(usage);
    expect(tokens(sumOf(later.map((each) => each.usage)))).toEqual(billed(agent, billedBefore));

    await agent.nsq('restart');
    await turn(agent, { say: 'Three.' });
    const beforeCompaction = model.billed.length;
    await agent.nsq('send', cli.kind === 'qwen' ? '/compress' : '/compact');
    await expect.poll(() => model.billed.length).toBeGreaterThan(beforeCompaction);
    // To the server, OpenCode 1's compaction looks like a title.
    // Gemini CLI does not record its own.
    model.billed[beforeCompaction].aside = cli.kind === 'gemini';
    await expect
      .poll(async () => [tokens(await usageOf(agent)), billed(agent)])
      .toSatisfy(([a, b]) => a.input === b.input);
    await box.until(NAME, { status: expect.stringMatching(/finished|idle/) });
    await box.crash();
    await box.nsq('up');
    await agent.follow();
    await turn(agent, { say: 'Four.' });
    const total = await usageOf(agent);
    expect(tokens(total)).toEqual(billed(agent));
    await agent.nsq('rm');
    expect((await json(agent, 'usage')).rows).toMatchObject([
      { name: NAME, removed: true, ...tokens(total), cost: total.cost },
    ]);
  });
});

describe.each(SAMPLED_CLIS)('$name', (cli) => {
  it('is carried on after a rate limit, and its queue then moves', async () => {
    const agent = await Subject.forTest(cli);
    agent.box.config('[retry]\npause = "2s"\n');
    await agent.launch();
    agent.model.script(CARRY_ON, { say: 'Carried on.' });
    const held = gate();
    await agent.send({ after: held.after, fail: 429, retryAfterMs: 300 });
    await agent.nsq('send', '--when-done', agent.script({ say: 'From the queue.' }));
    held.open();
    if (cli.kind === 'opencode') await agent.has({ status: 'working', detail: expect.stringMatching(/^retrying/) });
    // It gives up only after a minute and a half.
    if (cli === CLIS.opencode2) return;
    expect(await agent.nsq('wait', '--through-limits')).toBe('finished');
    expect(await agent.nsq('last')).toBe('From the queue.');
    expect(await agent.box.nsq('log')).toMatch(/limited +rate limit: retry at[^]*retried +attempt 1/);
  });

  it('is interrupted at its budget, sleeps, and wakes for a key with its conversation', async () => {
    const agent = await Subject.forTest(cli);
    const { box } = agent;
    await agent.launch();
    await agent.nsq('set', '--dangerous', 'on', '--for', '10m', '--budget', '5k');
    const first = await agent.send({ run: 'true', tokens: { input: 6000 } }, { say: 'On and on. ', endless: true });
    await agent.has({ status: 'idle', overBudget: 'own', turn: { outcome: 'interrupted' } });
    await agent.nsq('set', '--budget', 'off');
    await agent.converse('Before the night.');

    await agent.shows('Before the night.');
    await expect.poll(async () => (await box.try(['sleep', NAME])).stderr).toBe('');
    expect(await box.agent(NAME)).toMatchObject({ asleep: true, status: 'finished', pid: null, memory: 0 });
    expect(await agent.nsq('peek')).toContain('Before the night.');
    const prompt = agent.script({ say: 'Good morning.' });
    await agent.nsq('keys', prompt, 'Enter');
    await box.nsq('reload');
    await agent.finishesWith('Good morning.');
    agent.expectHeardAlone(prompt);
    expect(agent.heardByModel).toContain(first);

    box.write('night.hold', '');
    await turn(
      agent,
      { run: `perl -MPOSIX -e 'setsid; exec @ARGV' job night >/dev/null 2>&1 & sleep 0.2` },
      { say: 'Started.' },
    );
    expect(await agent.refusal('sleep')).toMatch(/work in the background/);
  });
});

it("Codex tells of its account's limit, and is carried on at the reset", async () => {
  const agent = await Subject.forTest(CLIS.codex);
  await agent.launch();
  agent.model.limit = { usedPercent: 42, resetsAtMs: Date.now() + 3_600_000 };
  await agent.converse();
  expect((await json(agent, 'usage')).limits).toMatchObject([{ cli: 'codex', window: '5 hours', usedPercent: 42 }]);
  expect(await agent.refusal('set', '--budget', '$5')).toContain('reports no cost');
  await agent.send({ limitedForMs: 8000 }, { say: 'After the reset.' });
  expect((await agent.box.try(['wait', NAME])).code).toBe(1);
  const { retryAt, limit } = await agent.box.agent(NAME);
  expect(Math.abs(Date.parse(limit.resetsAt) - agent.model.limit.resetsAtMs)).toBeLessThan(1001);
  expect(retryAt > limit.resetsAt).toBe(true);
  await agent.finishesWith('After the reset.');
});

it("Claude Code keeps the user's status line, and resumes by itself on a subscription", async () => {
  const command = String.raw`read -r line && printf '\033[31mmine\033[m %s' "$(printf %s "$line" | grep -c total_cost_usd)"`;
  const agent = await Subject.forTest(CLIS.claude, { statusLine: { type: 'command', command } });
  const { box, model } = agent;
  delete box.env.ANTHROPIC_API_KEY;
  box.env.CLAUDE_CODE_OAUTH_TOKEN = 'sk-ant-oat01-scripted';
  const file = join(box.home, '.claude/settings.json');
  const settings = box.read(file);
  await agent.launch();
  model.limit = { usedPercent: 42, resetsAtMs: Date.now() + 3_600_000 };
  await agent.converse();
  await agent.shows('mine 1');
  expect(box.read(file)).toBe(settings);
  await expect
    .poll(async () => (await json(agent, 'usage')).limits)
    .toMatchObject([{ window: '5 hours', usedPercent: 42 }]);
  box.write(file, settings.replace('mine', 'changed'));
  await agent.converse('Again.');
  await agent.shows('changed 1');
  box.write(file, settings);
  await agent.send({ limitedForMs: 3_600_000 });
  await box.until(NAME, {
    status: 'failed',
    retryAt: null,
    limit: { carriedOnBy: 'cli', resetsAt: expect.any(String) },
  });
});

it.each([CLIS.opencode1, CLIS.opencode2])('$name reports the cost of a model that has a price', async (cli) => {
  const agent = await Subject.forTest(cli);
  const file = join(agent.box.home, '.config/opencode/opencode.json');
  const settings = JSON.parse(agent.box.read(file));
  settings.provider.scripted.models.model.cost = { input: 1, output: 10 };
  agent.box.write(file, JSON.stringify(settings));
  await agent.launch();
  await turn(agent, { say: 'Dear.', tokens: { input: 200_000, output: 30_000, cacheRead: 0 } });
  expect((await usageOf(agent)).cost).toBeCloseTo(0.5);
  expect(await agent.nsq('set', '--budget', '$5')).toContain('$0.50 of $5.00');
});

it('Codex does not sleep under a menu of its own', async () => {
  const agent = await Subject.forTest(CLIS.codex);
  await agent.launch();
  await agent.converse();
  await agent.nsq('send', '/model');
  await agent.shows(/Select model/i);
  await expect.poll(() => agent.refusal('sleep')).toContain('a menu open');
});

it.each([CLIS.opencode1, CLIS.opencode2])('$name sleeps after a prompt has replaced its draft', async (cli) => {
  const agent = await Subject.forTest(cli);
  await agent.launch();
  await agent.converse();
  await agent.nsq('keys', 'unsent');
  await agent.shows('unsent');
  expect(await agent.refusal('sleep')).toContain('a draft');
  await agent.nsq('send', '--force', agent.script({ say: 'Replaced.' }));
  await agent.finishesWith('Replaced.');
  await expect.poll(async () => (await agent.box.try(['sleep', NAME])).stderr).toBe('');
});
