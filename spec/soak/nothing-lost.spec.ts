import { it } from 'vitest';
import { playRandomRound } from '../git/support/random-round';

// `SEED=N ROUNDS=1` repeats a round, and `STORY=1` prints what happened in it.
const first = Number(process.env.SEED ?? 1);
const seeds = Array.from({ length: Number(process.env.ROUNDS ?? 1000) }, (_, index) => first + index);

it.each(seeds)('loses nothing that a random agent or user wrote, with seed %i', async (seed) => {
  const story = await playRandomRound(seed);
  if (process.env.STORY) console.log(story.join('\n'));
});
