import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { gemini } from '../../lib/agents/kinds/gemini/adapter';
import { keysOf } from '../../lib/agents/kinds/gemini/settings';
import { putFile } from '../support/clis';
import { launchSpec, rig } from './support/rig';

const record = vi.hoisted(() => ({ add: null }));
vi.mock('../../lib/agents/transcript/json-tail', () => ({
  JsonTail: class {
    constructor({ onLine }) {
      record.add = onLine;
    }
    keptAs() {
      return this;
    }
    async read() {}
    expectLines() {}
    expectPrompt() {}
  },
}));

afterEach(() => void vi.useRealTimers());

const TIME = { $set: { lastUpdated: '2026-01-01T00:00:00Z' } };
const said = (id: string, type: string, content: unknown, more = {}) => ({ id, type, content, ...more });
const shell = (id: string, command: string) => ({
  id,
  name: 'run_shell_command',
  displayName: 'Shell',
  args: { command },
  status: 'scheduled',
});
const dialog = (command: string, second = 'Allow for this session') =>
  ['╭─╮', `│ ? Shell  ${command} │`, `│ │ ${command} │ │`, '│ ● 1. Allow once │', `│   2. ${second} │`, '╰─╯'].join(
    '\n',
  );

describe('its driver', () => {
  /** In a turn whose response has these calls. `runs` lets time pass with the CLI's clock on the screen. */
  async function inTurn(...toolCalls: object[]) {
    const agent = await rig('gemini');
    vi.useFakeTimers();
    const runs = async (ms: number) => {
      for (let passed = 0; passed < ms; passed += 100) {
        agent.driver.output();
        await vi.advanceTimersByTimeAsync(100);
      }
    };
    const shows = async (screen: string) => {
      Object.assign(agent.world, { screen, hiddenLine: '' });
      await runs(1500);
    };
    for (const line of [said('1', 'user', [{ text: 'Go.' }]), TIME]) record.add(line);
    if (toolCalls.length > 0) record.add(said('2', 'gemini', '', { toolCalls }));
    await runs(500);
    return { ...agent, runs, shows };
  }

  it('lets no title end a turn while the CLI draws and its record has no end', async () => {
    const { driver, runs, statuses } = await inTurn();
    driver.title('◇  Ready (project)');
    await runs(20_000);
    expect(statuses).toEqual(['idle', 'working']);
  });

  it('presses nothing for a title, or for a dialog that the record has no call for', async () => {
    const { driver, world, runs, shows, typed, summary } = await inTurn(shell('a', 'make'));
    world.grants = true;
    driver.title('✋  Action Required (project)');
    await runs(5000);
    expect(summary().status).toBe('working');
    await shows(dialog('rm -r build'));
    expect(summary().requests).toMatchObject([{ answerable: false, text: expect.stringContaining('rm -r build') }]);
    expect(typed).toEqual([]);
  });

  it('with no title, shows the call that the dialog is for, and not one that starts alike', async () => {
    const { shows, summary } = await inTurn(shell('a', 'ls'), shell('b', 'ls; rm x'));
    await shows(dialog('ls; rm x', 'No, suggest changes (esc)'));
    expect(summary().requests).toMatchObject([{ body: 'ls; rm x', answerable: true, alwaysEffect: null }]);
  });

  it('with no title, ends a turn only when the CLI has come to rest', async () => {
    const { runs, summary } = await inTurn();
    record.add(said('3', 'gemini', 'Done.'));
    await runs(5000);
    expect(summary().status).toBe('working');
    await vi.advanceTimersByTimeAsync(3000);
    expect(summary()).toMatchObject({ status: 'finished', lastMessage: 'Done.' });
  });

  it('takes neither the copies of a compression nor its own notes for a prompt', async () => {
    const { statuses } = await rig('gemini');
    const copies = [said('1', 'user', [{ text: 'Old.' }]), said('2', 'gemini', [{ text: 'Got it.' }]), TIME];
    for (const line of [...copies, said('3', 'user', [{ text: '<hook_context>x</hook_context>' }]), TIME])
      record.add(line);
    await Promise.resolve();
    expect(statuses).toEqual(['idle']);
  });
});

describe('its launch', () => {
  const resumed = { conversation: 'id', argumentsUsed: true };

  it.each([
    ['-i Go -m a --resume 2 -w side', resumed, '-m a --resume=id'],
    ['Go -y', { ...resumed, dangerousRevoked: true }, '--resume=id'],
    [
      '--approval-mode auto_edit -m a',
      { ...resumed, dangerous: true, model: 'b' },
      '--approval-mode=yolo --model=b --resume=id',
    ],
    ['--approval-mode=plan -r', { dangerous: true }, '--approval-mode=plan -r'],
    ['mcp list', {}, 'mcp list'],
    ['-p', { prompt: 'Go' }, '--prompt=Go'],
  ])('makes of %s with %j: %s', async (args, spec, expected) => {
    const { program } = await gemini.prepare(launchSpec({ args: args.split(' '), ...spec }));
    expect(program.args.join(' ')).toBe(expected);
  });

  it('names the version that is needed', async () => {
    const { problems } = await gemini.cli.diagnose(launchSpec({ version: '0.9.0' }));
    expect(problems).toEqual([expect.stringMatching(/0\.9\.0 is too old.*0\.72\.0/)]);
  });
});

it("reads the user's keys from a file with comments", () => {
  const bindings =
    '// mine\n[{"command":"input.submit","keys":["ctrl+j","f3"]},{"command":"-input.submit","key":"enter"},]';
  expect(keysOf([], bindings).submit).toEqual([['F3']]);
  expect(keysOf([], '{').submit).toEqual([['Enter']]);
});

it('finds a conversation beside the empty record of its resume, and has each message once', async () => {
  const spec = launchSpec();
  const home = join(spec.env.HOME, '.gemini');
  const id = 'abcdef12-0000-4000-8000-000000000000';
  const put = (name: string, ...lines: object[]) =>
    putFile(
      join(home, 'tmp/project/chats', `session-${name}-abcdef12.jsonl`),
      [{ sessionId: id, startTime: '2026-01-01' }, ...lines].map((line) => `${JSON.stringify(line)}\n`).join(''),
    );
  putFile(join(home, 'projects.json'), { projects: { [realpathSync(spec.cwd)]: 'project' } });
  const prompt = said('1', 'user', [{ text: 'See @a' }, { text: 'all of a' }], {
    displayContent: [{ text: 'See @a' }],
  });
  put('1', prompt, TIME, said('2', 'gemini', 'Seen.'), said('2', 'gemini', 'Seen.', { toolCalls: [shell('a', 'ls')] }));
  put('2');
  const entries = await gemini.cli.entries(spec, id, null);
  expect(entries.map(({ text }) => text)).toEqual(['See @a', 'Seen.', 'run_shell_command ls', '']);
  expect(await gemini.cli.conversations(spec)).toMatchObject([{ id, title: 'See @a' }]);
  await expect(gemini.cli.entries(spec, 'other', null)).rejects.toThrow('no record of the conversation other');
});
