import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { SYNTAX as CLAUDE_SYNTAX } from '../../../lib/agents/kinds/claude/arguments';
import { SYNTAX as CODEX_SYNTAX } from '../../../lib/agents/kinds/codex/arguments';
import { CLIS, putFile } from '../../support/clis';
import { cannotRun } from '../../support/needs';
import { SAMPLED_CLIS } from '../support/extent';
import { sha256 } from '../support/lived-in-home';
import { NAME, Subject } from '../support/subject';

const { claude, codex } = CLIS;
const UNKNOWN_ID = { claude: '0'.repeat(8) + '-0000-4000-8000-' + '0'.repeat(12), opencode: 'ses_unknown' };

const modelHeard = (agent: Subject) => JSON.parse(agent.heardByModel).model;

/** Presses a key in a menu of the CLI until the pane shows its effect. A menu that has just opened drops keys. */
async function pressUntil(agent: Subject, key: string, shown: RegExp): Promise<void> {
  const attempt = async () => {
    const screen = await agent.nsq('peek');
    if (!shown.test(screen)) await agent.nsq('keys', key);
    return screen;
  };
  await expect.poll(attempt, { interval: 1000 }).toMatch(shown);
}

describe.each(SAMPLED_CLIS)('$name', (cli) => {
  it('runs a task in its own arguments once, and is still failed after a crash', async () => {
    const agent = await Subject.forTest(cli);
    const { box, model } = agent;
    const task = agent.script({ say: 'Done once.' });
    await agent.launch('--', ...({ opencode: ['--prompt'], copilot: ['-i'], qwen: ['-i'] }[cli.kind] ?? []), task);
    await agent.finishesWith('Done once.');
    await agent.send({ fail: 400 });
    // Codex records the cause a moment after it reports the failure.
    await agent.has({ status: 'failed', detail: expect.any(String) });
    const { detail } = agent.info;
    await box.try(['wait', NAME]);
    await box.crash();
    await box.nsq('up');
    await agent.follow();
    await agent.has({ status: 'failed', detail, heard: true });
    expect((await box.try(['wait', NAME])).code).toBe(1);
    await agent.converse('Carried on.');
    expect(model.requestsFor(task)).toHaveLength(1);
  });

  it('says so when it is given a conversation that it does not have', async () => {
    const { box } = await Subject.forTest(cli);
    const id = UNKNOWN_ID[cli.kind] ?? UNKNOWN_ID.claude;
    const { stderr } = await box.try(['run', cli.kind, '--name', NAME, '--resume', id]);
    expect(stderr).toContain(`has no conversation ${id}, so agent has begun a new one`);
  });
});

