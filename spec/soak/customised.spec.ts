import { describe } from 'vitest';
import { CUSTOMISED_SCENARIOS } from '../agents/support/scenarios';
import { playTable } from '../agents/support/table';
import { CLIS } from '../support/clis';

describe.each(Object.values(CLIS))('$name in a customised home', (cli) =>
  playTable(cli, CUSTOMISED_SCENARIOS, { customised: true }),
);
