import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { isatty } from 'node:tty';
import { engines } from '../../package.json';
import { roundTrip } from '../agents/launch/hook-check';
import { outputOf } from '../agents/launch/output-of';
import { isOlder } from '../agents/launch/version';
import { messageOf } from '../errors/refusal';
import { HookServer } from '../hookserver/hook-server';
import { Scope } from '../lifetime/scope';
import { until, within } from '../lifetime/until';
import { LIMITS } from '../protocol/limits';
import type { SessionPaths } from '../protocol/paths';
import type { Caller } from '../protocol/program';
import { findExecutable } from '../system/executables';
import { checkOwnFolder } from '../system/private-folder';
import { refuseMusl } from '../system/c-library';
import { usesUtf8 } from '../text/locale';
import { fail, type Finding, note, ok } from './finding';

const PTY_PATIENCE_MS = 5000;
// The first with `rev-parse --path-format`.
const OLDEST_GIT = '2.31.0';

export function checkNode(): Finding {
  const oldest = engines.node.replace('>=', '');
  return isOlder(process.versions.node, oldest)
    ? fail('Node', process.version, `Install Node ${oldest} or later.`)
    : ok('Node', process.version);
}

export async function checkPty({ env }: Caller): Promise<Finding> {
  refuseMusl();
  const scope = new Scope();
  try {
    // Here, so that a binding that does not load is a finding.
    const { Pane } = await import('../panes/pane');
    const pane = new Pane({ cols: 33, rows: 7 }, 0);
    scope.defer(() => pane.dispose());
    void pane.spawn({ file: '/bin/sh', args: ['-c', '/bin/stty size'], cwd: '/', env });
    const silent = (): Error => new Error('a program in a pane did not print its size');
    await within(PTY_PATIENCE_MS, silent, undefined, (signal) =>
      until(pane.changed, () => pane.text().includes('7 33') || undefined, signal),
    );
    return ok('PTY', 'a program runs in a pane, and knows its size');
  } catch (error) {
    return fail('PTY', messageOf(error), 'Install nsq again with this Node. In a container, mount /dev/pts.');
  } finally {
    scope.close();
  }
}

export function checkTerminal({ env }: Caller): Finding {
  const { TERM = '', COLORTERM = '' } = env;
  if (!isatty(0)) return note('Terminal', 'none', 'The workspace needs one; every other command works here.');
  if (TERM === '' || TERM === 'dumb')
    return fail('Terminal', `TERM is "${TERM}"`, 'Set TERM to what your terminal is, such as xterm-256color.');
  const found = `${TERM}${/truecolor|24bit/.test(COLORTERM) ? ', truecolor' : ''}`;
  if (usesUtf8(env)) return ok('Terminal', `${found}, UTF-8`);
  return note('Terminal', `${found}, with no UTF-8 locale`, 'Set LANG to one such as C.UTF-8, or nsq draws in ASCII.');
}

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

export function checkHome({ home, folder, socketFolder }: SessionPaths): Finding {
  [home, folder, socketFolder].forEach(checkOwnFolder);
  try {
    accessSync(nearestExisting(folder), constants.W_OK);
    return ok('Home', home);
  } catch {
    return fail('Home', `${home} cannot be written`, 'Fix its rights, or set NSQ_HOME to another folder.');
  }
}

export async function checkHooks({ env }: Caller): Promise<Finding> {
  if (!(await findExecutable('curl', env.PATH, '/')))
    return fail('Hooks', 'curl was not found', 'Install curl: the hooks of most agent CLIs use it.');
  const scope = new Scope();
  const server = new HookServer(LIMITS.hookBytes, () => undefined);
  try {
    if (await roundTrip(() => server.open((payload) => payload as object, scope), env))
      return ok('Hooks', 'a hook reached a listener, and its reply came back');
    return fail('Hooks', 'a hook got no reply', 'Check that curl runs, and that no firewall blocks 127.0.0.1.');
  } finally {
    scope.close();
    await server.close();
  }
}

export async function checkGit({ env }: Caller): Promise<Finding> {
  const output = await outputOf({ command: ['git'], cwd: '/', env }, ['--version']).catch(() => '');
  const version = /\d+\.\d+\.\d+/.exec(output)?.[0];
  if (version && !isOlder(version, OLDEST_GIT)) return ok('git', version);
  return note(
    'git',
    version ?? 'not found',
    `For worktrees, diffs and collisions, install git ${OLDEST_GIT} or later.`,
  );
}
