import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { CLIS } from '../../support/clis';
import { IS_WHOLE_RUN } from '../support/extent';
import { gate, NAME, Subject } from '../support/subject';

const { copilot } = CLIS;

const queueOf = async (agent: Subject) => JSON.parse(await agent.nsq('queue', '--json'));
const modelHeard = (agent: Subject) => JSON.parse(agent.heardByModel).model;

async function launched(...args: string[]): Promise<Subject> {
  const agent = await Subject.forTest(copilot);
  await agent.launch(...args);
  return agent;
}

describe.runIf(IS_WHOLE_RUN)('Copilot CLI', () => {
  it('unpacks itself once when two first starts share a cache', async () => {
    const { box } = await Subject.forTest(copilot);
    const env = { ...box.env, COPILOT_PKG_CACHE_HOME: join(box.root, 'cache') };
    const start = () => promisify(execFile)(copilot.executable, ['--help'], { env });
    for (const { stdout } of await Promise.all([start(), start()])) expect(stdout).toContain('--plugin-dir');
    const [platform] = readdirSync(join(box.root, 'cache/pkg'));
    expect(readdirSync(join(box.root, 'cache/pkg', platform))).toHaveLength(1);
  });

  it('needs you at its trust dialog, and takes its first prompt after that', async () => {
    const agent = await Subject.forTest(copilot);
    const stranger = join(agent.box.root, 'stranger');
    mkdirSync(stranger);
    await agent.launch(agent.script({ say: 'Trusted.' }), '--cwd', stranger);
    await agent.has({ status: 'needs-you', detail: expect.stringContaining('trust') });
    await agent.nsq('set', '--dangerous', 'on', '--for', '1h');
    expect(await agent.refusal('send', 'Hello')).toContain('needs you');
    expect(await agent.refusal('answer', 'yes')).toContain('Only its pane');
    await agent.nsq('keys', '1');
    await agent.finishesWith('Trusted.');
  });

  it('has a prompt held while it is signed out', async () => {
    const agent = await Subject.forTest(copilot);
    delete agent.box.env.COPILOT_OFFLINE;
    delete agent.box.env.COPILOT_PROVIDER_BASE_URL;
    // In case the system gives the specs no network namespace. The scripted model passes nothing on.
    agent.box.env.HTTPS_PROXY = agent.model.url;
    await agent.launch();
    await agent.shows('/login');
    expect(await agent.refusal('send', 'Hello')).toContain('not signed in');
    expect(await queueOf(agent)).toMatchObject({ prompts: ['Hello'], held: true });
  });

  it('is followed by its record alone when it has rejected the hooks', async () => {
    const agent = await Subject.forTest(copilot);
    const rewrite = 'for word; do shift; [ "$word" = --plugin-dir ] && word=--plugin-gone; set -- "$@" "$word"; done';
    agent.box.script('copilot', `${rewrite}\nexec '${copilot.executable}' "$@"`);
    await agent.launch(agent.script({ run: 'job unheard' }, { say: 'Here all the same.' }));
    await agent.has({ status: 'needs-you', notice: expect.stringContaining("rejected nsq's hooks") });
    await agent.nsq('answer', 'yes');
    await agent.finishesWith('Here all the same.');
    expect(agent.takeStatuses()).not.toContain('exited');
  });

  it("is followed as usual when the user's hooks are switched off", async () => {
    const agent = await Subject.forTest(copilot, { disableAllHooks: true });
    await agent.launch();
    await agent.converse();
    expect(agent.info.notice).toBeNull();
  });

  it('has two requests answered in the order in which it shows them, and a path granted for a time', async () => {
    const agent = await launched();
    await agent.send({ all: [{ run: 'job first' }, { run: 'chore second' }] });
    await agent.has({ requests: [{}, {}] });
    const [older, newer] = agent.info.requests;
    expect(await agent.refusal('answer', 'yes', '--request', newer.id)).toContain('in its pane');
    await agent.nsq('answer', 'yes', '--request', older.id);
    await agent.has({ requests: [newer] });
    await agent.nsq('answer', 'no', '--text', 'Not this one.');
    await agent.reaches('finished');
    const ran = [older, newer].map(({ body }) => agent.made(`${body.split(' ')[1]}.began`));
    expect(ran).toEqual([true, false]);

    await agent.send({ read: '/etc/passwd' }, { read: '/etc/group' }, { say: 'Both read.' });
    await agent.has({ detail: expect.stringMatching(/wants to read .*\/etc\/passwd/) });
    expect(await agent.refusal('answer', 'no', '--text', 'Why?')).toContain('no place for a reason');
    await agent.nsq('set', '--dangerous', 'on', '--for', '10m');
    await agent.finishesWith('Both read.');
  });

  it('has every kind of field answered, a form interrupted, and a plan sent back with a reason', async () => {
    const agent = await launched('--plan');
    const properties = {
      sure: { type: 'boolean', default: false },
      size: { type: 'string', oneOf: ['s', 'm', 'l'].map((size) => ({ const: size, title: size })), default: 'l' },
      pets: { type: 'array', items: { type: 'string', enum: ['Cat', 'Dog'] }, default: ['Cat'] },
      name: { type: 'string', default: 'Old' },
    };
    await agent.send({ tool: 'ask_user', input: { message: 'Tell me.', requestedSchema: { properties } } });
    await agent.reaches('needs-you');
    await agent.nsq('answer', '--option', '1', '--option', '2', '--option', '2', '--text', 'New');
    await agent.reaches('finished');
    expect(agent.heardByModel).toContain('sure=true, size=m, pets=Dog, name=New');

    await agent.send({ ask: 'Which?', options: ['This', 'That'] }, { say: 'On and on. ', endless: true });
    await agent.has({ status: 'needs-you' });
    await agent.nsq('interrupt');
    await agent.has({ status: 'idle' });

    await agent.send({ plan: '1. Yes\n2. Accept plan and continue in Interactive' }, { say: 'Rethought.' });
    await agent.has({ status: 'needs-you' });
    await agent.nsq('answer', 'no', '--text', 'Make it shorter.');
    await agent.finishesWith('Rethought.');
    expect(agent.heardByModel).toContain('Make it shorter.');
  });

  it('takes an answer that ends in a backslash', async () => {
    const agent = await launched();
    await agent.send({ ask: 'Where?', options: ['Here', 'There'] }, { say: 'Noted.' });
    await agent.reaches('needs-you');
    await agent.nsq('answer', '--text', 'C:\\tmp\\');
    await agent.finishesWith('Noted.');
    expect(agent.heardByModel).toContain(JSON.stringify('C:\\tmp\\').slice(1, -1));
  });

  it('goes on with its turn when it rejects a prompt, which alone is held', async () => {
    const agent = await launched();
    const { after, open } = gate();
    agent.box.write('notes.md', 'Notes');
    await agent.modelHears(await agent.send({ say: 'The first.', after }));
    await agent.send({ say: 'The second.' });
    await agent.box.try(['send', NAME, 'See @notes.md']);
    await agent.shows('Submission failed');
    await agent.has({ status: 'working', queued: 1, queueHeld: true });
    open();
    await agent.finishesWith('The second.');
    expect((await queueOf(agent)).prompts).toEqual(['See @notes.md']);
  });

  it('follows a prompt that two Escapes take back, a menu, an unknown command and a subagent in the foreground', async () => {
    const agent = await launched();
    await agent.converse();
    await agent.modelHears(await agent.send({ say: 'Too late.', after: gate().after }));
    await agent.shows('edit prompt');
    await agent.nsq('keys', 'Escape');
    await agent.nsq('keys', 'Escape');
    await agent.has({ status: 'idle' });
    await agent.shows(/^┃ Do task/m);
    expect(await agent.refusal('send', 'Anything')).toContain('draft');
    await agent.nsq('send', '--force', agent.script({ say: 'After all.' }));
    await agent.finishesWith('After all.');

    expect(await agent.refusal('send', '/nonsense')).toContain('did not take /nonsense');
    await agent.nsq('send', '/theme');
    await expect.poll(() => agent.refusal('sleep')).toContain('a menu open');
    expect(await agent.refusal('send', 'Anything')).toContain('menu');
    await agent.nsq('keys', 'Escape');

    agent.takeStatuses();
    const prompt = agent.script({ run: 'job inner' });
    const input = { name: 'side', description: 'Side task', prompt, agent_type: 'general-purpose' };
    await agent.send({ tool: 'task', input }, { say: 'Back.' });
    await agent.reaches('needs-you');
    await agent.nsq('answer', 'yes');
    await agent.finishesWith('Back.');
    expect(agent.takeStatuses()).toEqual(['working', 'needs-you', 'working', 'finished']);
  });

  it('keeps a draft through an interrupt, and takes a prompt that fills its rows exactly', async () => {
    const agent = await launched();
    await agent.send({ say: 'On and on.\n\n', endless: true });
    await agent.shows('On and on.');
    await agent.nsq('keys', 'unsent');
    await agent.shows('unsent');
    await agent.nsq('interrupt');
    await agent.has({ status: 'idle' });
    expect(await agent.nsq('peek')).toContain('unsent');
    expect(await agent.refusal('send', 'Anything')).toContain('draft');
    const [edge] = /▄+/.exec(await agent.nsq('peek'));
    for (let length = edge.length - 5; length <= edge.length; length++) {
      const prompt = agent.model.script('x'.repeat(length), { say: `Row of ${length}.` });
      await agent.nsq('send', '--force', prompt);
      await agent.finishesWith(`Row of ${length}.`);
      expect(agent.model.exchanges.at(-1).userTexts.at(-1)).toBe(prompt);
    }
  });

  it('confirms a long prompt during a turn, which it hands to the model as a file', async () => {
    const agent = await launched();
    const { after, open } = gate();
    await agent.modelHears(await agent.send({ say: 'First.', after }));
    const input = `${'A line of a long prompt.\n'.repeat(4000)}The last line.`;
    expect(await agent.box.try(['send', NAME, '-'], { input })).toMatchObject({ code: 0 });
    open();
    await agent.finishesWith('Done.');
    expect(agent.heardByModel).toContain('<pasted_content');
    expect(await agent.nsq('history')).toContain('The last line.');
    await agent.nsq('stop');
    expect((await queueOf(agent)).prompts).toEqual([]);
  });

  it('resumes with the model and the mode that the user has chosen since', async () => {
    const agent = await launched('--', '--model', 'first', '--plan', '--name', "Ann's shed");
    await agent.converse();
    await agent.nsq('send', '/model second');
    await agent.shows('Model changed');
    await agent.nsq('keys', 'BTab', 'BTab');
    await agent.shows('Interactive ·');
    await agent.converse('Before.');
    await agent.nsq('restart');
    await agent.converse('As chosen.');
    expect(modelHeard(agent)).toBe('second');
    await agent.shows('Interactive ·');
    expect(JSON.parse(await agent.box.nsq('conversations', '--json'))).toMatchObject([{ title: "Ann's shed" }]);
  });

  it("follows the user's own --continue, and asks again once a --yolo that the conversation keeps is switched off", async () => {
    const agent = await launched('--', '--yolo');
    const first = await agent.converse();
    const { conversation } = agent.info;
    await agent.nsq('rm');
    await agent.launch('--', '--continue');
    await agent.converse('Continued.');
    expect(agent.heardByModel).toContain(first);
    await agent.has({ conversation, dangerous: true });
    expect(await agent.nsq('set', '--dangerous', 'off')).toContain('restart');
    await agent.nsq('restart');
    await agent.send({ run: 'job guarded' });
    expect(await agent.reaches('needs-you')).toMatchObject({ conversation, dangerous: false, restartNeeded: false });
  });

  it('goes back to the worktree that its own flag made, and makes no second one', async () => {
    const agent = await Subject.forTest(copilot);
    const { box } = agent;
    const git = (...args) => execFileSync('git', args, { cwd: box.project, env: box.env, encoding: 'utf8' });
    git('-c', 'user.name=Spec', '-c', 'user.email=spec@example.com', 'commit', '--allow-empty', '-qm', 'First');
    copilot.configure({ home: box.home, projects: [box.root], modelUrl: agent.model.url });
    const folderOfTurn = async (file: string) => {
      await agent.send({ run: `pwd > ${box.root}/${file}` }, { say: file });
      await agent.finishesWith(file);
      return box.read(join(box.root, file)).trim();
    };
    await agent.launch('--dangerous', '--', '--experimental', '--worktree');
    const first = await folderOfTurn('before');
    expect(first).not.toBe(box.project);
    await agent.nsq('restart');
    expect(await folderOfTurn('after')).toBe(first);
    expect(git('worktree', 'list').trim().split('\n')).toHaveLength(2);
    expect((await box.agent(NAME)).notice).toBeNull();
  });
});
