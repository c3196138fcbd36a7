import { renameSync, rmSync, statSync, symlinkSync } from 'node:fs';
import type { Adapter } from '../agents/adapter';
import { adapters } from '../agents/registry';
import type { SessionPaths } from '../protocol/paths';
import type { Environment } from '../protocol/program';
import type { SavedAgent } from '../store/state';
import { treeMark } from '../store/survivors';
import { TREE_VARIABLE } from '../system/tree-mark';

// What an outer pane of nsq was given.
const OUTER_PANE = /^NSQ_/;

function isInherited(name: string): boolean {
  if (OUTER_PANE.test(name)) return false;
  return !Object.values(adapters).some(({ cli }) => cli?.markers?.test(name));
}

/** The caller's environment, less the marks of an agent or pane that it runs in. A pane drops those of terminals. */
export function inheritedEnvironment(caller: Environment): Environment {
  return Object.fromEntries(Object.entries(caller).filter(([name]) => isInherited(name)));
}

/** The only part of a caller's environment that is saved. */
export function homeEnvironment(adapter: Adapter, caller: Environment): SavedAgent['homeEnv'] {
  return Object.fromEntries((adapter.cli?.homeVariables ?? []).map((name) => [name, caller[name] ?? null]));
}

/** Points the session's link at the caller's SSH agent, so that running panes follow a new login. */
export function refreshSshAgent(paths: SessionPaths, { SSH_AUTH_SOCK: socket }: Environment): boolean {
  if (socket === paths.sshAgent) return true;
  try {
    if (!socket || !statSync(socket).isSocket()) return false;
    const draft = `${paths.sshAgent}.tmp`;
    rmSync(draft, { force: true });
    symlinkSync(socket, draft);
    renameSync(draft, paths.sshAgent);
    return true;
  } catch {
    return false;
  }
}

export function launchEnvironment(saved: SavedAgent, caller: Environment, paths: SessionPaths): Environment {
  const env = inheritedEnvironment(caller);
  for (const [name, value] of Object.entries(saved.homeEnv)) {
    if (value === null) delete env[name];
    else env[name] = value;
  }
  if (refreshSshAgent(paths, caller)) env.SSH_AUTH_SOCK = paths.sshAgent;
  // What a user sends to the background from a shell, such as ssh-agent, is theirs to keep.
  if (!adapters[saved.kind].closesOnExit) env[TREE_VARIABLE] = treeMark(paths, saved.id);
  return {
    ...env,
    PWD: saved.cwd,
    ...saved.env,
    NSQ_HOME: paths.home,
    NSQ_SESSION: paths.name,
    NSQ_AGENT: saved.id,
    NSQ_KIND: saved.kind,
  };
}
