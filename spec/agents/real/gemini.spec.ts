import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { SYNTAX } from '../../../lib/agents/kinds/gemini/arguments';
import { CLIS, putFile } from '../../support/clis';
import { IS_WHOLE_RUN } from '../support/extent';
import { gate, NAME, Subject } from '../support/subject';

// Longer than the driver takes to act on a title.
const TITLE_COUNTS_WITHIN_MS = 4000;

const create = (settings?: object) => Subject.forTest(CLIS.gemini, settings);
const queueOf = async (agent: Subject) => JSON.parse(await agent.nsq('queue', '--json'));

function changeSettings({ box }: Subject, change: (settings) => void): void {
  const file = join(box.home, '.gemini/settings.json');
  const settings = JSON.parse(box.read(file));
  change(settings);
  putFile(file, settings);
}

async function forgeTitle(agent: Subject, title: string): Promise<void> {
  const terminal = execFileSync('ps', ['-o', 'tty=', '-p', String(agent.info.pid)], { encoding: 'utf8' });
  appendFileSync(`/dev/${terminal.trim()}`, `\x1b]0;${title}\x07`);
  await delay(TITLE_COUNTS_WITHIN_MS);
}

describe.runIf(IS_WHOLE_RUN)('Gemini CLI', () => {
  it('runs as an ordinary user, and a title from another program neither approves nor moves the queue', async () => {
    const agent = await create();
    const hold = agent.box.write('slow.hold', '');
    await agent.launch();
    await agent.nsq('set', '--dangerous', 'on', '--for', '10m');
    await agent.send({ run: 'id -u > user; job slow' }, { say: 'The first.' });
    await expect.poll(() => agent.made('slow.began')).toBe(true);
    expect(Number(agent.box.read('user'))).toBeGreaterThan(0);
    const second = agent.script({ say: 'The second.' });
    await agent.nsq('send', '--when-done', second);
    for (const title of ['✋  Action Required (project)', '◇  Ready (project)']) await forgeTitle(agent, title);
    expect(await agent.nsq('peek')).toContain('Type your message');
    expect(await queueOf(agent)).toMatchObject({ prompts: [second], held: false });
    rmSync(hold);
    await agent.finishesWith('The second.');
    expect(agent.takeStatuses()).toEqual(['working', 'finished', 'working', 'finished']);
  });

  it('shows each request of one response in turn, and takes no prompt in its shell mode or under a menu', async () => {
    const agent = await create();
    await agent.launch();
    const note = join(agent.box.project, 'note.txt');
    const commands = ['job a', 'ls', 'job a b\njob c'].map((run) => ({ run }));
    await agent.send({ all: [...commands, { write: note, content: 'Noted\n' }] }, { say: 'All done.' });
    for (const body of ['job a', 'job a b\njob c', '@@\n+Noted']) {
      await agent.has({ requests: [{ body, answerable: true }] });
      await agent.nsq('answer', 'yes');
    }
    await agent.finishesWith('All done.');
    expect(['a.ended', 'c.ended', 'note.txt'].map((file) => agent.made(file))).toEqual([true, true, true]);

    // Its second row opens an editor here.
    await agent.send({ write: join(agent.box.project, 'package.json'), content: '{}\n' });
    await agent.has({ requests: [{ alwaysEffect: null, answerable: true }] });
    await agent.nsq('answer', 'no');
    await agent.reaches('idle');

    await agent.nsq('keys', '!');
    await agent.shows(/shell mode/i);
    expect(await agent.refusal('send', '--force', 'touch by-shell')).toContain('shell mode');
    await agent.nsq('keys', 'Escape');
    await expect.poll(() => agent.nsq('peek')).not.toMatch(/shell mode/i);
    await agent.nsq('send', '--force', '/model');
    await agent.shows(/Select Model/i);
    await agent.nsq('send', '--when-done', agent.script({ say: 'After the menu.' }));
    await agent.refusal('sleep');
    await agent.has({ queued: 1, queueHeld: false });
    await agent.nsq('keys', 'Escape');
    await agent.finishesWith('After the menu.');

    const { after, open } = gate();
    await agent.modelHears(await agent.send({ say: 'Not cleared.', after }));
    expect(await agent.refusal('send', '/clear')).toContain('only when it is at rest');
    open();
    await agent.finishesWith('Not cleared.');
    agent.expectHeardAlone(await agent.converse());
  });

  it('tells of its retries, and needs you at a dialog of its own, as for a model that is gone', async () => {
    const agent = await create();
    await agent.launch('--model', 'gemini-2.5-pro');
    await agent.send({ fail: 429, retryAfterMs: 600_000 });
    await agent.has({ status: 'working', detail: expect.stringMatching(/^retrying \(attempt \d/) });
    await agent.nsq('interrupt');
    await agent.has({ status: 'idle', detail: null });
    await agent.send({ fail: 404 });
    expect((await agent.reaches('needs-you')).requests).toMatchObject([{ answerable: false }]);
    await agent.nsq('set', '--dangerous', 'on', '--for', '10m');
    expect(await agent.refusal('answer', 'yes')).toContain('Only its pane');
  });

  it('keeps its first prompt at the trust dialog, and runs it once when it has started itself again', async () => {
    const agent = await create();
    const stranger = join(agent.box.root, 'stranger');
    mkdirSync(stranger);
    const first = agent.script({ say: 'Trusted.' });
    await agent.launch(first, '--cwd', stranger);
    await agent.has({ status: 'needs-you', detail: expect.stringContaining('trust') });
    expect(await agent.refusal('send', 'Hello')).toContain('needs you');
    expect(await agent.refusal('answer', 'yes')).toContain('Only its pane');
    expect(agent.model.exchanges).toEqual([]);
    await agent.nsq('keys', '1');
    await agent.finishesWith('Trusted.');
    expect(agent.model.requestsFor(first)).toHaveLength(1);
  });

  it('needs you at its sign-in, and has nothing typed into that', async () => {
    const agent = await create({ security: {} });
    delete agent.box.env.GEMINI_API_KEY;
    const first = agent.script({ say: 'Signed in.' });
    await agent.launch(first);
    await agent.shows(/authenticate/i);
    expect((await agent.box.try(['wait', NAME])).code).toBe(3);
    expect((await queueOf(agent)).prompts).toEqual([first]);
  });

  it('is told apart from another in its folder, and followed through /clear, /resume and its own --resume', async () => {
    const agent = await create();
    const { box } = agent;
    await agent.launch();
    await box.run('gemini', '--name', 'other');
    await agent.converse('Mine.');
    const { conversation } = agent.info;
    await box.nsq('send', 'other', agent.script({ say: 'Theirs.' }));
    await box.until('other', { status: 'finished', lastMessage: 'Theirs.' });
    await box.nsq('rm', 'other');
    await agent.nsq('send', '/clear');
    await expect.poll(() => agent.info.conversation).not.toBe(conversation);
    await agent.nsq('send', '/resume');
    await agent.shows('#2');
    await agent.nsq('keys', 'Down');
    await agent.shows('❯ #2');
    await agent.nsq('keys', 'Enter');
    await agent.has({ conversation });
    await agent.converse('Mine again.');
    expect(agent.heardByModel).toContain('Mine.');

    await agent.nsq('rm');
    await agent.launch('--', '--resume', conversation);
    await agent.has({ conversation });
    await agent.converse('Mine once more.');
    expect(agent.heardByModel).toContain('Mine again.');
    expect(await agent.nsq('history')).toMatch(/Mine\.[^]*Mine again\.[^]*Mine once more\./);
  });

  it('resumes in its own worktree, with the model chosen since, and out of the plan mode that it has left', async () => {
    const agent = await create({ experimental: { worktrees: true } });
    const { box } = agent;
    const git = (...args) => execFileSync('git', args, { cwd: box.project, env: box.env, encoding: 'utf8' });
    git('-c', 'user.name=Spec', '-c', 'user.email=spec@example.com', 'commit', '--allow-empty', '-qm', 'First');
    await agent.launch('--plan', '--model', 'gemini-2.5-pro', '--', '--worktree', 'side');
    await agent.send({ plan: '# Paint' }, { say: 'Thought again.' }, { say: 'Unused.' });
    await agent.has({ requests: [{ kind: 'plan', body: '# Paint' }] });
    await agent.nsq('answer', 'no', '--text', 'Use blue.');
    await agent.finishesWith('Thought again.');
    expect(agent.heardByModel).toContain('Use blue.');
    await agent.send({ plan: '# Paint it blue' }, { say: 'Approved.' });
    await agent.has({ requests: [{ body: '# Paint it blue' }] });
    await agent.nsq('answer', 'yes');
    await agent.finishesWith('Approved.');
    await agent.nsq('send', '/model set flash');
    await agent.shows('Model set to flash');
    await expect.poll(() => agent.nsq('explain')).toContain('model-changed');
    await agent.nsq('restart');
    await agent.send({ run: 'touch here' }, { say: 'Touched.' });
    await agent.has({ requests: [{ body: 'touch here' }] });
    await agent.nsq('answer', 'yes');
    await agent.finishesWith('Touched.');
    expect(JSON.parse(agent.heardByModel).model).toMatch(/flash/);
    expect(agent.made('.gemini/worktrees/side/here')).toBe(true);
    expect(git('worktree', 'list').trim().split('\n')).toHaveLength(2);
  });

  it('stays out of the plan mode that it has left, in another conversation too', async () => {
    const agent = await create();
    await agent.launch('--plan');
    await agent.send({ plan: '# Paint' }, { say: 'Approved.' });
    await agent.has({ requests: [{ kind: 'plan' }] });
    await agent.nsq('answer', 'yes');
    await agent.finishesWith('Approved.');
    await agent.nsq('send', '/clear');
    await agent.converse('Afresh.');
    await agent.nsq('restart');
    await agent.send({ run: 'job again' });
    await agent.has({ requests: [{ body: 'job again' }] });
  });

  it("leads only with nsq's server in the user's own settings", async () => {
    const agent = await create();
    const { box, model } = agent;
    expect((await box.try(['run', 'gemini', '--lead'])).stderr).toContain('gemini mcp add');
    expect(await box.agents()).toEqual([]);
    execFileSync('gemini', ['mcp', 'add', '--scope', 'user', 'nsq', 'nsq', 'mcp'], { env: box.env, cwd: box.project });
    const errand = model.script('Find the word.', { say: 'The word is marmalade.' });
    await agent.launch('--lead');
    await agent.send(
      { tool: 'mcp_nsq_start_agent', input: { cli: 'gemini', name: 'helper', prompt: errand } },
      { tool: 'mcp_nsq_wait_for_agent', input: { agent: 'helper', timeoutSeconds: 200 } },
      { say: 'Found.' },
    );
    await agent.has({ requests: [{ text: expect.stringContaining('start_agent'), answerable: true }] });
    await agent.nsq('set', '--dangerous', 'on', '--for', '10m');
    await agent.finishesWith('Found.');
    expect(await box.agent('helper')).toMatchObject({ startedBy: agent.info.id, status: 'finished' });
    expect(agent.heardByModel).toContain('marmalade');
  });

  it.each([
    { name: 'on the alternate screen, with no colours', ui: { useAlternateBuffer: true }, env: { NO_COLOR: '1' } },
    {
      name: 'with a fixed title, and its box kept under a dialog',
      ui: { dynamicWindowTitle: false, collapseDrawerDuringApproval: false },
    },
  ])('is followed $name', async ({ ui, env }) => {
    const agent = await create();
    changeSettings(agent, (settings) => (settings.ui = ui));
    Object.assign(agent.box.env, env);
    await agent.launch();
    await agent.send({ run: 'job styled' }, { say: 'It ran.' });
    await agent.has({ requests: [{ body: 'job styled', answerable: true }] });
    await agent.nsq('answer', 'yes');
    await agent.finishesWith('It ran.');
    expect(agent.takeStatuses()).toEqual(['working', 'needs-you', 'working', 'finished']);
  });

  it('has no flag in its help whose values nsq would take for a prompt, and doctor finds it', async () => {
    const { box } = await create();
    const help = execFileSync('gemini', ['--help'], { env: box.env, encoding: 'utf8' }).split('Options:')[1];
    const flags = [...help.matchAll(/^ +(?:(-\w), )?(--[\w-]+)[^]*?\[(boolean|string|array)\]/gm)];
    expect(flags.length).toBeGreaterThan(15);
    const misread = flags.flatMap(([, short, long, type]) =>
      [short, long].filter((name) => name && SYNTAX.switches.includes(name) !== (type === 'boolean')),
    );
    expect(misread).toEqual([]);
    const version = JSON.parse(readFileSync('spec/agents/clis/package.json', 'utf8')).dependencies[
      '@google/gemini-cli'
    ];
    expect((await box.try(['doctor'])).stdout).toMatch(new RegExp(`Gemini CLI.*${version}`));
  });
});
