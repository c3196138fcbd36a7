import { it } from 'vitest';
import { crashRepeatedly } from '../support/crashes';
import { standInSandbox } from '../support/stand-in';

it('loses nothing and doubles nothing in 200 kills at random moments', async () => {
  const seed = Number(process.env.SEED ?? Date.now() % 2 ** 31);
  console.log(`SEED=${seed} repeats these moments.`);
  await crashRepeatedly(standInSandbox(), 200, seed);
});
