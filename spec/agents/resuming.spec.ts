import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { pluginFlagIsForbidden } from '../../lib/agents/kinds/claude/managed-settings';
import { adapters } from '../../lib/agents/registry';
import { putFile } from '../support/clis';
import { scratchFolder } from '../support/scratch';
import { launchSpec } from './support/rig';

const prepare = async (kind, overrides) => adapters[kind].prepare(launchSpec({ version: '1.99.0', ...overrides }));
const argsOf = async (kind, overrides) => (await prepare(kind, { withoutLayer: true, ...overrides })).program.args;
/** The words of a line, where a plus sign stands for a space. */
const words = (line: string) => line.split(' ').flatMap((word) => (word ? word.replaceAll('+', ' ') : []));
const resumed = { conversation: 'id', argumentsUsed: true, cwd: '/' };

function recordWith(...lines: object[]): string {
  const path = join(scratchFolder(), 'record.jsonl');
  putFile(path, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  return path;
}

describe('a resume', () => {
  it.each([
    ['claude', '--continue --session-id old --verbose', '--verbose --resume=id'],
    ['claude', '--verbose fix+it', '--verbose --resume=id'],
    ['claude', 'fix+it --settings x.json', '--settings x.json --resume=id'],
    ['claude', '--add-dir a b -- --fix', '--add-dir a b --resume=id'],
    ['claude', '--append-system-prompt -+be+brief fix', '--append-system-prompt -+be+brief --resume=id'],
    ['claude', '-w --file a b -n first --ide', '--ide --resume=id'],
    ['claude', '--worktree=mine fix', '--resume=id'],
    ['codex', '-mgpt-5 -cmodel=x -C/x', '-C/x resume -- id'],
    ['codex', 'resume --last --cd=/x', '--cd=/x resume -- id'],
    ['codex', 'fork old fix+it -C /x', '-C /x resume -- id'],
    ['codex', '--search fix+it -i a.png b.png --worktree', '--search resume --cd=/ -- id'],
    ['codex', '-m old -c model_reasoning_effort=low -c x=1 -p resume', '-c x=1 -p resume resume --cd=/ -- id'],
    ['opencode', '-s old --prompt Go --agent plan -m a/b project', 'project --session=id'],
  ])('of %s with "%s" repeats only what holds for every launch', async (kind, args, expected) => {
    expect(await argsOf(kind, { ...resumed, args: words(args) })).toEqual(words(expected));
  });

  it.each([
    ['claude', '-w -- fix+it', '-w --resume=id -- fix+it'],
    ['codex', 'fix+it -m new', '-m new resume --cd=/ -- id fix+it'],
    ['opencode', '--prompt Go --agent plan', '--prompt Go --agent plan --session=id'],
  ])('of %s keeps "%s" until a turn has begun', async (kind, args, expected) => {
    expect(await argsOf(kind, { ...resumed, argumentsUsed: false, args: words(args) })).toEqual(words(expected));
  });

  it.each([
    ['claude', '-c fix+it', '-c'],
    ['codex', 'resume old fix+it', 'resume old'],
    ['codex', 'resume --last fix+it', 'resume --last'],
    ['opencode', '-c --prompt Go', '-c'],
  ])('of %s drops the prompt in "%s" though no hook has named the conversation', async (kind, args, expected) => {
    expect(await argsOf(kind, { argumentsUsed: true, args: words(args) })).toEqual(words(expected));
  });

  it('leaves the words of a configured command alone', async () => {
    const command = ['/bin/sh', '-c', 'exec true "$@"', 'sh'];
    expect(await argsOf('claude', { ...resumed, command, args: ['-c'] })).toEqual([...command.slice(1), '--resume=id']);
  });

  it('takes Codex to the folder that it had moved to, while that exists', async () => {
    const folder = scratchFolder();
    const args = ['--worktree', '-C', 'sub'];
    expect(await argsOf('codex', { ...resumed, args, folder })).toEqual(['resume', `--cd=${folder}`, '--', 'id']);
    expect(await argsOf('codex', { ...resumed, args, folder: join(folder, 'gone') })).toContain('--cd=/');
  });

  it.each([
    ['--permission-mode plan', 'acceptEdits', '--permission-mode=acceptEdits'],
    ['', 'default', '--permission-mode=default'],
    ['--dangerously-skip-permissions', 'plan', '--allow-dangerously-skip-permissions --permission-mode=plan'],
    ['--permission-mode plan', 'bypassPermissions', '--permission-mode plan'],
  ])('of Claude Code with "%s", last in the mode %s, gets "%s"', async (args, permissionMode, expected) => {
    const transcript = recordWith({ permissionMode: 'auto' }, { permissionMode }, { text: '"permissionMode"' });
    expect(await argsOf('claude', { ...resumed, transcript, args: words(args) })).toEqual(
      words(`${expected} --resume=id`),
    );
  });

  it.each([
    ['-s workspace-write', 'read', '-s read-only'],
    ['--yolo', 'write', '-s workspace-write'],
    ['-s read-only', 'write', '-s read-only'],
    ['-a never', 'write', ''],
    ['', 'read', ''],
  ])('of Codex with "%s", last allowed to %s, gets "%s"', async (args, access, expected) => {
    const permission_profile = { file_system: { type: 'restricted', entries: [{ access }] } };
    const transcript = recordWith({
      payload: { thread_settings: { approval_policy: 'on-request', permission_profile } },
    });
    expect(await argsOf('codex', { ...resumed, transcript, args: words(args) })).toEqual(
      words(`${expected} resume --cd=/ -- id`),
    );
  });
});

describe("Codex's sandbox, once dangerous mode is switched off", () => {
  const READ_ONLY = 'sandbox_mode = "read-only"\n';
  const WRITES = 'sandbox_mode = "workspace-write"\n';

  it.each([
    ['an untrusted folder', { 'home/config.toml': '' }, '', 'read-only'],
    ['a trusted folder', {}, '', 'workspace-write'],
    ['a profile', { 'home/safe.config.toml': READ_ONLY }, '-p safe', 'read-only'],
    ['a profile with a byte order mark', { 'home/open.config.toml': `\ufeff${WRITES}` }, '-p open', 'workspace-write'],
    [
      'a profile that allows more',
      { 'home/config.toml': READ_ONLY, 'home/open.config.toml': WRITES },
      '--profile=open',
      'workspace-write',
    ],
    ["the project's own file", { 'project/.codex/config.toml': READ_ONLY }, '', 'read-only'],
    ['a profile of permissions', { 'home/config.toml': `default_permissions = "mine"\n${WRITES}` }, '', 'read-only'],
    ['a file that is not TOML', { 'home/safe.config.toml': '=' }, '-p safe', 'read-only'],
    ['no sandbox at all', { 'home/config.toml': 'sandbox_mode = "danger-full-access"' }, '', 'workspace-write'],
  ])("is the user's own with %s", async (_name, files, args, sandbox) => {
    const root = scratchFolder();
    const trust = `[projects."${root}/project"]\ntrust_level = "trusted"\n`;
    for (const [file, text] of Object.entries({ 'home/config.toml': trust, ...files })) putFile(join(root, file), text);
    const launch = { dangerousRevoked: true, env: { CODEX_HOME: join(root, 'home') }, cwd: join(root, 'project/src') };
    expect(await argsOf('codex', { ...launch, args: words(args) })).toEqual(
      words(`${args} -a on-request -s ${sandbox}`),
    );
  });

  it('is that of a setting in a flag', async () => {
    const launch = { dangerousRevoked: true, args: words('-c sandbox_mode=read-only') };
    expect(await argsOf('codex', launch)).toEqual(words('-s read-only -a on-request'));
  });

  it("is the one in the user's own flag", async () => {
    const args = ['--sandbox=read-only'];
    expect(await argsOf('codex', { dangerousRevoked: true, args })).toEqual([...args, '-a', 'on-request']);
  });
});

describe('arguments that open a conversation', () => {
  it.each([
    ['claude', ['', 'fix+it', '--model doctor', '-c --verbose'], ['-p hello', 'mcp list', '--verbose doctor', '-v']],
    ['codex', ['', 'fix+it', 'resume --last', '-p exec'], ['exec hello', '-m x e hello', 'login', '--version']],
    ['opencode', ['', 'project', '--agent run'], ['run hello', 'auth login', '--help']],
  ])('are told from those that do not, for %s', (kind, opening, others) => {
    const opens = (line: string) => adapters[kind].cli.opensConversation(words(line));
    expect([...opening, ...others].filter(opens)).toEqual(opening);
  });
});

describe('Claude Code', () => {
  it('keeps its conversation in its pane, unless the user has set that variable', async () => {
    const variable = async (env) => (await prepare('claude', { env })).program.env.CLAUDE_CODE_DISABLE_AGENT_VIEW;
    expect([await variable({}), await variable({ CLAUDE_CODE_DISABLE_AGENT_VIEW: '0' })]).toEqual(['1', '0']);
  });

  it('is known to forbid plugins by its managed settings, of which the last file counts', async () => {
    const folder = scratchFolder();
    expect(await pluginFlagIsForbidden(folder)).toBe(false);
    putFile(join(folder, 'managed-settings.json'), { disableSideloadFlags: true });
    putFile(join(folder, 'managed-settings.d/10-other.json'), { model: 'opus' });
    expect(await pluginFlagIsForbidden(folder)).toBe(true);
    putFile(join(folder, 'managed-settings.d/20-team.json'), { disableSideloadFlags: false });
    expect(await pluginFlagIsForbidden(folder)).toBe(false);
  });
});
