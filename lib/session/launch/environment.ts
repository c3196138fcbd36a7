import type { Adapter, CliTraits } from '../../agents/adapter';
import { withoutStarters } from '../../agents/kinds/shell/starters';
import { adapterFor, adapters } from '../../agents/registry';
import type { Environment } from '../../protocol/program';
import { treeMark } from '../../store/survivors';
import { crypto } from '../../system/crypto';
import { TREE_VARIABLE } from '../../system/tree-mark';
import type { AgentRecord } from '../agent/record';
import type { SessionServices } from '../services';

// What an outer pane of nsq was given.
const OUTER_PANE = /^NSQ_/;

// One change in a million goes unnoticed, and so few bits are no help in guessing a key.
const MARK_DIGITS = 5;

function isInherited(name: string): boolean {
  if (OUTER_PANE.test(name)) return false;
  return !Object.values(adapters).some(({ cli }) => cli?.markers?.test(name));
}

/** The caller's environment, less the marks of an agent or pane that it runs in. A pane drops those of terminals. */
export function inheritedEnvironment(caller: Environment): Environment {
  const env = Object.fromEntries(Object.entries(caller).filter(([name]) => isInherited(name)));
  return env.PATH === undefined ? env : { ...env, PATH: withoutStarters(env.PATH) };
}

/** The only part of a caller's environment that is saved. */
export function homeEnvironment(adapter: Adapter, caller: Environment): Record<string, string | null> {
  return Object.fromEntries((adapter.cli?.homeVariables ?? []).map((name) => [name, caller[name] ?? null]));
}

export function withHomeEnvironment(env: Environment, home: Readonly<Record<string, string | null>>): Environment {
  const variables = Object.entries({ ...env, ...home });
  return Object.fromEntries(variables.filter((variable): variable is [string, string] => variable[1] !== null));
}

function markOf(value: string, salt: string): string {
  return crypto().createHmac('sha256', salt).update(value).digest('hex').slice(0, MARK_DIGITS);
}

/** The account variables among these, each with a mark that shows whether its value changes, and one mark for the account. */
export function accountOf(
  { accountVariables, homeVariables }: CliTraits,
  env: Environment,
  agentId: string,
): { marks: Record<string, string>; account: string } {
  const variables = Object.entries(env).filter(([name]) => accountVariables.test(name));
  // A login is kept in the CLI's home.
  const homes = ['HOME', ...homeVariables].map((name) => env[name]);
  return {
    marks: Object.fromEntries(variables.map(([name, value]) => [name, markOf(value, agentId)])),
    account: markOf(JSON.stringify([variables.sort(), homes]), 'account'),
  };
}

/** An agent's own environment for a new launch. The SSH agent that it had may have gone with its login. */
export function keptEnvironment(own: Environment, caller: Environment): Environment {
  return caller.SSH_AUTH_SOCK === undefined ? own : { ...own, SSH_AUTH_SOCK: caller.SSH_AUTH_SOCK };
}

export async function launchEnvironment(
  identity: AgentRecord['identity'],
  caller: Environment,
  { paths, sshAgent }: Pick<SessionServices, 'paths' | 'sshAgent'>,
): Promise<Environment> {
  const env = withHomeEnvironment(inheritedEnvironment(caller), identity.homeEnv);
  await sshAgent.prefer(caller);
  // Even while it leads nowhere, since a later login may bring an agent.
  env.SSH_AUTH_SOCK = paths.sshAgent;
  // What a user sends to the background from a shell, such as ssh-agent, is theirs to keep.
  if (!adapterFor(identity.kind).closesOnExit) env[TREE_VARIABLE] = treeMark(paths, identity.id);
  return {
    ...env,
    PWD: identity.cwd,
    ...identity.env,
    NSQ_HOME: paths.home,
    NSQ_SESSION: paths.name,
    NSQ_AGENT: identity.id,
    NSQ_KIND: identity.kind,
  };
}
