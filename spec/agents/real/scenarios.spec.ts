import { describe } from 'vitest';
import { CLIS } from '../../support/clis';
import { SCENARIOS } from '../support/scenarios';
import { playTable } from '../support/table';

describe.each(Object.values(CLIS))('$name', (cli) => playTable(cli, SCENARIOS));
