// Runs a command with no network but loopback, where the system can do that. Usage: offline.mjs COMMAND...
import { spawnSync } from 'node:child_process';

// A new network namespace has its loopback down, and either of these tools may be missing.
const LOOPBACK_UP = 'PATH="$PATH:/usr/sbin:/sbin"; ip link set lo up 2>/dev/null || ifconfig lo up';
const isolated = (flags) => ['unshare', flags, 'sh', '-c', `(${LOOPBACK_UP}) && exec "$@"`, 'sh'];
const run = ([file, ...args], stdio) => spawnSync(file, args, { stdio }).status ?? 1;

const prefix = ['-n', '-rn'].map(isolated).find((words) => run([...words, 'true'], 'ignore') === 0);
if (!prefix) console.error('This system gives no network namespace: only their settings keep the agent CLIs offline.');
// The command gets Ctrl+C too, and this process ends when it has cleaned up.
process.on('SIGINT', () => {});
process.exit(run([...(prefix ?? []), ...process.argv.slice(2)], 'inherit'));
