import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, it } from 'vitest';
import { makeRepository } from '../support/repository';
import { NSQ, type Sandbox } from '../support/sandbox';
import { isRunning, launches, standInSandbox } from '../support/stand-in';

/** Gives a function that calls a tool and resolves to its text, with "error: " before a refusal. */
async function connect(box: Sandbox, env: Record<string, string> = box.env) {
  const client = new Client({ name: 'spec', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [NSQ, 'mcp'], env, cwd: box.project }),
  );
  box.defer(() => client.close());
  return async (name: string, input = {}, signal?: AbortSignal): Promise<string> => {
    const { isError, content } = await client.callTool({ name, arguments: input }, undefined, { signal });
    return `${isError ? 'error: ' : ''}${content[0].text}`;
  };
}

it('starts, waits for and reads an agent, and is guarded outside a pane too', async () => {
  const box = standInSandbox();
  makeRepository(box, { 'a.txt': 'a\n' });
  const tool = await connect(box);
  expect(await tool('list_agents')).toBe('[]');
  await tool('start_agent', { cli: 'claude', name: 'helper', prompt: 'SH echo new > b.txt', worktree: true });
  expect(JSON.parse(await tool('wait_for_agent', { agent: 'helper' }))).toMatchObject({ status: 'finished' });
  expect(await tool('diff', { agent: 'helper' })).toContain('+new');
  expect(await tool('last_message', { agent: 'helper' })).toBe('exit 0');
  await tool('send_prompt', { agent: 'helper', prompt: 'HOLD never' });
  expect(JSON.parse(await tool('wait_for_agent', { agent: 'helper', timeoutSeconds: 0 }))).toEqual({
    status: 'working',
    timedOut: true,
  });

  await box.run('--name', 'plain', '--', 'cat');
  expect(await tool('send_prompt', { agent: 'plain', prompt: 'ls' })).toMatch(/^error: .*"shell"/);
  expect(await tool('start_agent', { cli: 'claude', prompt: '!ls' })).toMatch(/^error: .*"shell"/);
  expect(await tool('start_agent', { cli: 'command', prompt: 'ls' })).toMatch(/^error: .*not an agent CLI/);
});

it('starts no helper for a call that is cancelled, and waits for no agent that cannot finish', async () => {
  const box = standInSandbox();
  makeRepository(box, { 'a.txt': 'a\n' });
  box.config(`[worktree]\nsetup = 'echo $$ > "${box.project}/setup.pid"; exec sleep 600'`);
  const { id } = await box.run('claude', '--name', 'lead');
  const tool = await connect(box, { ...box.env, NSQ_AGENT: id });
  const cancel = new AbortController();
  const starting = tool('start_agent', { cli: 'claude', prompt: 'SAY hello', worktree: true }, cancel.signal);
  await expect.poll(() => box.read('setup.pid')).toMatch('\n');
  cancel.abort();
  await expect(starting).rejects.toThrow();
  await expect.poll(() => isRunning(Number(box.read('setup.pid')))).toBe(false);
  await expect.poll(() => box.agents()).toMatchObject([{ name: 'lead' }]);

  expect(await tool('wait_for_agent', { agent: 'lead' })).toMatch(/^error: That is you/);
  await tool('start_agent', { cli: 'claude', name: 'helper', prompt: 'HOLD never' });
  const waiting = tool('wait_for_agent', { agent: 'helper' });
  await box.until('helper', { status: 'working' });
  await box.nsq('rm', 'helper', '--force');
  expect(await waiting).toMatch(/was removed|no agent named/);
});

it("caps a lead's helpers and their depth, gives them its keys, and lists them under it", async () => {
  const box = standInSandbox();
  box.config('[mcp]\nmax_agents = 3');
  const lead = await box.run('claude', '--name', 'lead', '--lead', '--env', 'ANTHROPIC_API_KEY=made-up');
  await box.run('claude', '--name', 'other');
  const toolsOf = ({ id }) => connect(box, { NSQ_HOME: box.env.NSQ_HOME, NSQ_AGENT: id });
  const start = { cli: 'claude', prompt: 'SAY hello' };
  const leads = await toolsOf(lead);
  await leads('start_agent', { ...start, name: 'middle', lead: true });
  await expect.poll(() => launches(box).filter(({ env }) => env.ANTHROPIC_API_KEY === 'made-up')).toHaveLength(2);
  const middles = await toolsOf(await box.until('middle', { startedBy: lead.id, lead: true }));
  expect(await middles('start_agent', { ...start, lead: true })).toMatch(/^error: .*max_depth/);
  await middles('start_agent', { ...start, name: 'last' });
  const together = await Promise.all(['a', 'b'].map((name) => leads('start_agent', { ...start, name })));
  expect(together.filter((text) => /^error: .*max_agents/.test(text))).toHaveLength(1);
  await box.open([], { rows: 50 }).until(/\d . lead[^]*\d └. middle[^]*\d {2}└. last[^]*\d └. [ab][^]*\d . other/);
});
