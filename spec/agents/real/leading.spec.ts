import { expect, it, onTestFinished } from 'vitest';
import { CLIS, type RealCli } from '../../support/clis';
import type { Step } from '../../support/model/steps';
import { realSandbox } from '../../support/real-sandbox';
import { IS_WHOLE_RUN } from '../support/extent';

function use(cli: RealCli, name: string, input: object): Step {
  // OpenCode 2 offers MCP tools only to a script.
  if (cli === CLIS.opencode2)
    return { tool: 'execute', input: { code: `return await tools.nsq.${name}(${JSON.stringify(input)})` } };
  if (cli === CLIS.copilot) return { tool: `nsq-${name}`, input };
  return { tool: cli.kind === 'opencode' ? `nsq_${name}` : `mcp__nsq__${name}`, input };
}

it.each([
  { lead: CLIS.claude, helper: CLIS.codex },
  // Its settings keep its commands in a sandbox that is read-only and has no network.
  { lead: CLIS.codex, helper: CLIS.claude },
  { lead: CLIS.opencode1, helper: CLIS.claude },
  { lead: CLIS.opencode2, helper: CLIS.claude },
  ...(IS_WHOLE_RUN ? [{ lead: CLIS.copilot, helper: CLIS.claude }] : []),
])('$lead.name leads $helper.name', async ({ lead, helper }) => {
  const { box, model } = await realSandbox([lead, helper]);
  onTestFinished(async ({ task }) => {
    if (task.result.state === 'fail') console.error((await box.try(['peek', 'lead'])).stdout);
    await box.close();
  });
  const errand = model.script('Find the word.', { say: 'The word is marmalade.' });
  const prompt = model.script(
    'Lead the search.',
    use(lead, 'start_agent', { cli: helper.kind, name: 'helper', prompt: errand }),
    use(lead, 'wait_for_agent', { agent: 'helper' }),
    { say: 'Found.' },
  );
  const { id } = await box.run(lead.kind, '--name', 'lead', '--lead');
  await box.nsq('set', 'lead', '--dangerous', 'on', '--for', '10m');
  await box.nsq('send', 'lead', prompt);
  expect(await box.nsq('wait', 'lead')).toBe('finished');
  expect(await box.agent('helper')).toMatchObject({ startedBy: id, status: 'finished', dangerous: false });
  expect(model.requestsFor(prompt).at(-1).body).toContain('marmalade');
});
