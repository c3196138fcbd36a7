import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { EACH_CLI, SAMPLED_CLIS } from '../support/extent';
import { NAME, Subject } from '../support/subject';

it.each(EACH_CLI)('the conversation of $name is searched, and listed once nsq has forgotten it', async (cli) => {
  const agent = await Subject.forTest(cli);
  const { box } = agent;
  await agent.launch();
  await agent.nsq('set', '--dangerous', 'on', '--for', '10m');
  await agent.send({ run: 'echo needle-$((6 * 7))' }, { say: 'The Needle is found.' });
  await agent.finishesWith('The Needle is found.');
  const search = async () => JSON.parse((await box.try(['search', 'needle', '--json'])).stdout);
  await expect.poll(search).toMatchObject([
    { agent: NAME, from: 'tool' },
    { from: 'output', text: 'needle-42', at: expect.stringMatching(/^20/) },
    { from: 'agent', text: 'The Needle is found.' },
  ]);

  const { conversation: id } = agent.info;
  const listed = async (...args) => JSON.parse(await box.nsq('conversations', '--json', ...args));
  expect(await listed()).toMatchObject([{ id, cli: cli.kind, agent: NAME, title: expect.stringMatching(/\w/) }]);
  await agent.nsq('rm');
  await box.nsq('down');
  expect(await listed()).toMatchObject([{ id, agent: null }]);
  mkdirSync(join(box.project, 'inner'));
  expect(await listed('--cwd', 'inner')).toEqual([]);
});

it.each(SAMPLED_CLIS)('$name runs its first prompt in plan mode', async (cli) => {
  // Codex takes no command until its MCP servers have started.
  const slowServer = { mcp_servers: { slow: { command: 'sleep', args: ['2'] } } };
  const agent = await Subject.forTest(cli, cli.kind === 'codex' ? slowServer : undefined);
  const prompt = agent.script({ say: 'Thought it over.' });
  await agent.launch('--plan', prompt);
  await agent.nsq('wait');
  expect(await agent.nsq('last')).toContain('Thought it over.');
  await agent.shows(/plan mode|Plan ·|plan Shift/i);
  expect(agent.model.requestsFor(prompt)[0].body).toMatch(
    /plan mode is active|# Plan Mode|in \**plan mode|<plan_mode>/i,
  );
  expect(await agent.box.agent(NAME)).toMatchObject({ turn: { number: 1, prompt } });
});
