import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFailed, onTestFinished } from 'vitest';
import { installed, putFile } from '../../support/clis';
import { realSandbox } from '../../support/real-sandbox';

const reporting = (state: string) => [{ hooks: [{ type: 'command', command: `nsq report ${state}` }] }];
const HOOKS = {
  SessionStart: reporting('idle'),
  UserPromptSubmit: reporting('working'),
  PermissionRequest: reporting('needs-you "It asks for a permission"'),
  PreToolUse: reporting('working'),
  Stop: reporting('finished'),
};

/** The real Qwen Code, under a name that nsq has no adapter for. */
async function withQwen(hooks: object) {
  const { box, model } = await realSandbox([]);
  onTestFinished(() => box.close());
  putFile(join(box.home, '.qwen/settings.json'), {
    $version: 4,
    security: { auth: { selectedType: 'openai' } },
    general: { enableAutoUpdate: false },
    privacy: { usageStatisticsEnabled: false },
    tools: { approvalMode: 'default' },
    hooks,
  });
  Object.assign(box.env, { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: 'made-up', OPENAI_MODEL: 'scripted' });
  box.config(`silence = 6
[agents.other]
command = ["node", "${installed('@qwen-code/qwen-code/cli-entry.js')}"]
prompt = ["-i", "{prompt}"]
resume = ["--continue"]
dangerous = ["--yolo"]
`);
  let screen = '';
  box.defer(async () => (screen = (await box.try(['peek', 'other'])).stdout));
  onTestFailed(() => console.error(screen));
  const touches = (file: string) => ({ tool: 'run_shell_command', input: { command: `touch ${file}` } });
  return { box, model, touches, made: (file: string) => existsSync(join(box.project, file)) };
}

it('a real CLI from the config takes prompts, skips permissions and resumes, with its status from its output', async () => {
  const { box, model, touches, made } = await withQwen({});
  await box.run('other', model.script('First task', touches('first'), { say: 'Made the first.' }), '--dangerous');
  await box.untilPaneShows('other', 'Made the first.');
  await box.until('other', { status: 'finished', notice: expect.stringMatching(/output and silence/) });
  expect(made('first')).toBe(true);

  await box.nsq('restart', 'other');
  await box.untilPaneShows('other', 'Made the first.');
  const second = model.script('Second task', { say: 'Did the second.' });
  expect((await box.try(['send', 'other', second])).stderr).toMatch('--force');
  await box.nsq('send', 'other', '--force', second);
  await box.nsq('wait', 'other');
  expect(await box.nsq('peek', 'other')).toMatch('Did the second.');
  expect(JSON.stringify(model.requestsFor(second)[0])).toMatch('Made the first.');
});

it('a real CLI from the config has its status from its own hooks, by nsq report', async () => {
  const { box, model, touches, made } = await withQwen(HOOKS);
  await box.run('other');
  await box.until('other', { status: 'idle', heard: true, notice: null });
  await box.untilPaneShows('other', 'Type your message');
  const events = await box.events();
  await box.nsq('send', 'other', model.script('Make a file', touches('asked'), { say: 'Made it.' }));
  await box.until('other', { status: 'needs-you', detail: 'It asks for a permission' });
  await box.untilPaneShows('other', /allow once/i);
  expect((await box.try(['send', 'other', '--force', 'Hello'])).code).toBe(1);
  expect(made('asked')).toBe(false);

  await box.nsq('keys', 'other', '1');
  await box.until('other', { status: 'finished' });
  expect(made('asked')).toBe(true);
  expect(events.statuses('other')).toEqual(['idle', 'working', 'needs-you', 'working', 'finished']);
});
