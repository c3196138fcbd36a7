import { afterEach, describe, expect, it, vi } from 'vitest';
import { rig } from './support/rig';

// A real file would be read in real time, which a fake clock does not wait for.
vi.mock('../../lib/agents/files/settings-text', () => ({ settingsText: async () => '' }));

// The races and accidents that a real CLI cannot be made to produce at will.
afterEach(() => void vi.useRealTimers());

const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);
const bash = (command: string) => ({ tool_name: 'Bash', tool_input: { command } });

async function started(kind: string, overrides = {}) {
  vi.useFakeTimers();
  const agent = await rig(kind, overrides);
  const on = (event: string, fields = {}) => agent.hook({ hook_event_name: event, session_id: 'main', ...fields });
  const report = (text: string) => agent.driver.report(`state=${text}`);
  return { ...agent, on, report, status: () => agent.summary().status };
}

describe.each(['claude', 'codex'] as const)('%s', (kind) => {
  async function asking(...commands: string[]) {
    const agent = await started(kind);
    agent.report('working');
    agent.on('UserPromptSubmit');
    for (const command of commands) agent.on('PermissionRequest', bash(command));
    agent.report('blocked:kind=permission');
    await pass(0);
    return agent;
  }

  it('is idle and not heard from before any hook or report, and takes no prompt then', async () => {
    const { summary } = await started(kind);
    await pass(600_000);
    expect(summary()).toMatchObject({ status: 'idle', heard: false, ready: false });
  });

  it.each([
    ['blocked:kind=permission', 'needs-you'],
    ['done', 'finished'],
    ['error', 'failed'],
  ])('has taken a prompt if, with no hooks, its next report is already %s', async (report, status) => {
    const agent = await started(kind);
    agent.report('idle');
    await pass(10_000);
    const receipt = agent.driver.submit('Build it', false);
    await pass(100);
    agent.report(report);
    await pass(5000);
    expect(await Promise.race([receipt, 'unanswered'])).toMatchObject({ doubt: null });
    expect(agent.status()).toBe(status);
  });

  it('still needs you after arrows, a click or a paste', async () => {
    const agent = await asking('make');
    for (const key of ['Down', 'Up', 'Left', 'PageUp', 'x']) agent.key(key);
    agent.driver.input({ type: 'click' });
    agent.driver.input({ type: 'paste', text: '1\n' });
    expect(agent.status()).toBe('needs-you');
  });

  it('is working at an answering key, and needs you again if the CLI has not taken it within a second', async () => {
    const agent = await asking('make');
    agent.key('Enter');
    expect(agent.summary()).toMatchObject({ status: 'working', ready: false });
    await pass(1000);
    expect(agent.status()).toBe('needs-you');
  });

  it('keeps the other of two requests when the tool of one has run', async () => {
    const agent = await asking('make', 'deploy');
    agent.on('PostToolUse', { ...bash('deploy'), tool_use_id: 'second' });
    expect(agent.summary().requests).toMatchObject([{ body: 'make' }]);
  });

  it("stays finished when a subagent's hooks come after the turn, and keeps its own conversation", async () => {
    const agent = await started(kind);
    agent.on('UserPromptSubmit');
    agent.on('Stop');
    await pass(1000);
    agent.on('PostToolUse', { ...bash('ls'), agent_id: 'late', session_id: 'other' });
    agent.on('SubagentStop', { agent_id: 'late', session_id: 'other' });
    await pass(5000);
    expect(agent.statuses).toEqual(['idle', 'working', 'finished']);
    expect(agent.summary().conversation).toBe('main');
  });

  it('shows nothing for a dialog that is granted by dangerous mode as it opens', async () => {
    const agent = await started(kind);
    agent.world.grants = true;
    agent.report('working');
    agent.on('UserPromptSubmit');
    agent.report('blocked:kind=permission');
    expect(await agent.on('PermissionRequest', bash('make'))).toMatchObject({
      hookSpecificOutput: { decision: { behavior: 'allow' } },
    });
    await pass(300);
    agent.report('working');
    await pass(5000);
    expect(agent.statuses).toEqual(['idle', 'working']);
    expect(agent.settled).toMatchObject([{ outcome: 'granted', by: 'dangerous mode' }]);
  });

  it('gives up expecting a turn from a slash command that starts none', async () => {
    const agent = await started(kind);
    agent.report('idle');
    void agent.driver.submit('!true', false);
    await vi.waitFor(() => expect(agent.typed).toContain('Enter'));
    expect(agent.summary().turnExpected).toBe(true);
    await pass(2000);
    expect(agent.summary().turnExpected).toBe(false);
  });

  it('interrupts nothing at its prompt, but waits for the turn of a prompt that was just sent', async () => {
    const agent = await started(kind);
    agent.report('idle');
    expect(await agent.driver.interrupt()).toBe(false);
    void agent.driver.submit('Go', false);
    await pass(0);
    const interrupted = agent.driver.interrupt();
    await pass(500);
    expect(agent.typed).not.toContain('Escape');
    agent.report('working');
    await pass(2000);
    // A hook of the user's may still be at the prompt.
    expect(agent.typed).not.toContain('Escape');
    await pass(1000);
    expect(agent.typed.at(-1)).toBe('Escape');
    agent.report('idle');
    await pass(100);
    expect(await interrupted).toBe(true);
  });

  it('refuses to call a turn interrupted that goes on', async () => {
    const agent = await started(kind);
    agent.report('working');
    const refused = expect(agent.driver.interrupt()).rejects.toThrow('its turn goes on');
    await pass(10_000);
    await refused;
  });

  it('doubts a prompt that brings no sign, and erases it', async () => {
    const agent = await started(kind);
    agent.report('idle');
    const receipt = agent.driver.submit('Go', false);
    await pass(10_000);
    expect(await receipt).toMatchObject({ doubt: expect.stringContaining('no sign') });
    expect(agent.typed.slice(1, 3)).toEqual(['Enter', 'C-u']);
    expect(agent.summary().turnExpected).toBe(false);
  });

  it('types a note after the prompt where no hook can carry it', async () => {
    const agent = await started(kind, { withoutLayer: true });
    agent.report('idle');
    agent.world.note = 'It was undone.';
    const receipt = agent.driver.submit('Go', false);
    await vi.waitFor(() => expect(agent.typed).toContain('Enter'));
    agent.report('working');
    await pass(10_000);
    expect(await receipt).toMatchObject({ doubt: null });
    expect([agent.typed[0], agent.world.note]).toEqual([expect.stringMatching(/Go\s+It was undone/), null]);
  });

  it('refuses a prompt, and does not hang, when the launch ends while the keys are being read', async () => {
    const agent = await started(kind);
    agent.report('idle');
    const refused = expect(agent.driver.submit('Go', false)).rejects.toMatchObject({ code: 'input-covered' });
    agent.scope.close();
    await refused;
    expect(agent.typed).toEqual([]);
  });

  it('erases what may be left of a prompt whose turn broke off before it was recorded', async () => {
    const agent = await started(kind);
    agent.report('idle');
    const receipt = agent.driver.submit('First', false);
    await pass(0);
    agent.report('working');
    await pass(3000);
    expect(await receipt).toMatchObject({ doubt: null });
    agent.report('idle');
    agent.typed.length = 0;
    void agent.driver.submit('Second', false);
    await pass(0);
    expect(agent.typed[0]).toBe('C-u');
  });

  it.each(['done', 'idle', 'error'])('works on through a report of %s that no hook bears out', async (state) => {
    const agent = await started(kind);
    agent.report('working');
    agent.on('UserPromptSubmit');
    agent.report(state);
    for (let second = 0; second < 60; second++) {
      agent.driver.output();
      await pass(1000);
    }
    expect(agent.statuses).toEqual(['idle', 'working']);
    agent.on('Stop');
    expect(agent.status()).toBe('finished');
  });

  it('needs you when it shows a screen and says nothing, until it speaks', async () => {
    const agent = await started(kind);
    agent.world.screen = 'Sign in';
    await pass(6000);
    expect(agent.summary()).toMatchObject({ status: 'needs-you', ready: false, requests: [{ answerable: false }] });
    agent.report('idle');
    expect(agent.summary()).toMatchObject({ status: 'idle', ready: true });
  });

  it('refuses to call an answer given that the CLI does not act on', async () => {
    const agent = await asking('make');
    const refused = expect(agent.driver.answer(agent.summary().requests[0], { type: 'yes' })).rejects.toThrow(
      'has not taken it',
    );
    await pass(12_000);
    await refused;
  });

  it('does not press Escape at a trust dialog', async () => {
    const agent = await started(kind);
    agent.report('blocked:id=startup/trust');
    expect(await agent.driver.interrupt()).toBe(false);
    expect(agent.typed).toEqual([]);
  });

  it('sends only the first of two answers to one request', async () => {
    const agent = await asking('make');
    const [request] = agent.summary().requests;
    const first = agent.driver.answer(request, { type: 'no' });
    const second = expect(agent.driver.answer(request, { type: 'yes' })).rejects.toThrow('nothing was sent');
    await pass(1000);
    agent.report('idle');
    await Promise.all([first, second]);
    expect(agent.typed).toEqual(kind === 'codex' ? ['Escape'] : []);
    expect(agent.settled).toMatchObject([{ outcome: 'refused', by: 'nsq answer' }]);
  });

  it('says when a request is too long to show whole', async () => {
    const { summary } = await asking('x'.repeat(300_000));
    expect(summary().requests).toMatchObject([{ truncated: true, text: expect.stringMatching(/^.{299}…$/) }]);
  });

  it('tells which files its tools wrote', async () => {
    const agent = await started(kind);
    const edit = {
      claude: { tool_name: 'Edit', tool_input: { file_path: 'a.js' } },
      codex: { tool_name: 'apply_patch', tool_input: { command: '*** Begin Patch\n*** Update File: a.js\n' } },
    }[kind];
    for (const call of [edit, bash('make'), { tool_name: 'Read' }]) agent.on('PostToolUse', { ...call, cwd: '/shop' });
    expect(agent.wrote).toEqual([['/shop/a.js'], []]);
  });

  if (kind === 'claude') {
    it('presses Enter once more for a version with no reports that has dropped the first', async () => {
      const agent = await started(kind);
      agent.on('SessionStart');
      await pass(2000);
      void agent.driver.submit('Go', false);
      await pass(5000);
      expect(agent.typed.slice(1)).toEqual(['Enter', 'Enter']);
    });

    it('shows no turn for a command that is over in a moment, and one for a command that is not', async () => {
      const agent = await started(kind);
      agent.on('SessionStart');
      for (const lastsMs of [100, 2000]) {
        agent.report('working');
        await pass(lastsMs);
        agent.report('idle');
        await pass(5000);
      }
      expect(agent.statuses).toEqual(['idle', 'working', 'idle']);
    });
    return;
  }

  it('presses no key when the request has given way to another while its dialog was held back', async () => {
    const agent = await asking('make');
    const refused = expect(agent.driver.answer(agent.summary().requests[0], { type: 'yes' })).rejects.toThrow(
      'nothing was sent',
    );
    agent.report('working');
    agent.on('PermissionRequest', bash('deploy'));
    agent.report('blocked:kind=permission');
    await pass(5000);
    await refused;
    expect(agent.typed).toEqual([]);
  });

  it('never shows a dialog under the text of a request that opened none', async () => {
    const agent = await started(kind);
    agent.report('working');
    agent.on('PermissionRequest', bash('denied by another hook'));
    await pass(5000);
    agent.on('PreToolUse', { tool_name: 'request_user_input' });
    agent.report('blocked:kind=permission');
    await pass(5000);
    expect(agent.summary().requests).toMatchObject([{ text: 'Waits for a permission', answerable: false }]);
  });

  it('presses no key while two requests are open', async () => {
    const agent = await asking('make', 'deploy');
    await pass(5000);
    await expect(agent.driver.answer(agent.summary().requests[0], { type: 'yes' })).rejects.toThrow('in its pane');
    expect(agent.typed).toEqual([]);
  });
});

