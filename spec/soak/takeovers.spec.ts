import { it } from 'vitest';
import { takeoverStorm } from '../agents/support/takeover-storm';
import { CLIS } from '../support/clis';

const ROUNDS = Number(process.env.ROUNDS ?? 1000);
const seed = Number(process.env.SEED ?? Date.now() % 2 ** 31);

// The two OpenCodes share a name and a home, so each has half of the rounds.
it.each([CLIS.opencode2, CLIS.opencode1])(
  'loses no process, turn or prompt in random kills and reloads, with $name',
  { timeout: 600_000 + ROUNDS * 5000 },
  async (opencode) => {
    console.log(`SEED=${seed} repeats these moments.`);
    console.table(await takeoverStorm([CLIS.claude, CLIS.codex, opencode], Math.ceil(ROUNDS / 2), seed));
  },
);
