import { open } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Installation } from '../../agents/adapter';
import { adapterFor } from '../../agents/registry';
import type { Config } from '../../config/types';
import { Refusal } from '../../errors/refusal';
import { isBuiltInCli, isCliKind } from '../../protocol/clis';
import type { Caller, Environment } from '../../protocol/program';
import { findExecutable } from '../../system/executables';
import { exists, isFolder, unlessStalled } from '../../system/stalling-paths';
import { plainLine } from '../../text/plain';
import type { AgentRecord } from '../agent/record';
import type { SessionServices } from '../services';
import { settingsOf } from './cli-settings';
import { launchEnvironment } from './environment';

// The kernel reads no more of a script's first line.
const SHEBANG_BYTES = 256;

type Identity = AgentRecord['identity'];

async function interpreterOf(file: string): Promise<string | undefined> {
  // A program can be runnable and not readable.
  const handle = await open(file).catch(() => null);
  if (!handle) return undefined;
  try {
    const { buffer } = await handle.read(Buffer.alloc(SHEBANG_BYTES));
    return /^#![ \t]*([^ \t\n\0]+)/.exec(buffer.toString())?.[1];
  } finally {
    await handle.close();
  }
}

async function checkInterpreter(file: string, shown: string): Promise<void> {
  const interpreter = await unlessStalled(file, () => interpreterOf(file));
  if (interpreter === undefined || (await exists(interpreter))) return;
  throw new Refusal(
    'not-runnable',
    `${shown} cannot be run: its interpreter ${plainLine(interpreter)} was not found. Fix its first line.`,
  );
}

export async function locate(
  word: string,
  { kind, cwd }: Pick<Identity, 'kind' | 'cwd'>,
  env: Environment,
): Promise<string> {
  const file = await findExecutable(word, env.PATH, cwd);
  const shown = `"${plainLine(word, 200)}"`;
  if (file) {
    await checkInterpreter(file, shown);
    return file;
  }
  if (word.includes('/') && (await exists(resolve(cwd, word)))) {
    throw new Refusal(
      'not-runnable',
      `${shown} cannot be run: it is not an executable file. Try chmod +x, or name its interpreter.`,
    );
  }
  const notFound = `${shown} was not found${word.includes('/') ? '' : ' on PATH'}.`;
  if (!isCliKind(kind)) throw new Refusal('command-not-found', notFound);
  throw new Refusal(
    'cli-not-found',
    `${notFound} Install ${isBuiltInCli(kind) ? adapterFor(kind).title : 'it'}, or set \`command\` under [agents.${kind}] in config.toml.`,
  );
}

async function commandLine(
  { kind, args, cwd }: Identity,
  env: Environment,
  config: Config,
): Promise<{ words: readonly string[]; args: string[] }> {
  if (isCliKind(kind)) {
    const settings = settingsOf(kind, config);
    return { words: settings.command, args: [...settings.args, ...args] };
  }
  if (args.length > 0) return { words: args, args: [] };
  // No command means the user's shell.
  return { words: [(await findExecutable(env.SHELL ?? '', env.PATH, cwd)) ?? '/bin/sh'], args: [] };
}

export function missingFolder(code: string, folder: string, agent?: string): Refusal {
  return new Refusal(code, `The folder ${plainLine(folder)} does not exist.`, { agent });
}

/** What a launch of this agent would run for this caller. Refuses if its folder or its program is missing. */
export async function installationOf(
  identity: Identity,
  caller: Caller,
  services: SessionServices,
): Promise<Installation & { args: string[] }> {
  const { cwd, name } = identity;
  if (!(await isFolder(cwd))) throw missingFolder('folder-gone', cwd, name);
  const env = await launchEnvironment(identity, caller.env, services);
  const { words, args } = await commandLine(identity, env, services.config);
  const [program = '', ...rest] = words;
  return { command: [await locate(program, identity, env), ...rest], args, cwd, env };
}