describe.each([
  { cli: claude, syntax: CLAUDE_SYNTAX },
  { cli: codex, syntax: CODEX_SYNTAX },
])('$cli.name', ({ cli, syntax }) => {
  it('has no flag in its help whose values nsq would take for a prompt, or the reverse', async () => {
    const { box } = await Subject.forTest(cli);
    const help = execFileSync(cli.executable, ['--help'], { env: box.env, encoding: 'utf8' });
    const flags = [...help.matchAll(/^ {2}(?: {4}(?=--\S+(?: <.*)?$))?(-[\w-]+(?:, -[\w-]+)*)( [<[]\S+)?/gm)];
    expect(flags.length).toBeGreaterThan(15);
    const misread = flags.flatMap(([, names, value]) =>
      names
        .split(', ')
        .filter(
          (name) => syntax.switches.includes(name) !== !value || syntax.lists.includes(name) !== /\.\.\./.test(value),
        ),
    );
    expect(misread).toEqual([]);
  });

  it('goes back to the worktree that its own flag made, and makes no second one', async () => {
    const agent = await Subject.forTest(cli);
    const { box } = agent;
    const git = (...args) => execFileSync('git', args, { cwd: box.project, env: box.env, encoding: 'utf8' });
    git('-c', 'user.name=Spec', '-c', 'user.email=spec@example.com', 'commit', '--allow-empty', '-qm', 'First');
    const folderOfTurn = async (file: string) => {
      await agent.send({ run: `pwd > ${box.root}/${file}` }, { say: file });
      await agent.has({ status: 'needs-you' });
      await agent.nsq('answer', 'yes');
      await agent.finishesWith(file);
      return box.read(join(box.root, file)).trim();
    };
    await agent.launch('--', '--worktree');
    const first = await folderOfTurn('before');
    expect(first).not.toBe(box.project);
    await agent.nsq('restart');
    expect(await folderOfTurn('after')).toBe(first);
    expect(git('worktree', 'list').trim().split('\n')).toHaveLength(2);
  });
});

describe('Claude Code', () => {
  it('resumes with the model and the mode that the user has chosen since', async () => {
    const agent = await Subject.forTest(claude, { permissions: { defaultMode: 'acceptEdits' } });
    await agent.launch('--', '--model', 'opus', '--permission-mode', 'plan');
    await agent.converse();
    await agent.nsq('send', '/model haiku');
    await agent.shows('Switch model?');
    await pressUntil(agent, 'Enter', /Set model to/);
    const mode = async () => /(plan mode|accept edits|auto mode) on/.test(await agent.nsq('peek'));
    await pressUntil(agent, 'BTab', /^(?![^]*(plan mode|accept edits|auto mode) on)/);
    await agent.nsq('restart');
    await agent.converse('As chosen.');
    expect(modelHeard(agent)).toMatch(/haiku/);
    expect(await mode()).toBe(false);
  });

  it('stays in its pane when Left is pressed in its empty input box', async () => {
    const agent = await Subject.forTest(claude);
    await agent.launch();
    await agent.converse();
    const { conversation } = agent.info;
    await agent.nsq('keys', 'Left', 'Left');
    await agent.nsq('send', '--force', agent.script({ say: 'Still here.' }));
    await agent.has({ status: 'finished', lastMessage: 'Still here.', conversation });
    expect(readdirSync(join(agent.box.home, '.claude')).filter((name) => /daemon/.test(name))).toEqual([]);
  });

  it('starts without hooks where a managed setting forbids them, and doctor says so', async (context) => {
    const agent = await Subject.forTest(claude);
    const { box } = agent;
    // Only what this script starts sees the setting.
    const etc = join(box.root, 'etc');
    for (const file of ['passwd', 'group', 'hosts']) cpSync(join('/etc', file), join(etc, file), { dereference: true });
    putFile(join(etc, 'claude-code/managed-settings.json'), { disableSideloadFlags: true });
    const managed = box.script('managed', `exec unshare -m sh -c 'mount --bind "$0" /etc && exec "$@"' '${etc}' "$@"`);
    const run = (...args) => spawnSync(managed, args, { env: box.env, encoding: 'utf8' });
    if (run('true').status !== 0) cannotRun(context, 'a mount namespace');
    expect(run('nsq', 'doctor').stdout).toMatch(/Claude Code[^]*disableSideloadFlags/);

    // The host does not see the file, as with a setting that comes from a server.
    box.config(`[agents.claude]\ncommand = ["managed", "${claude.executable}"]\n`);
    await agent.launch(agent.script({ say: 'Here all the same.' }));
    await agent.shows('Here all the same.');
    await agent.has({ status: 'finished', notice: expect.stringContaining("rejected nsq's hooks") });
  });
});

describe('Codex', () => {
  it('resumes with the model that the user has chosen since, and the narrower sandbox', async () => {
    const agent = await Subject.forTest(codex);
    await agent.launch('--model', 'gpt-6-sol', '--', '-s', 'workspace-write');
    await agent.converse();
    await agent.nsq('send', '/permissions');
    await agent.shows('Read Only');
    await pressUntil(agent, '4', /Permission.*Read Only/);
    await agent.nsq('send', '--force', '/model');
    await agent.shows('Select Model');
    await pressUntil(agent, '1', /Reasoning/);
    await pressUntil(agent, 'Enter', /Model changed to/);
    const [, chosen] = /Model changed to (\S+)/.exec(await agent.nsq('peek'));
    await agent.nsq('restart');
    await agent.send({ run: 'touch written', unasked: true }, { say: 'Tried.' });
    await agent.finishesWith('Tried.');
    expect(chosen).not.toBe('gpt-6-sol');
    expect(modelHeard(agent)).toBe(chosen);
    expect(agent.made('written')).toBe(false);
  });

  it('keeps a narrower sandbox that was chosen after a setting in a flag had lifted it', async () => {
    const agent = await Subject.forTest(codex);
    await agent.launch('--', '-csandbox_mode=danger-full-access');
    await agent.converse();
    await agent.has({ dangerous: true });
    await agent.nsq('send', '/permissions');
    await agent.shows('Read Only');
    await pressUntil(agent, '4', /Permission.*Read Only/);
    await agent.nsq('restart');
    await agent.send({ run: 'touch written', unasked: true }, { say: 'Tried.' });
    await agent.has({ status: 'finished', lastMessage: 'Tried.', dangerous: false });
    expect(agent.made('written')).toBe(false);
  });

  it('refuses a prompt that it takes for an unknown command, and takes the next alone', async () => {
    const agent = await Subject.forTest(codex);
    await agent.launch();
    await agent.converse();
    expect(await agent.refusal('send', '/tmp overflows,\nscrub it now')).toContain('did not take /tmp as a command');
    await agent.converse('Alone.');
    expect(agent.heardByModel).not.toMatch(/tmp overflows|scrub it now/);
  });

  it('has the sandbox of its profile again after dangerous mode', async () => {
    const agent = await Subject.forTest(codex, { sandbox_mode: 'workspace-write' });
    putFile(join(agent.box.home, '.codex/safe.config.toml'), 'sandbox_mode = "read-only"\n');
    await agent.launch('--dangerous', '--', '-p', 'safe');
    await agent.converse();
    await agent.nsq('set', '--dangerous', 'off');
    await agent.nsq('restart');
    await agent.send({ run: 'touch written', unasked: true }, { say: 'Tried.' });
    await agent.has({ status: 'finished', lastMessage: 'Tried.', dangerous: false });
    expect(agent.made('written')).toBe(false);
  });

  it("runs a hook in the user's own flag beside nsq's", async () => {
    const agent = await Subject.forTest(codex);
    const noted = join(agent.box.root, 'noted');
    const hook = { async: false, command: `touch ${noted}`, timeout: 5, type: 'command' };
    const hash = sha256(JSON.stringify({ event_name: 'stop', hooks: [hook] }));
    await agent.launch(
      ...['--', '-c', `hooks.Stop=[{hooks=[{type="command",command="${hook.command}",timeout=5}]}]`],
      ...['-c', `hooks.state={"/<session-flags>/config.toml:stop:0:0"={trusted_hash="sha256:${hash}"}}`],
    );
    await agent.converse();
    await expect.poll(() => existsSync(noted)).toBe(true);
  });
});
