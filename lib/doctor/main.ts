import { adapterFor } from '../agents/registry';
import { ConfigFile } from '../config/config-file';
import { messageOf } from '../errors/refusal';
import { isBuiltInCli } from '../protocol/clis';
import { lostKeyWarnings } from '../protocol/bindings';
import { configFile, type SessionPaths } from '../protocol/paths';
import type { Caller } from '../protocol/program';
import type { CliSettings, Config } from '../config/types';
import { findExecutable } from '../system/executables';
import { counted } from '../text/count';
import { fail, type Finding, note, ok } from './finding';
import { checkGit, checkHome, checkHooks, checkNode, checkPty, checkTerminal } from './machine';

const titleOf = (kind: string): string => (isBuiltInCli(kind) ? adapterFor(kind).title : kind);

async function checkCli(kind: string, { command }: CliSettings, { env, cwd }: Caller): Promise<Finding> {
  const title = titleOf(kind);
  const { cli } = adapterFor(kind);
  const [word = kind, ...rest] = command;
  const file = await findExecutable(word, env.PATH, cwd);
  if (!file) {
    return note(
      title,
      `"${word}" was not found`,
      `To use it, install it, or set \`command\` under [agents.${kind}] in config.toml.`,
    );
  }
  if (!cli?.diagnose) return ok(title, `at ${file}, from the config`);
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
    ...Object.entries(config.agents).map(([kind, settings]): (typeof checks)[number] => [
      titleOf(kind),
      () => checkCli(kind, settings, caller),
    ]),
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
