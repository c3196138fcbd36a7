import { expect, it } from 'vitest';
import { makeRepository } from '../support/repository';
import { sandbox } from '../support/sandbox';

const CONFIG = `silence = 0.3
[agents.acme]
command = "acme"
prompt = ["--ask", "{prompt}"]
resume = ["--continue"]
dangerous = ["--yes"]

[agents.bare]
command = "acme"
`;

/** Its CLI notes its arguments, and runs each line that it is given. */
function withAcme() {
  const box = sandbox();
  box.config(CONFIG);
  box.script(
    'acme',
    `printf '[%s]' "$@" >> launches; echo >> launches; echo ready; while read -r line; do eval "$line"; done`,
  );
  const launches = () => box.read('launches').split('\n').slice(0, -1);
  return { box, launches };
}

it('starts a CLI from the config with its prompt, and resumes it by restart and by up', async () => {
  const { box, launches } = withAcme();
  const prompt = 'pay $& {prompt} `id`';
  expect(await box.run('acme', prompt, '--dangerous')).toMatchObject({ kind: 'acme', cli: 'acme', dangerous: true });
  expect(await box.nsq('wait', 'acme')).toMatch('finished');
  expect(await box.agent('acme')).toMatchObject({
    notice: expect.stringMatching(/output and silence/),
    turn: { prompt },
    usage: { input: null, cost: null },
  });

  await box.nsq('restart', 'acme');
  await box.until('acme', { status: 'idle', heard: true });
  await box.nsq('set', 'acme', '--dangerous', 'off');
  await box.nsq('down');
  expect(await box.agents()).toMatchObject([{ cli: 'acme', detail: null }]);
  await box.nsq('up');
  await expect.poll(launches).toEqual([`[--yes][--ask][${prompt}]`, '[--yes][--continue]', '[--continue]']);

  box.config('');
  expect((await box.try(['restart', 'acme'])).stderr).toMatch('[agents.acme]');
  expect(await box.agent('acme')).toMatchObject({ status: 'idle', dangerous: false });
});

it('needs --force to send until it reports, and then goes by its reports, through a change of host too', async () => {
  const { box, launches } = withAcme();
  await box.run('acme');
  await box.until('acme', { status: 'idle', heard: true });
  await box.nsq('restart', 'acme');
  await expect.poll(launches).toEqual(['[]', '[]']);
  expect(await box.try(['send', 'acme', 'touch unforced'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching('--force'),
  });

  await box.nsq('send', 'acme', '--when-done', 'touch unforced');
  await box.until('acme', { queueHeld: true });
  expect(await box.try(['queue', 'acme', '--release'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching('--force'),
  });
  await box.nsq('queue', 'acme', '--clear');

  await box.nsq('send', 'acme', '--force', 'nsq report working; nsq report needs-you "May I?"');
  await box.until('acme', { status: 'needs-you', notice: null, requests: [{ text: 'May I?', answerable: false }] });
  await box.killHost();
  expect((await box.try(['answer', 'acme', 'yes'])).code).toBe(1);
  expect((await box.try(['send', 'acme', '--force', 'touch forced'])).stderr).toMatch('first: May I? Nothing');
  await box.nsq('keys', 'acme', 'nsq report finished -- "-1 left"', 'Enter');
  await box.until('acme', { status: 'finished', notice: null, lastMessage: '-1 left' });

  await box.nsq('send', 'acme', 'nsq report working; nsq report error Broken; ls');
  expect(await box.try(['wait', 'acme'])).toMatchObject({ code: 1, stdout: expect.stringMatching('failed') });
  expect(await box.agent('acme')).toMatchObject({ detail: 'Broken' });
  expect(await box.nsq('peek', 'acme')).not.toMatch('forced');
});

it('undoes the turns of a CLI from the config, whose first prompt is among its arguments', async () => {
  const { box } = withAcme();
  box.script(
    'acme',
    'set -- "$2"; while nsq report working; eval "$1"; nsq report finished; read -r line; do set -- "$line"; done',
  );
  makeRepository(box, { 'a.txt': 'a\n' });
  const { worktree } = await box.run('acme', 'echo one > a.txt', '--worktree');
  await box.nsq('wait', 'acme');
  await box.nsq('send', 'acme', 'echo two > a.txt');
  await box.nsq('wait', 'acme');
  for (const text of ['one\n', 'a\n']) {
    await box.nsq('undo', 'acme');
    expect(box.read(`${worktree}/a.txt`)).toBe(text);
  }
});

it('tries again, at the next up, an agent that could not be launched', async () => {
  const { box } = withAcme();
  await box.run('acme');
  await box.nsq('down');
  box.config('');
  expect(await box.nsq('up')).toMatch(/0 of 1 agent running[^]*\[agents.acme\]/);
  box.config(CONFIG);
  expect(await box.nsq('up')).toBe('Session default is up, with 1 of 1 agent running.');
});

it('refuses what a CLI from the config cannot do, and names the way out', async () => {
  const { box } = withAcme();
  await box.run('bare');
  for (const [args, message] of [
    [['run', 'acne'], /Did you mean "acme"/],
    [['run', 'constructor'], /is not an agent CLI/],
    [['run', 'bare', 'task'], /Set `prompt` under \[agents\.bare\]/],
    [['run', 'bare', '--dangerous'], /Set `dangerous` under/],
    [['run', 'acme', '--model', 'big'], /takes no "model"/],
    [['set', 'bare', '--dangerous', 'on'], /Set `dangerous` under/],
    [['set', 'bare', '--dangerous', 'on', '--for', '1m'], /cannot grant them for a time/],
    [['set', 'bare', '--budget', '5k'], /no budget could hold/],
    [['history', 'bare'], /cannot read its conversation/],
    [['report', 'finishd'], /Did you mean "finished"/],
  ] as const) {
    const { code, stderr } = await box.try([...args]);
    expect([code > 0, stderr], args.join(' ')).toEqual([true, expect.stringMatching(message)]);
  }
  expect(await box.agents()).toMatchObject([{ name: 'bare', dangerous: false }]);
});

it('takes nsq report from a tool in a shell pane, and does not fail a hook outside nsq', async () => {
  const box = sandbox();
  expect(await box.try(['report', 'working'])).toMatchObject({ code: 0, stderr: expect.stringMatching('not a pane') });
  await box.shell('sh');
  await box.nsq('send', 'sh', `sh -c 'nsq report blocked Which?; read answer'`);
  await box.until('sh', { status: 'needs-you', detail: 'Which?' });
  await box.nsq('keys', 'sh', 'Enter');
  await box.until('sh', { status: 'idle', guest: null });
  await box.run('--name', 'job', '--', 'nsq', 'report', 'working');
  await box.untilPaneShows('job', 'is a plain command');
});
