import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { qwen } from '../../lib/agents/kinds/qwen/adapter';
import { scratchFolder } from '../support/scratch';
import { launchSpec, rig } from './support/rig';

afterEach(() => void vi.useRealTimers());

describe('a launch', () => {
  const defaultsOf = ({ program }) => JSON.parse(readFileSync(program.env.QWEN_CODE_SYSTEM_DEFAULTS_PATH, 'utf8'));
  const used = { argumentsUsed: true, conversation: 'c1' };

  it.each([
    [{ args: ['-i', 'Task', '-y'] }, ['-i', 'Task', '-y']],
    [{ args: ['-i', 'Task', '--worktree', '-c', '-e', 'a', 'b'], ...used }, ['-e', 'a', 'b', '--resume=c1']],
    [{ args: ['--approval-mode=plan'], mode: 'default', ...used }, ['--approval-mode=default', '--resume=c1']],
    [{ args: ['-y'], mode: 'plan', ...used }, ['--approval-mode=plan', '--resume=c1']],
    [{ mode: 'yolo', ...used }, ['--resume=c1']],
    [{ args: ['--approval-mode', 'yolo'], dangerousRevoked: true }, ['--approval-mode=default']],
    [{ args: ['-m', 'old'], model: 'new' }, ['--model=new']],
  ])('with %j has the arguments %j', async (given, expected) => {
    const { args } = (await qwen.prepare(launchSpec(given))).program;
    expect(args.filter((word) => !/^--(json|input)-file=/.test(word))).toEqual(expected);
  });

  it("has the machine's defaults, and nothing of the agent from whose pane it was started", async () => {
    const path = join(scratchFolder(), 'defaults.json');
    const own = { hooks: [{ type: 'command', command: 'true' }] };
    writeFileSync(path, JSON.stringify({ ui: { theme: 'Plain' }, hooks: { Stop: [own] } }));
    const tools = { command: 'nsq', args: ['mcp'], env: {} };
    const outer = await qwen.prepare(launchSpec({ env: { QWEN_CODE_SYSTEM_DEFAULTS_PATH: path }, tools }));
    expect(defaultsOf(outer).mcpServers).toMatchObject({ nsq: tools });
    const spec = launchSpec({ env: outer.program.env });
    const inner = defaultsOf(await qwen.prepare(spec));
    expect(inner).toMatchObject({
      ui: { theme: 'Plain' },
      hooks: { Stop: [own, { hooks: [{ command: expect.stringContaining(spec.layer) }] }] },
    });
    expect(inner.mcpServers).toEqual({});

    writeFileSync(path, '{');
    const broken = launchSpec({ env: { QWEN_CODE_SYSTEM_DEFAULTS_PATH: path } });
    await expect(qwen.prepare(broken)).rejects.toThrow(`${path} are not JSON`);
  });

  it.each([
    [[], true],
    [['-i', 'Task'], true],
    [['Task'], false],
    [['-p', 'Task'], false],
    [['mcp', 'list'], false],
    [['--acp'], false],
  ])('with %j opens a conversation: %s', (args, opens) => {
    expect(qwen.cli.opensConversation(args)).toBe(opens);
  });
});

it.each([
  ['◐\ufe0e Fix the roof   ', 'Fix the roof'],
  ['Fix the roof', 'Fix the roof'],
  ['✳\ufe0e Qwen - project', undefined],
  ['Qwen - project', undefined],
])('the title %j names the conversation %j', (title, name) => {
  expect(qwen.cli.titlePattern.exec(title)?.[1]).toBe(name);
});

describe('its driver', () => {
  const IDLE = { notification_type: 'idle_prompt' };
  const shell = (command: string) => ({ tool_name: 'run_shell_command', tool_input: { command } });

  async function inTurn() {
    const agent = await rig('qwen');
    vi.useFakeTimers();
    const send = async (hook_event_name: string, second: number, fields = {}) => {
      await agent.hook({
        hook_event_name,
        session_id: 's',
        timestamp: new Date(second * 1000).toISOString(),
        ...fields,
      });
      await vi.advanceTimersByTimeAsync(0);
    };
    await send('UserPromptSubmit', 1, { prompt: 'First', prompt_id: 'p1' });
    return { ...agent, send, after: (ms: number) => vi.advanceTimersByTimeAsync(ms) };
  }

  it('takes neither the rest nor the failure of the last turn for that of this one', async () => {
    const { send, after, statuses } = await inTurn();
    await send('UserPromptSubmit', 5, { prompt: 'Second', prompt_id: 'p2' });
    await send('Notification', 4, IDLE);
    await send('StopFailure', 3, { error: 'unknown' });
    await after(20_000);
    expect(statuses).toEqual(['idle', 'working']);
  });

  it('waits for a failure that is told after the rest, and for none of another conversation', async () => {
    const { send, after, statuses, readings } = await inTurn();
    await send('StopFailure', 2, { session_id: 'nested', error: 'unknown' });
    await send('Notification', 3, IDLE);
    await after(3000);
    expect(statuses).toEqual(['idle', 'working']);
    await send('StopFailure', 2, { error: 'server_error', error_details: '503 Busy' });
    expect(statuses).toEqual(['idle', 'working', 'failed']);
    expect(readings).toContainEqual({ type: 'failure', cause: 'overload', resetsAt: null });
  });

  it('finishes once the screen is still, if the hook that tells of its rest is lost', async () => {
    const { send, after, statuses, driver } = await inTurn();
    await send('Stop', 2);
    await after(6000);
    driver.output();
    await after(6000);
    expect(statuses).toEqual(['idle', 'working']);
    await after(6000);
    expect(statuses).toEqual(['idle', 'working', 'finished']);
  });

  it('shows only the call whose dialog opens, and takes no prompt in between', async () => {
    const { send, summary } = await inTurn();
    await send('PermissionRequest', 2, shell('granted by a hook'));
    await send('PermissionRequest', 3, shell('asked'));
    await send('PermissionRequest', 5, shell('not yet'));
    expect(summary()).toMatchObject({ status: 'working', ready: false });
    await send('Notification', 4, { notification_type: 'permission_prompt' });
    expect(summary().requests).toMatchObject([{ body: 'asked' }]);
  });

  it('gives back the prompts that an interrupt has dropped, so that they queue up in their order', async () => {
    const { send, after, driver, key } = await inTurn();
    const lost = [];
    for (const prompt of ['Older', 'Newer']) {
      const receipt = driver.submit(prompt, false);
      let isTaken = false;
      void Promise.resolve(receipt).then((given) => {
        isTaken = true;
        if (given) void given.recorded.then(() => lost.unshift(prompt));
      });
      await vi.waitUntil(() => (driver.output(), isTaken), { timeout: 30_000 });
    }
    key('C-c');
    await send('Notification', 9, IDLE);
    await after(10_000);
    expect(lost).toEqual(['Older', 'Newer']);
  });

  it('takes a dialog that only its title tells of for a request that nsq cannot answer', async () => {
    const { after, summary, driver } = await inTurn();
    driver.title('✳\ufe0e Qwen - project');
    await after(2000);
    expect(summary().requests).toMatchObject([{ answerable: false }]);
    driver.title('◐\ufe0e Qwen - project');
    expect(summary().status).toBe('working');
  });
});
