// npm runs this after an install in the checkout, before `npm pack`, and in its own clone for an install from git.
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';

if (!existsSync('node_modules/esbuild')) {
  // A global install passes its flags down, and then leaves the clone without its tools.
  const flags = [
    '--global=false',
    '--location=project',
    '--include=dev',
    '--ignore-scripts',
    '--dry-run=false',
    '--no-audit',
    '--no-fund',
  ];
  const { status } = spawnSync('npm', ['ci', ...flags], { stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}
await import('./build.mjs');

// For the same reason npm has by now linked the global package to its clone. It would unpack the package through that
// link, and then delete the clone. The variable marks the first of its two calls, in which the link is still needed.
const { npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: firstCall } = process.env;
if (prefix && !firstCall && basename(process.cwd()).startsWith('git-clone')) {
  const installed = join(prefix, 'lib/node_modules/nsq');
  if (existsSync(installed) && lstatSync(installed).isSymbolicLink() && realpathSync(installed) === process.cwd()) {
    rmSync(installed);
    mkdirSync(installed);
  }
}
