import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { CLIS, putFile } from '../../support/clis';
import { SAMPLED_CLIS } from '../support/extent';
import { gate, NAME, Subject } from '../support/subject';

const { claude, codex, opencode2 } = CLIS;

const queueOf = async (agent: Subject) => JSON.parse(await agent.nsq('queue', '--json'));

describe.each(SAMPLED_CLIS)('$name', (cli) => {
  it('never runs a first prompt that was cleared, and keeps a prompt that was typed as it died', async () => {
    const agent = await Subject.forTest(cli);
    const { box, model } = agent;
    const hold = box.write('start.hold', '');
    box.script(cli.kind, `[ -t 0 ] && while [ -e '${hold}' ]; do sleep 0.05; done\nexec '${cli.executable}' "$@"`);
    const cleared = agent.script({ say: 'Unwanted.' });
    await agent.launch(cleared);
    expect(await agent.nsq('queue', '--clear')).toBe('The queue is empty.');
    rmSync(hold);
    await agent.converse();
    await agent.nsq('wait');
    expect(agent.heardByModel).not.toContain(cleared);

    const { pid } = agent.info;
    process.kill(-pid, 'SIGSTOP');
    const prompts = [agent.script({ say: 'The first.' }), agent.script({ say: 'The second.' })];
    for (const prompt of prompts) await agent.nsq('send', '--when-done', prompt);
    await expect.poll(() => agent.nsq('explain')).toContain(prompts[0]);
    process.kill(-pid, 'SIGKILL');
    await agent.reaches('exited');
    expect(await queueOf(agent)).toEqual({ prompts, held: true, unconfirmed: 1 });
    await agent.nsq('start');
    // Its own record shows that it did not arrive.
    await expect.poll(() => queueOf(agent)).toEqual({ prompts, held: true, unconfirmed: 0 });
    expect((await box.try(['wait', NAME])).code).toBe(1);
    await agent.nsq('queue', '--release');
    await agent.nsq('wait');
    expect(await agent.nsq('last')).toBe('The second.');
    expect(prompts.map((prompt) => model.requestsFor(prompt).length)).toEqual([1, 1]);
  });

  // Qwen Code does not confirm one in the time that `send` waits.
  it.skipIf(cli === CLIS.qwen)('takes a prompt of over a megabyte, whole', async () => {
    const agent = await Subject.forTest(cli);
    await agent.launch();
    await agent.converse();
    const input = `${'Überall ähnliche Wörter für größere Übungen.\n'.repeat(22_000)}${agent.script({ say: 'Read.' })}`;
    expect(await agent.box.try(['send', NAME, '-'], { input })).toMatchObject({ code: 0, stderr: '' });
    await agent.nsq('wait');
    expect((await queueOf(agent)).prompts).toEqual([]);
    // Copilot CLI gives the model the name of a file that holds it.
    const file = /<pasted_content file=\\"(.+?)\\"/.exec(agent.heardByModel)?.[1];
    const texts = file ? [agent.box.read(file)] : agent.model.exchanges.flatMap(({ userTexts }) => userTexts);
    expect(texts.some((text) => text.includes(input))).toBe(true);
  });
});

describe.each([claude, codex])('$name', (cli) => {
  it('keeps its first prompt, off its command line, through a restart and a down at the trust dialog', async () => {
    const agent = await Subject.forTest(cli, { sandbox_mode: undefined, approval_policy: undefined });
    const { box } = agent;
    const stranger = join(box.root, 'stranger');
    mkdirSync(join(stranger, '.git'), { recursive: true });
    box.write(join(stranger, '.git/HEAD'), 'ref: refs/heads/main\n');
    const first = agent.script({ say: 'At last.' });
    await agent.launch(first, '--cwd', stranger);
    const { pid } = await agent.reaches('needs-you');
    expect(execFileSync('ps', ['-ww', '-o', 'args=', '-p', String(pid)], { encoding: 'utf8' })).not.toContain(first);
    await agent.nsq('restart');
    expect(await queueOf(agent)).toEqual({ prompts: [first], held: true, unconfirmed: 0 });
    await box.nsq('down');
    cli.configure({ home: box.home, projects: [stranger], modelUrl: agent.model.url });
    await box.nsq('up');
    await agent.nsq('queue', '--release');
    await agent.nsq('wait');
    expect(await agent.nsq('last')).toBe('At last.');
    expect(agent.model.requestsFor(first)).toHaveLength(1);
  });

  it('needs you at its sign-in, and has nothing typed into that', async () => {
    const agent = await Subject.forTest(cli, { model_provider: undefined });
    const settings = join(agent.box.home, '.claude.json');
    if (cli === claude) putFile(settings, { ...JSON.parse(agent.box.read(settings)), customApiKeyResponses: {} });
    const screen = cli === claude ? /use this API key/ : /Sign in with ChatGPT/;
    const first = agent.script({ say: 'Signed in.' });
    await agent.launch(first);
    await agent.shows(screen);
    expect((await agent.box.try(['wait', NAME])).code).toBe(3);
    expect(await agent.refusal('send', 'Hello')).toContain('needs you');
    expect(await agent.nsq('peek')).toMatch(screen);
    expect((await queueOf(agent)).prompts).toEqual([first]);
  });
});

