import { describe } from 'vitest';
import { CLIS } from '../../support/clis';
import { CUSTOMISED_CORE } from '../support/scenarios';
import { playTable } from '../support/table';

describe.each(Object.values(CLIS))('$name in a customised home', (cli) =>
  playTable(cli, CUSTOMISED_CORE, { customised: true }),
);
