import { once } from 'node:events';
import { mkdirSync, renameSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { CLIS } from '../../support/clis';
import { EACH_CLI } from '../support/extent';
import { gate, NAME, Subject } from '../support/subject';

const { claude, codex, opencode2 } = CLIS;

describe.each(EACH_CLI)('$name', (cli) => {
  it('takes a first prompt as text, and after down and up has its own home, model and variables again', async () => {
    const agent = await Subject.forTest(cli);
    const { box } = agent;
    // A home of its own, which the shell that later runs `up` knows nothing of.
    const [variable, folder] = {
      claude: ['CLAUDE_CONFIG_DIR', '.claude'],
      codex: ['CODEX_HOME', '.codex'],
      opencode: ['XDG_CONFIG_HOME', '.config'],
      gemini: ['GEMINI_CLI_HOME', '.gemini'],
      copilot: ['COPILOT_HOME', '.copilot'],
      qwen: ['QWEN_HOME', '.qwen'],
    }[cli.kind];
    const own = join(box.home, 'elsewhere');
    // Gemini CLI's variable names the folder above its own.
    if (cli.kind === 'gemini') mkdirSync(own);
    renameSync(join(box.home, folder), cli.kind === 'gemini' ? join(own, folder) : own);
    if (cli === claude) renameSync(join(box.home, '.claude.json'), join(own, '.claude.json'));
    Object.assign(box.env, { [variable]: own, NSQ_HOME: join(box.root, `it's "$(here)"`) });
    // As if nsq were started from inside other agents.
    Object.assign(box.env, { CLAUDECODE: '1', CODEX_THREAD_ID: 'outer', CLAUDE_CODE_MESSAGING_TOKEN: 'outer' });
    box.env.GEMINI_CLI_IN_SHELL = '1';
    box.env.QWEN_CODE_SESSION_ID = 'outer';
    const model = { claude: 'claude-haiku-4-5', codex: 'gpt-6-sol', opencode: 'scripted/other' }[cli.kind] ?? 'other';
    const first = agent.model.script(`Begin: -x 'a' $(b)`, { say: 'Begun.' });

    await agent.launch(first, '--model', model, '--env', 'FLAVOUR=plum');
    expect(await agent.nsq('wait')).toContain('finished');
    expect(await agent.nsq('last')).toBe('Begun.');
    await box.nsq('down');
    box.env[variable] = join(box.home, 'another');
    await box.nsq('up');
    await agent.follow();

    await agent.send({ run: 'printenv > variables' });
    await agent.reaches('needs-you');
    await agent.nsq('answer', 'yes');
    await agent.reaches('finished');
    expect(agent.takeStatuses()).toEqual(['working', 'needs-you', 'working', 'finished']);
    expect(agent.model.requestsFor(first)).toHaveLength(1);
    expect(agent.heardByModel).toContain('Begun.');
    expect(JSON.parse(agent.heardByModel).model).toBe(model.split('/').at(-1));
    expect(box.read('variables')).toMatch(/^FLAVOUR=plum$/m);
    expect(box.read('variables')).not.toMatch(/=outer$/m);
  });
});

describe('with hooks switched off', () => {
  it.each([
    { cli: claude, settings: { disableAllHooks: true }, args: [] },
    { cli: codex, settings: {}, args: ['--disable', 'hooks'] },
  ])('$cli.name says so, and its reports still give the status', async ({ cli, settings, args }) => {
    const agent = await Subject.forTest(cli, settings);
    await agent.launch('--', ...args);
    await agent.send({ run: 'job unheard' });
    expect((await agent.reaches('needs-you')).requests).toMatchObject([{ kind: 'permission', answerable: false }]);
    await agent.has({ notice: expect.stringContaining('hooks are off') });
    expect(await agent.refusal('answer', 'yes')).toContain('Only its pane');
    await agent.nsq('keys', 'Enter');
    await agent.reaches('finished');
    expect(agent.takeStatuses()).toEqual(['working', 'needs-you', 'working', 'finished']);
  });
});

describe("a CLI that rejects nsq's flags", () => {
  // Each wrapper turns one of our flags into one that the real CLI does not know, as an update of it might.
  it.each([
    { cli: claude, flag: '--plugin-dir', unknown: '--plugin-dir-gone' },
    { cli: codex, flag: 'hooks.Stop=', unknown: 'hooks.Gone=' },
    { cli: opencode2, flag: '--standalone', unknown: '--standalone-gone' },
  ])(
    '$cli.name is started again without them, with its prompt, and says what is lost',
    async ({ cli, flag, unknown }) => {
      const agent = await Subject.forTest(cli);
      const rewrite = `for word; do shift; case $word in ${flag}*) word=${unknown}\${word#${flag}};; esac; set -- "$@" "$word"; done`;
      agent.box.script(cli.kind, `${rewrite}\nexec '${cli.executable}' "$@"`);
      const { after, open } = gate();
      await agent.launch(agent.script({ say: 'Here all the same.', after }));
      await agent.has({ status: 'working', notice: expect.stringMatching(/rejected nsq's hooks: no .*resume/) });
      open();
      await agent.shows('Here all the same.');
      await agent.has({ status: expect.stringMatching(/finished|idle/) });
      expect(agent.takeStatuses()).not.toContain('exited');
    },
  );
});

describe('in a folder that is not trusted yet', () => {
  it.each([claude, codex])('$name needs you, and nsq neither answers nor types', async (cli) => {
    const agent = await Subject.forTest(cli, { sandbox_mode: undefined, approval_policy: undefined });
    const stranger = join(agent.box.root, 'stranger');
    mkdirSync(join(stranger, '.git'), { recursive: true });
    agent.box.write(join(stranger, '.git/HEAD'), 'ref: refs/heads/main\n');
    await agent.launch('--cwd', stranger);
    await agent.has({ status: 'needs-you', detail: expect.stringContaining('trust') });
    await agent.nsq('set', '--dangerous', 'on', '--for', '1h');
    expect(await agent.refusal('send', 'Hello')).toContain('needs you');
    expect(await agent.refusal('answer', 'yes')).toContain('Only its pane');
    await agent.shows(/trust/i);
    expect(agent.info.status).toBe('needs-you');
  });
});

describe("with permissions bypassed by the user's own settings", () => {
  it('Codex is marked dangerous, until it is switched off and restarted', async () => {
    const agent = await Subject.forTest(codex, { approval_policy: 'never', sandbox_mode: 'danger-full-access' });
    await agent.launch();
    await agent.converse();
    await agent.has({ dangerous: true });
    expect(await agent.nsq('set', '--dangerous', 'off')).toContain('restart');
    await agent.nsq('restart');
    await agent.send({ run: 'job guarded' });
    expect(await agent.reaches('needs-you')).toMatchObject({ dangerous: false, restartNeeded: false });
  });
});

describe('two requests at once', () => {
  it.each([claude, opencode2])(
    'leave $name in need of you, with the text of the other, when one is answered',
    async (cli) => {
      const agent = await Subject.forTest(cli);
      const names = ['first', 'second'];
      // Claude Code runs only its tools that read side by side.
      const actions = names.map((name) =>
        cli === claude ? { read: agent.box.write(join(agent.box.root, name), name) } : { run: `job ${name}` },
      );
      await agent.launch(agent.script({ all: actions }));
      await agent.has({ requests: [{}, {}] });
      const [older, newer] = agent.info.requests;
      expect(await agent.refusal('answer', 'yes')).toContain('--request');
      await agent.nsq('answer', 'yes', '--request', older.id);
      await agent.has({ status: 'needs-you', detail: newer.text, requests: [newer] });
      await agent.nsq('answer', 'yes');
      await agent.reaches('finished');
      expect(agent.takeStatuses().slice(-3)).toEqual(['needs-you', 'working', 'finished']);
    },
  );
});

describe('Codex', () => {
  it('does not need you for what its own reviewer grants', async () => {
    const agent = await Subject.forTest(codex, { approvals_reviewer: 'auto_review' });
    await agent.launch();
    await agent.send({ run: 'job reviewed' });
    await agent.reaches('finished');
    expect(agent.made('reviewed.ended')).toBe(true);
    expect(agent.takeStatuses()).toEqual(['working', 'finished']);
  });

  it('does not finish between a turn and a prompt queued with Tab, nor save a side conversation as its own', async () => {
    const agent = await Subject.forTest(codex);
    const { after, open } = gate();
    await agent.launch();
    await agent.modelHears(await agent.send({ say: 'First.', after }));
    const queued = agent.script({ say: 'Second.' });
    await agent.nsq('keys', queued);
    await agent.shows(queued);
    await agent.nsq('keys', 'Tab');
    await agent.shows(/queued/i);
    open();
    await agent.finishesWith('Second.');
    expect(agent.takeStatuses()).toEqual(['working', 'finished']);

    const { conversation } = agent.info;
    await agent.nsq('send', `/side ${agent.script({ say: 'Aside.' })}`);
    await agent.finishesWith('Aside.');
    expect(agent.info.conversation).toBe(conversation);
  });
});

describe('Claude Code', () => {
  it('takes a prompt that is the name of a subcommand as a prompt, and follows /resume', async () => {
    const agent = await Subject.forTest(claude);
    await agent.launch(agent.model.script('doctor', { say: 'No doctor here.' }));
    await agent.finishesWith('No doctor here.');
    const { conversation } = agent.info;
    await agent.nsq('send', '/clear');
    await expect.poll(() => agent.info.conversation).not.toBe(conversation);
    await agent.nsq('send', `/resume ${conversation}`);
    await agent.has({ conversation });
  });

  it('begins anew on a restart before any prompt, and prints no error when the listener is gone', async () => {
    const agent = await Subject.forTest(claude);
    await agent.launch();
    await agent.has({ heard: true });
    await agent.nsq('restart');
    await agent.converse();
    expect(agent.info.detail).toBeNull();
    const address = join(agent.box.paths().layers, agent.info.id, 'curl.conf');
    agent.box.write(address, agent.box.read(address).replace(/127\.0\.0\.1:\d+/, `127.0.0.1:${await closedPort()}`));
    await agent.send({ run: 'echo fine' }, { say: 'Unheard.' });
    await agent.shows('Unheard.');
    await agent.reaches('finished');
    expect(await agent.nsq('peek')).not.toMatch(/hook|error/i);
  });

  it('typed by its path in a shell has its status shown until it is gone, even if it is killed', async () => {
    const agent = await Subject.forTest(claude);
    const { box } = agent;
    await box.shell(NAME);
    await agent.follow();
    await agent.nsq('send', `sh -c 'echo $$ > pid; exec ~/bin/claude "${agent.script({ run: 'job guest' })}"'`);
    expect(await agent.reaches('needs-you')).toMatchObject({ guest: 'claude-code', conversation: null });
    process.kill(Number(box.read('pid')), 'SIGKILL');
    expect((await agent.reaches('idle')).guest).toBeNull();
    expect(agent.takeStatuses()).toEqual(['working', 'needs-you', 'idle']);
  });
});

async function closedPort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