it('OpenCode 2 is not given a prompt again that it has kept in its inbox', async () => {
  const agent = await Subject.forTest(opencode2);
  const { box } = agent;
  await agent.launch();
  await agent.modelHears(await agent.send({ say: 'Never.', after: gate().after }));
  const typedAt = new Date().toISOString();
  const kept = await agent.send({ say: 'Kept.' });
  await box.nsq('down');
  // As if the host had died before it heard of that prompt.
  const state = JSON.parse(box.read(box.paths().state));
  Object.assign(state.agents[0], { queue: [kept], queueHeld: true, unconfirmedSince: [typedAt] });
  box.write(box.paths().state, JSON.stringify(state));
  await box.nsq('up');
  await expect.poll(async () => (await queueOf(agent)).unconfirmed).toBe(0);
  expect((await queueOf(agent)).prompts).toEqual([]);
  await agent.follow();
  await agent.modelHears(await agent.send({ say: 'Carried on.' }));
  agent.expectHeardAlone(kept);
});

it('Claude Code has a prompt held, and out of its box, that Escape took back during a hook', async () => {
  const command = 'while [ -e hook.hold ]; do sleep 0.05; done';
  const agent = await Subject.forTest(claude, {
    hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] },
  });
  const hold = agent.box.write('hook.hold', '');
  await agent.launch();
  const prompt = agent.script({ say: 'Not dropped.' });
  const refusal = agent.refusal('send', prompt);
  await agent.reaches('working');
  await agent.nsq('keys', 'Escape');
  expect(await refusal).toMatch(/interrupted before.*held/);
  rmSync(hold);
  await agent.nsq('queue', '--release');
  await agent.finishesWith('Not dropped.');
  agent.expectHeardAlone(prompt);
});

it('Codex has a prompt held, and not joined to the next, that Ctrl+C put back in its box', async () => {
  const agent = await Subject.forTest(codex);
  await agent.launch();
  await agent.modelHears(await agent.send({ say: 'Too late.', after: gate().after }));
  const waiting = await agent.send({ say: 'Not dropped.' });
  await agent.nsq('keys', 'C-c');
  await agent.has({ status: 'idle', queued: 1, queueHeld: true });
  await agent.shows(`› ${waiting}`);
  agent.expectHeardAlone(await agent.converse());
  await agent.nsq('queue', '--release');
  await agent.finishesWith('Not dropped.');
  agent.expectHeardAlone(waiting);
});

it('Claude Code with no key left that submits is sent nothing', async () => {
  const agent = await Subject.forTest(claude);
  const bindings = [{ context: 'Chat', bindings: { enter: 'chat:newline' } }];
  putFile(join(agent.box.home, '.claude/keybindings.json'), { bindings });
  await agent.launch();
  expect(await agent.refusal('send', 'Hello')).toContain('no key that nsq can press');
  expect((await queueOf(agent)).prompts).toEqual([]);
});

describe("Claude Code's prompt hook", () => {
  const withHook = (command: string) =>
    Subject.forTest(CLIS.claude, { hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] } });

  it('fails the turn when it stops a prompt that it leaves in the conversation', async () => {
    const agent = await withHook(`if grep -q halt; then echo '{"continue":false,"stopReason":"not now"}'; fi`);
    await agent.launch();
    await agent.converse();
    await agent.nsq('send', 'Please halt.');
    expect((await agent.box.try(['wait', NAME])).code).toBe(1);
    await agent.has({ status: 'failed', detail: 'Operation stopped by hook: not now' });
    await agent.converse('Next.');
  });

  it('leaves a prompt in the queue alone when it is interrupted', async () => {
    const agent = await withHook('while [ -e slow.hold ]; do sleep 0.1; done');
    await agent.launch();
    await agent.converse();
    agent.box.write('slow.hold', '');
    const prompt = await agent.send({ say: 'Once.' });
    await agent.nsq('interrupt');
    rmSync(join(agent.box.project, 'slow.hold'));
    await agent.has({ queued: 1, queueHeld: true });
    await expect.poll(() => agent.nsq('peek')).not.toContain(prompt);
    await agent.nsq('queue', '--release');
    await agent.finishesWith('Once.');
    expect(agent.heardByModel.split(prompt)).toHaveLength(2);
  });
});