describe('opencode', () => {
  async function busy(overrides = {}) {
    const agent = await started('opencode', { version: '2.2.5', ...overrides });
    const tell = (type: string, data = {}, pid = 1) =>
      agent.hook({ pid, events: [{ type, data: { sessionID: 'main', ...data } }] });
    tell('session.execution.started');
    return { ...agent, tell };
  }

  it('does not hear an OpenCode that was started from its pane', async () => {
    const agent = await busy();
    agent.tell('nsq.shown', { sessionID: 'nested' }, 2);
    agent.tell('session.execution.succeeded', {}, 2);
    expect(agent.summary()).toMatchObject({ status: 'working', conversation: null });
  });

  it('shows a permission after all if its automatic grant does not come', async () => {
    const agent = await busy({ dangerous: true });
    agent.tell('permission.asked', { id: 'a', action: 'shell', resources: ['make'] });
    expect(agent.status()).toBe('working');
    await pass(3000);
    expect(agent.summary().detail).toBe('OpenCode wants to run: make');
  });

  it('takes no answer to a request that has just been refused in the pane', async () => {
    const agent = await busy();
    agent.tell('permission.asked', { id: 'a', action: 'shell', resources: ['make'] });
    const [request] = agent.summary().requests;
    agent.tell('permission.replied', { requestID: 'a', reply: 'reject' });
    await expect(agent.driver.answer(request, { type: 'yes' })).rejects.toThrow('nothing was sent');
  });

  it('works on while a subagent outlives the turn', async () => {
    const agent = await busy();
    agent.tell('session.created', { sessionID: 'child', parentID: 'main' });
    agent.tell('session.execution.started', { sessionID: 'child' });
    agent.tell('session.execution.succeeded');
    expect(agent.status()).toBe('working');
    agent.tell('session.execution.succeeded', { sessionID: 'child' });
    expect(agent.status()).toBe('finished');
  });

  it('goes by reports, and says so, when its plugin does not load', async () => {
    const agent = await started('opencode', { version: '2.2.5' });
    agent.driver.title('OpenCode');
    agent.report('working');
    await pass(10_000);
    expect(agent.summary()).toMatchObject({
      status: 'working',
      ready: true,
      notice: expect.stringContaining('hooks are off'),
    });
  });
});

