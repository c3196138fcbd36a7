import { afterAll, expect, it } from 'vitest';
import { PromptStorm } from '../agents/support/prompt-storm';
import { Subject } from '../agents/support/subject';
import { CLIS } from '../support/clis';

const ACKNOWLEDGED_FOR_EACH = Number(process.env.PROMPTS ?? 125);
const seed = Number(process.env.SEED ?? Date.now() % 2 ** 31);
const tallies = {};

afterAll(() => {
  console.log(`SEED=${seed} repeats these moves.`);
  console.table(tallies);
});

it.each(Object.values(CLIS))('$name gets each acknowledged prompt once, or has it in the queue', async (cli) => {
  const storm = new PromptStorm(await Subject.forTest(cli), seed);
  const { tally, faults } = await storm.blow(ACKNOWLEDGED_FOR_EACH);
  tallies[cli.name] = tally;
  if (faults.length > 0) console.error([...storm.diary, ...faults].join('\n'));
  expect(faults).toEqual([]);
});
