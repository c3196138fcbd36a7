import { adapters } from '../agents/registry';
import { ConfigFile } from '../config/config-file';
import { messageOf } from '../errors/refusal';
import { CLI_KINDS, type CliKind } from '../protocol/agent-info';
import { lostKeyWarnings } from '../protocol/bindings';
import { configFile, type SessionPaths } from '../protocol/paths';
import type { Caller } from '../protocol/program';
import type { Config } from '../config/types';
import { findExecutable } from '../system/executables';
import { counted } from '../text/count';
import { fail, type Finding, note, ok } from './finding';
import { checkGit, checkHome, checkHooks, checkNode, checkPty, checkTerminal } from './machine';

async function checkCli(kind: CliKind, config: Config, { env, cwd }: Caller): Promise<Finding> {
  const { title, cli } = adapters[kind];
  const [word = kind, ...rest] = config.agents[kind].command;
  const file = await findExecutable(word, env.PATH, cwd);
  if (!file || !cli) {
    return note(
      title,
      `"${word}" was not found`,
      `To use it, install it, or set \`command\` under [agents.${kind}] in config.toml.`,
    );
  }
  const { version, problems } = await cli.diagnose({ command: [file, ...rest], cwd, env });
  const found = `${version ?? 'an unknown version'} at ${file}`;
  return problems.length > 0 ? fail(title, found, problems.join(' ')) : ok(title, `${found}, supported`);
}

function checkConfig(file: string, config: Config, mistake: Error | null): Finding {
  if (mistake) return fail('Config', 'has a mistake', mistake.message);
  const warnings = lostKeyWarnings(config);
  if (warnings.length === 0) return ok('Config', `no mistakes in ${file}, which is optional`);
  return note('Config', warnings.join(' '), `Give it another under [keys] in ${file}, or [] if you want none.`);
}

async function checkHost(paths: SessionPaths, countAgents: () => Promise<number | null>): Promise<Finding> {
  const agents = await countAgents();
  return ok('Host', `session ${paths.name} is ${agents === null ? 'down' : `up, with ${counted(agents, 'agent')}`}`);
}

/** `countAgents` asks the host, and gives null if it is down. */
export async function examine(
  paths: SessionPaths,
  caller: Caller,
  countAgents: () => Promise<number | null>,
): Promise<Finding[]> {
  const file = configFile(paths.home);
  const { config, mistake } = await ConfigFile.read(file);
  const checks: [string, () => Finding | Promise<Finding>][] = [
    ['Node', checkNode],
    ['PTY', () => checkPty(caller)],
    ['Terminal', () => checkTerminal(caller)],
    ['Home', () => checkHome(paths)],
    ['Config', () => checkConfig(file, config, mistake)],
    ['Host', () => checkHost(paths, countAgents)],
    ['Hooks', () => checkHooks(caller)],
    ['git', () => checkGit(caller)],
    ...CLI_KINDS.map((kind): (typeof checks)[number] => [adapters[kind].title, () => checkCli(kind, config, caller)]),
  ];
  return Promise.all(
    checks.map(async ([subject, check]) => {
      try {
        return await check();
      } catch (error) {
        // A refusal carries its own way out.
        return fail(subject, 'could not be checked', messageOf(error));
      }
    }),
  );
}
