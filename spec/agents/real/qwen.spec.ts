import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { SYNTAX } from '../../../lib/agents/kinds/qwen/arguments';
import { sumOf } from '../../../lib/protocol/usage';
import { CLIS, putFile } from '../../support/clis';
import { IS_WHOLE_RUN } from '../support/extent';
import { gate, NAME, Subject } from '../support/subject';

const { qwen } = CLIS;
const queueOf = async (agent: Subject) => JSON.parse(await agent.nsq('queue', '--json'));

async function started(settings?: object, ...args: string[]): Promise<Subject> {
  const agent = await Subject.forTest(qwen, settings);
  await agent.launch(...args);
  return agent;
}

// Each start takes it ten seconds, so these are left to the soak.
describe.runIf(IS_WHOLE_RUN)('Qwen Code', () => {
  it('has no flag in its help whose values nsq would take for a prompt, or the reverse', async () => {
    const { box } = await Subject.forTest(qwen);
    const help = execFileSync(qwen.executable, ['--help'], { env: box.env, encoding: 'utf8' });
    const flags = [...help.matchAll(/^ +(-[\w-]+(?:, -[\w-]+)*) .*?\[(boolean|array|string|number)\]/gm)];
    expect(flags.length).toBeGreaterThan(40);
    const kindOf = (name: string) =>
      SYNTAX.switches.includes(name) ? 'boolean' : SYNTAX.lists.includes(name) ? 'array' : 'value';
    const misread = flags.flatMap(([, names, kind]) =>
      names.split(', ').filter((name) => kindOf(name) !== kind.replace(/string|number/, 'value')),
    );
    expect(misread).toEqual([]);
  });

  it('keeps a draft through an interrupt, and gives back the prompts of its own queue', async () => {
    const agent = await started();
    await agent.modelHears(await agent.send({ say: 'Too late.', after: gate().after }));
    await agent.nsq('keys', 'half typed');
    await agent.shows('half typed');
    await agent.nsq('interrupt');
    await agent.reaches('idle');
    await agent.nsq('keys', ' and more');
    await agent.shows('half typed and more');
    expect(await agent.refusal('send', 'Anything')).toContain('draft');

    const held = agent.script({ say: 'Too late.', after: gate().after });
    await agent.nsq('send', '--force', held);
    await agent.modelHears(held);
    const waiting = [await agent.send({ say: 'One of two.' }), await agent.send({ say: 'Two of two.' })];
    await agent.nsq('interrupt');
    await agent.has({ status: 'idle', queued: 2, queueHeld: true });
    await agent.nsq('queue', '--release');
    await agent.finishesWith('Two of two.');
    for (const prompt of waiting) agent.expectHeardAlone(prompt);
  });

  it('types no prompt onto one that Escape has put back, into a menu, or in shell mode', async () => {
    const agent = await started();
    await agent.converse();
    const own = agent.script({ say: 'Too late.', after: gate().after });
    await agent.nsq('keys', own);
    await agent.shows(own);
    await agent.nsq('keys', 'Enter');
    await agent.modelHears(own);
    await agent.nsq('keys', 'Escape');
    await agent.reaches('idle');
    expect(await agent.refusal('send', 'Anything')).toContain('draft');

    const sent = agent.script({ say: 'Too late.', after: gate().after });
    await agent.nsq('send', '--force', sent);
    await agent.modelHears(sent);
    await agent.nsq('keys', 'Escape');
    await agent.has({ status: 'idle' });
    agent.expectHeardAlone(await agent.converse('Alone.'));

    expect(await agent.refusal('send', '/nowhere')).toContain('no command /nowhere');
    await agent.nsq('send', '/theme');
    await agent.shows('Select Theme');
    expect(await agent.refusal('send', 'Anything')).toContain('menu');
    await agent.nsq('keys', 'Escape');
    await agent.shows('Type your message');
    await agent.nsq('keys', '!');
    await agent.shows(/shell mode/i);
    expect(await agent.refusal('send', '--force', 'touch ran')).toContain('shell mode');
  });

  it('takes a prompt that is too long to paste, whole', async () => {
    const agent = await started();
    await agent.converse();
    const input = `${'Überall ähnliche Wörter für größere Übungen.\n'.repeat(1500)}${agent.script({ say: 'Read.' })}`;
    // Its turn can begin later than `send` waits.
    expect((await agent.box.try(['send', NAME, '-'], { input })).stderr).toMatch(/^$|held/);
    await agent.finishesWith('Read.');
    await expect.poll(async () => (await queueOf(agent)).prompts.length, { timeout: 15_000 }).toBe(0);
    agent.expectHeardAlone(input);
  });

  it('works until a subagent in the background is done, which cannot ask, and counts what that spends', async () => {
    const agent = await started();
    const { after, open } = gate();
    const task = agent.script({ run: 'job unasked', after }, { say: 'Refused.' });
    const delegation = { tool: 'agent', input: { description: 'Side task', prompt: task } };
    await agent.send(delegation, { say: 'It is on its way.' }, { say: 'It is back.' });
    await expect.poll(() => agent.nsq('explain')).toContain('turn-ended');
    open();
    await agent.finishesWith('It is back.');
    expect(agent.takeStatuses()).toEqual(['working', 'finished']);
    expect(agent.made('unasked.began')).toBe(false);
    const { input, output, cacheRead } = sumOf(agent.model.billed);
    await agent.has({ usage: { input, output, cacheRead } });
  });

  it('has each of two requests answered by its id, and no "always" pressed where its dialog has none', async () => {
    const agent = await started({ permissions: { ask: ['Bash(chore *)'] } });
    await agent.send({ all: [{ run: 'job first' }, { run: 'job second' }] }, { run: 'chore third' });
    await agent.has({ requests: [{}, {}] });
    const [older, newer] = agent.info.requests;
    await agent.nsq('answer', 'no', '--request', newer.id);
    await agent.has({ status: 'needs-you', requests: [older] });
    await agent.nsq('answer', 'yes');
    await agent.has({ detail: expect.stringContaining('chore third') });
    expect([agent.made('first.ended'), agent.made('second.began')]).toEqual([true, false]);
    expect(await agent.refusal('answer', 'always')).toContain('no such choice');
    await agent.nsq('answer', 'yes');
    await agent.reaches('finished');
  });

  it("is answered by keys where the user's own flag has taken its side channel", async () => {
    const agent = await Subject.forTest(qwen);
    await agent.launch('--plan', '--', '--json-file', join(agent.box.root, 'own.jsonl'));
    await agent.send({ plan: '# Paint the shed' }, { write: join(agent.box.project, 'shed'), content: 'Red' });
    await agent.reaches('needs-you');
    await agent.nsq('answer', 'yes');
    await agent.has({ detail: expect.stringContaining('wants to write') });
    await agent.nsq('answer', 'no');
    await agent.reaches('idle');
    expect(agent.box.read(join(agent.box.root, 'own.jsonl'))).toContain('Paint the shed');
  });

  it('resumes in the mode, with the model and in the worktree that it was left in', async () => {
    const models = ['scripted', 'other'].map((id) => ({ id, envKey: 'OPENAI_API_KEY' }));
    const agent = await Subject.forTest(qwen);
    const { box } = agent;
    const file = join(box.home, '.qwen/settings.json');
    const openai = models.map((model) => ({ ...model, baseUrl: box.env.OPENAI_BASE_URL }));
    putFile(file, { ...JSON.parse(box.read(file)), modelProviders: { openai } });
    const git = (...args) => execFileSync('git', args, { cwd: box.project, env: box.env, encoding: 'utf8' });
    git('-c', 'user.name=Spec', '-c', 'user.email=spec@example.com', 'commit', '--allow-empty', '-qm', 'First');
    await agent.launch('--', '--worktree', '--model', 'scripted', '--approval-mode', 'auto-edit');
    const first = await agent.converse();
    await agent.nsq('send', '/model other');
    await agent.nsq('send', '/plan');
    await agent.shows('Enabled plan mode');
    await expect.poll(() => agent.nsq('explain')).toMatch(/model-changed/);
    await agent.nsq('restart');
    await agent.converse('As chosen.');
    expect(JSON.parse(agent.heardByModel).model).toBe('other');
    expect(agent.heardByModel).toContain(first);
    await agent.shows(/plan mode \(shift/);
    expect(git('worktree', 'list').trim().split('\n')).toHaveLength(2);
  });

  it("is marked dangerous by the user's own setting, until that is switched off and it is restarted", async () => {
    const agent = await started({ tools: { approvalMode: 'yolo' } });
    await agent.converse();
    await agent.has({ dangerous: true });
    expect(await agent.nsq('set', '--dangerous', 'off')).toContain('restart');
    await agent.nsq('restart');
    await agent.send({ run: 'job guarded' });
    expect(await agent.reaches('needs-you')).toMatchObject({ dangerous: false, restartNeeded: false });
  });

  it('needs you at its trust dialog, and takes its first prompt after that', async () => {
    const security = { auth: { selectedType: 'openai' }, folderTrust: { enabled: true } };
    const agent = await Subject.forTest(qwen, { security });
    const first = agent.script({ say: 'Trusted.' });
    await agent.launch(first);
    await agent.has({ status: 'needs-you', detail: expect.stringContaining('trust') });
    expect(await agent.refusal('answer', 'yes')).toContain('Only its pane');
    expect((await queueOf(agent)).prompts).toEqual([first]);
    await agent.nsq('keys', 'Enter');
    await agent.finishesWith('Trusted.');
  });

  it('needs you at its sign-in, and has nothing typed into that', async () => {
    const agent = await Subject.forTest(qwen, { security: {} });
    for (const name of ['OPENAI_API_KEY', 'OPENAI_BASE_URL']) delete agent.box.env[name];
    const first = agent.script({ say: 'Signed in.' });
    await agent.launch(first);
    expect((await agent.box.try(['wait', NAME])).code).toBe(3);
    await agent.shows(/provider|auth/i);
    expect((await queueOf(agent)).prompts).toEqual([first]);
  });

  it('says that its hooks are off, and still has its status, its requests and its conversation', async () => {
    const agent = await started({ disableAllHooks: true });
    const first = await agent.send({ run: 'job unheard' }, { say: 'Unheard.' });
    expect(await agent.reaches('needs-you')).toMatchObject({ notice: expect.stringContaining('hooks are off') });
    await agent.nsq('answer', 'yes');
    await agent.finishesWith('Unheard.');
    await agent.send({ fail: 400 });
    await agent.reaches('failed');
    expect(agent.takeStatuses()).toEqual(['working', 'needs-you', 'working', 'finished', 'working', 'failed']);
    expect((await agent.box.try(['doctor'])).stdout).toMatch(/Qwen Code[^]*hooks are off/);
    await agent.nsq('restart');
    await agent.converse();
    expect(agent.heardByModel).toContain(first);
  });

  it("is started again without nsq's flags if it rejects them", async () => {
    const agent = await Subject.forTest(qwen);
    // As a version without them would: with its help, in which they are not.
    const rejects = `'${qwen.executable}' --gone 2>&1 | grep -v -e --json-file -e --input-file; exit 1`;
    agent.box.script('qwen', `case "$*" in *--json-file=*) ${rejects};; esac\nexec '${qwen.executable}' "$@"`);
    await agent.launch(agent.script({ say: 'Here all the same.', pauseMs: 300 }));
    await agent.shows('Here all the same.');
    await agent.has({ status: 'finished', notice: expect.stringContaining("rejected nsq's hooks") });
    expect(agent.takeStatuses()).not.toContain('exited');
  });

  it('leads a helper, though its settings have MCP servers of their own', async () => {
    const agent = await started({ mcpServers: { own: { command: 'true' } } }, '--lead');
    const errand = agent.script({ say: 'The word is marmalade.' });
    await agent.nsq('set', '--dangerous', 'on', '--for', '10m');
    const prompt = await agent.send(
      { tool: 'mcp__nsq__start_agent', input: { cli: 'qwen', name: 'helper', prompt: errand } },
      { tool: 'mcp__nsq__wait_for_agent', input: { agent: 'helper', timeoutSeconds: 200 } },
      { say: 'Found.' },
    );
    await agent.finishesWith('Found.');
    expect(await agent.box.agent('helper')).toMatchObject({ startedBy: agent.info.id, status: 'finished' });
    expect(agent.model.requestsFor(prompt).at(-1).body).toContain('marmalade');
    expect(agent.takeStatuses()).toEqual(['working', 'finished']);
  });

  it("takes up the conversation of the user's own --continue, and that one only", async () => {
    const agent = await started();
    const first = await agent.converse();
    const { conversation } = agent.info;
    await agent.nsq('rm');
    await agent.launch('--', '--continue');
    await agent.has({ conversation });
    await agent.nsq('restart');
    await agent.converse('Again.');
    expect(agent.heardByModel).toContain(first);
  });
});
