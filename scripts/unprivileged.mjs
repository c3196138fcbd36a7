// Runs a command as an ordinary user, since root passes where users fail. Usage: unprivileged.mjs COMMAND...
import { spawnSync } from 'node:child_process';

// In a user namespace, root's files stay its own, but it loses the power to ignore their permissions.
const AS_NOBODY = ['unshare', '--map-user=65534', '--map-group=65534'];

const [file, ...args] = [...(process.getuid() === 0 ? AS_NOBODY : []), ...process.argv.slice(2)];
const { status, error } = spawnSync(file, args, { stdio: 'inherit' });
if (error) throw error;
process.exit(status ?? 1);
