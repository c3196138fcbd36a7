import { describe } from 'vitest';
import { SAMPLED_CLIS } from '../support/extent';
import { CUSTOMISED_SCENARIOS } from '../support/scenarios';
import { playTable } from '../support/table';

describe.each(SAMPLED_CLIS)('$name in a customised home', (cli) =>
  playTable(cli, CUSTOMISED_SCENARIOS, { customised: true }),
);
