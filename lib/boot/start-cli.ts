import { join } from 'node:path';
import type * as Cli from '../cli/main';
import { TAKE_OVER_FLAG } from '../protocol/launcher';
import { load } from './load';

if (process.argv[2] === TAKE_OVER_FLAG) {
  // As if started by that script, which is also what this host's keeper will run.
  const script = join(__dirname, 'start-host.js');
  process.argv.splice(1, 2, script);
  load(script);
} else void (load('./cli.js') as typeof Cli).main(process.argv.slice(2));
