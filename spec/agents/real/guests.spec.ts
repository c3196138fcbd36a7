import { describe, expect, it } from 'vitest';
import { CLIS } from '../../support/clis';
import { EACH_CLI } from '../support/extent';
import { NAME, Subject } from '../support/subject';

async function inShell(cli): Promise<Subject> {
  const agent = await Subject.forTest(cli);
  await agent.box.shell(NAME);
  await agent.follow();
  return agent;
}

describe.each(EACH_CLI)('$name, typed in a shell', (cli) => {
  it('asks, is answered, comes back after down and up, and leaves the shell when it exits', async () => {
    const agent = await inShell(cli);
    const { box, model } = agent;
    await agent.nsq('send', cli.kind);
    await agent.has({ kind: 'shell', cli: cli.kind });
    const first = await agent.send({ run: 'job guest' }, { say: 'It ran.' });
    expect((await agent.reaches('needs-you')).requests).toMatchObject([
      { answerable: true, text: expect.stringMatching(/job guest/) },
    ]);
    await agent.nsq('answer', 'yes');
    await agent.finishesWith('It ran.');
    expect(agent.made('guest.ended')).toBe(true);

    await box.nsq('down');
    await box.nsq('up');
    await agent.follow();
    await agent.converse('Still here.');
    expect(agent.heardByModel).toContain(first);
    expect(model.requestsFor(first)).toHaveLength(2);

    await box.try(['send', NAME, '/exit']);
    await agent.has({ status: 'idle', cli: null, guest: null });
    await agent.nsq('send', 'touch back');
    await expect.poll(() => agent.made('back')).toBe(true);
  });
});

it('nothing is sent to an OpenCode that went round its starter and sits at a permission', async () => {
  const agent = await inShell(CLIS.opencode1);
  await agent.nsq('send', `~/bin/opencode --prompt '${agent.script({ run: 'job unseen' })}'`);
  await agent.shows(/Permission required/);
  expect(await agent.refusal('send', 'hello')).toContain('may be at a dialog that Enter would approve');
  expect(agent.made('unseen.began')).toBe(false);
});