describe('when the clock steps back an hour', () => {
  const stepBack = () => vi.setSystemTime(Date.now() - 3_600_000);

  it('a silent command still finishes', async () => {
    const { driver, status } = await started('command');
    driver.output();
    stepBack();
    await pass(2500);
    expect(status()).toBe('finished');
  });

  it('an answer by keys waits no longer than it would have', async () => {
    const agent = await started('codex');
    agent.report('working');
    agent.key('Left');
    agent.on('PermissionRequest', bash('make'));
    agent.report('blocked:kind=permission');
    stepBack();
    const answered = agent.driver.answer(agent.summary().requests[0], { type: 'yes' });
    await pass(1400);
    expect(agent.typed).toEqual([]);
    await pass(100);
    expect(agent.typed).toHaveLength(1);
    agent.report('working');
    await answered;
  });

  it('a dialog is still not shown under the text of an old hook', async () => {
    const agent = await started('codex');
    agent.report('working');
    agent.on('PermissionRequest', bash('denied by another hook'));
    stepBack();
    await pass(5000);
    agent.report('blocked:kind=permission');
    await pass(5000);
    expect(agent.summary().requests).toMatchObject([{ text: 'Waits for a permission' }]);
  });
});

describe('a plain command', () => {
  it('works while it prints, finishes in silence, and never needs you', async () => {
    const { driver, statuses } = await started('command');
    for (const silenceMs of [2400, 2400, 2500]) {
      driver.output();
      driver.report?.('state=blocked:kind=permission');
      await pass(silenceMs);
    }
    expect(statuses).toEqual(['idle', 'working', 'finished']);
  });

  it('does no new work by drawing itself at a new size, unless it has just had input', async () => {
    const { driver, statuses } = await started('command');
    const redraw = async () => {
      driver.resized();
      driver.output();
      await pass(3000);
      return statuses.splice(0);
    };
    expect(await redraw()).toEqual(['idle', 'working', 'finished']);
    expect(await redraw()).toEqual([]);
    await driver.submit('ls');
    expect(await redraw()).toEqual(['working', 'finished']);
  });
});

