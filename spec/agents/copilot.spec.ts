import { afterEach, describe, expect, it, vi } from 'vitest';
import { copilot } from '../../lib/agents/kinds/copilot/adapter';
import { keysForField, readForm } from '../../lib/agents/kinds/copilot/form';
import { filesWritten } from '../../lib/agents/kinds/copilot/permission';
import { launchSpec, rig } from './support/rig';

const record = vi.hoisted(() => ({ add: null }));
vi.mock('../../lib/agents/transcript/json-tail', () => ({
  JsonTail: class {
    constructor({ onLine }) {
      record.add = (type, data = {}, more = {}) => onLine({ type, data, ...more });
    }
    keptAs() {
      return this;
    }
    async follow() {}
    async read() {}
    expectLines() {}
  },
}));

afterEach(() => void vi.useRealTimers());

const launchOf = (overrides) => copilot.prepare(launchSpec({ withoutLayer: true, ...overrides }));
const argsOf = async (overrides) => (await launchOf(overrides)).program.args.join(' ');

describe('a launch of Copilot CLI', () => {
  it('repeats only the arguments that still hold', async () => {
    const args = '-i task --plan --continue -n shed --model old --add-dir ../lib'.split(' ');
    expect(await argsOf({ args })).toBe(args.join(' '));
    expect(await argsOf({ args, conversation: 'c1', argumentsUsed: true, model: 'new' })).toBe(
      '--add-dir ../lib --model=new --resume=c1',
    );
    expect(await argsOf({})).toMatch(/^--session-id=[\da-f-]{36}$/);
  });

  it('allows everything by flags that no conversation keeps, and nothing once that is switched off', async () => {
    const own = { args: ['--yolo', '--continue'], env: { COPILOT_ALLOW_ALL: 'Yes' } };
    expect(await argsOf({ ...own, dangerous: true })).toBe(
      '--continue --allow-all-tools --allow-all-paths --allow-all-urls',
    );
    expect(await launchOf({ env: own.env })).toMatchObject({ bypassesPermissions: true });
    expect(await launchOf({ ...own, dangerousRevoked: true })).toMatchObject({
      bypassesPermissions: false,
      program: { args: ['--continue'], env: { COPILOT_ALLOW_ALL: 'false' } },
    });
  });

  it.each([
    ['', true],
    ['-i update', true],
    ['--resume', true],
    ['update', false],
    ['--no-color mcp list', false],
    ['-p task', false],
    ['--version', false],
  ])('with "%s" opens a conversation: %s', (words, opens) => {
    expect(copilot.cli.opensConversation(words.split(' ').filter(Boolean))).toBe(opens);
  });

  it('names a version that is too old', async () => {
    const { summary } = await rig('copilot', { version: 'GitHub Copilot CLI 1.0.50.' });
    await expect.poll(() => summary().notice).toMatch(/1\.0\.50 is too old/);
  });
});

describe("Copilot's driver", () => {
  async function inTurn() {
    const agent = await rig('copilot');
    const prompt = (text, timestamp) =>
      agent.hook({ event: 'userPromptSubmitted', data: { sessionId: 'c1', prompt: text, timestamp } });
    await prompt('First', 1000);
    vi.useFakeTimers();
    return { ...agent, prompt };
  }

  function ask(prompt) {
    record.add('permission.requested', { requestId: 'p1', promptRequest: prompt });
    record.add('hook.start', { hookType: 'notification', input: { notificationType: 'permission_prompt' } });
  }

  it('does not end a turn by what the record tells late of the one before', async () => {
    const { prompt, statuses } = await inTurn();
    await prompt('Second', 3000);
    for (const type of ['abort', 'session.error', 'hook.end'])
      record.add(type, { hookType: 'agentStop' }, { timestamp: new Date(2000).toISOString() });
    await vi.advanceTimersByTimeAsync(5000);
    expect(statuses).toEqual(['idle', 'working']);
  });

  it("presses the digit of the dialog's own row, whatever the plan says", async () => {
    const { driver, summary, typed, world } = await inTurn();
    record.add('tool.execution_start', { toolName: 'exit_plan_mode', toolCallId: 't1', arguments: {} });
    const row = (digit, mode) => `│  ${digit}. Accept plan and continue in\n│  ${mode} execution mode`;
    Object.assign(world, {
      line: null,
      screen: [row(1, 'Interactive'), row(1, 'Autopilot'), row(2, 'Interactive')].join('\n'),
    });
    const answering = driver.answer(summary().requests[0], { type: 'yes' });
    await vi.advanceTimersByTimeAsync(500);
    record.add('tool.execution_complete', { toolCallId: 't1', success: true });
    await answering;
    expect(typed).toEqual(['2']);
  });

  it('shows a request that it was to grant, if its dialog never appears', async () => {
    const { summary, typed, world } = await inTurn();
    world.grants = true;
    ask({ kind: 'commands', fullCommandText: 'make' });
    expect(summary().status).toBe('working');
    await vi.advanceTimersByTimeAsync(6000);
    expect([summary().detail, typed]).toEqual(['Copilot wants to run: make', []]);
  });

  it('offers no always where that row would switch the sandbox off', async () => {
    const { summary } = await inTurn();
    ask({ kind: 'commands', fullCommandText: 'make', requestSandboxBypass: true });
    expect(summary().requests).toMatchObject([{ text: expect.stringContaining('sandbox'), alwaysEffect: null }]);
  });
});

it("fills a form's fields in from where their defaults leave them", () => {
  const properties = {
    size: { type: 'string', enum: ['s', 'm', 'l'], enumNames: ['Small', 'Medium', 'Large'], default: 'l' },
    pets: { type: 'array', items: { enum: ['Cat', 'Dog'] }, default: ['Cat'] },
    age: { type: 'integer', default: 12 },
  };
  const { content, fields } = readForm({ message: 'Tell me.', requestedSchema: { properties } });
  expect(content).toMatchObject({ body: 'Tell me.\nsize\npets\nage' });
  expect(content.questions[0].options).toEqual(['Small', 'Medium', 'Large']);
  const replies = [{ options: [1] }, { options: [2] }, { text: '7' }];
  expect(fields.map((field, index) => keysForField(field, replies[index]))).toEqual([
    ['Up', 'Up', 'Enter'],
    ['Space', 'Down', 'Space', 'Enter'],
    ['BSpace', 'BSpace', { paste: '7' }, 'Enter'],
  ]);
});

it("knows which files Copilot's tools write", () => {
  const calls = [
    { toolName: 'create', arguments: { path: 'a' } },
    { toolName: 'apply_patch', arguments: '*** Begin Patch\n*** Update File: b\n' },
    { toolName: 'bash' },
    { toolName: 'view', arguments: { path: 'a' } },
  ];
  expect(calls.map((call) => filesWritten(call as never, '/in'))).toEqual([['/in/a'], ['/in/b'], [], null]);
});
