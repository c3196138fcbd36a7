import { it } from 'vitest';
import { playRandomRound } from '../git/support/random-round';

it.each([1, 2, 3, 4, 5, 6])('loses nothing that a random agent or user wrote, with seed %i', async (seed) => {
  await playRandomRound(seed);
});