it('takes an OpenCode 2 that has given up on a 429 for one at its limit', async () => {
  const { hook, readings } = await rig('opencode');
  const error = { type: 'provider.rate-limit', message: 'Slow down', status: 429 };
  await hook({ pid: 1, events: [{ type: 'session.execution.failed', data: { sessionID: 's', error } }] });
  expect(readings).toEqual([{ type: 'failure', cause: 'rate limit', resetsAt: null }]);
});

it('gives up on a prompt that a host noted and never typed, however many hosts follow', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  let host = await rig('claude');
  host.driver.report('state=idle');
  void host.driver.submit('Never typed.', false);
  await vi.waitUntil(() => host.notes.length > 0);
  let [note] = host.notes;
  let doubt = null;
  for (let hosts = 0; hosts < 3; hosts++) {
    host = await rig('claude', {}, note);
    void host.driver.receiptOf('Never typed.').then((receipt) => (doubt = receipt.doubt));
    host.save();
    [note] = host.notes;
    await vi.advanceTimersByTimeAsync(4000);
  }
  expect(doubt).toMatch(/no sign of taking the prompt/);
  expect(host.summary().turnExpected).toBe(false);
});

it.each(['before', 'after'])('sees an interrupt of OpenCode 1 between two steps, told %s its stop', async (when) => {
  const agent = await started('opencode');
  const status = (type: string) => ({ type: 'session.status', data: { sessionID: 's', status: { type } } });
  const response = (error?: object) => ({
    type: 'message.updated',
    data: { info: { id: 'm', sessionID: 's', role: 'assistant', error } },
  });
  const ending = [response({ name: 'MessageAbortedError' }), status('idle')];
  await agent.hook({
    pid: 1,
    events: [status('busy'), response(), ...(when === 'before' ? ending : ending.reverse())],
  });
  await pass(1000);
  expect(agent.status()).toBe('idle');
});
