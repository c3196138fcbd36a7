import { expect, it } from 'vitest';
import { CLIS } from '../../support/clis';
import { EACH_CLI } from '../support/extent';
import { NAME, Subject } from '../support/subject';
import { takeoverStorm } from '../support/takeover-storm';

it.each(EACH_CLI)('$name has its open request answered after a crash and a reload', async (cli) => {
  const agent = await Subject.forTest(cli);
  const { box } = agent;
  await agent.launch();
  await agent.send({ run: 'job a' }, { say: 'It ran.' });
  const { pid, requests } = await agent.reaches('needs-you');
  await box.killHost();
  await box.nsq('reload');
  expect(await box.agent(NAME)).toMatchObject({ pid, requests });
  await agent.nsq('answer', 'yes');
  await agent.finishesWith('It ran.');
  expect(agent.info.turn).toMatchObject({ number: 1, outcome: 'finished' });
});

it('loses no process, turn or prompt in a few random kills and reloads', async () => {
  const { kills, reloads, turns } = await takeoverStorm([CLIS.claude, CLIS.codex, CLIS.opencode2], 9, 15);
  expect(Math.min(kills, reloads, turns)).toBeGreaterThan(0);
});
