import type * as Cli from '../cli/main';
import { load } from './load';

void (load('./cli.js') as typeof Cli).main(process.argv.slice(2));
