import { closeSync, existsSync, openSync, readSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Installation } from '../agents/adapter';
import { adapters } from '../agents/registry';
import type { Config } from '../config/types';
import { Refusal } from '../errors/refusal';
import { CLI_KINDS, type CliKind, isCliKind } from '../protocol/agent-info';
import type { Caller, Environment } from '../protocol/program';
import type { SavedAgent } from '../store/state';
import { findExecutableSync } from '../system/executables';
import { plainLine } from '../text/plain';
import { launchEnvironment } from './environment';
import type { Surroundings } from './surroundings';

// The kernel reads no more of a script's first line.
const SHEBANG_BYTES = 256;

export function checkFolder(folder: string, wayOut: string): void {
  if (existsSync(folder) && statSync(folder).isDirectory()) return;
  throw new Refusal('refused', `The folder ${plainLine(folder)} does not exist. ${wayOut}`);
}

function missingInterpreter(file: string): string | null {
  let descriptor: number;
  try {
    descriptor = openSync(file, 'r');
  } catch {
    return null; // A program can be runnable and not readable.
  }
  const head = Buffer.alloc(SHEBANG_BYTES);
  readSync(descriptor, head);
  closeSync(descriptor);
  const interpreter = /^#![ \t]*([^ \t\n\0]+)/.exec(head.toString())?.[1];
  return interpreter && !existsSync(interpreter) ? interpreter : null;
}

function locate(word: string, env: Environment, cwd: string, wayOut: string): string {
  const file = findExecutableSync(word, env.PATH, cwd);
  const shown = `"${plainLine(word, 200)}"`;
  if (file) {
    const interpreter = missingInterpreter(file);
    if (!interpreter) return file;
    throw new Refusal(
      'refused',
      `${shown} cannot be run: its interpreter ${plainLine(interpreter)} was not found. Fix its first line.`,
    );
  }
  if (word.includes('/') && existsSync(resolve(cwd, word))) {
    throw new Refusal(
      'refused',
      `${shown} cannot be run: it is not an executable file. Try chmod +x, or name its interpreter.`,
    );
  }
  throw new Refusal('refused', `${shown} was not found${word.includes('/') ? '' : ' on PATH'}. ${wayOut}`);
}

export function installedClis(
  config: Config,
  { env, cwd }: Caller,
): { kind: CliKind; title: string; installed: boolean }[] {
  return CLI_KINDS.map((kind) => ({
    kind,
    title: adapters[kind].title,
    installed: findExecutableSync(config.agents[kind].command[0] ?? kind, env.PATH, cwd) !== null,
  }));
}

function commandLine(
  saved: SavedAgent,
  env: Environment,
  config: Config,
): { words: string[]; args: string[]; wayOut: string } {
  if (isCliKind(saved.kind)) {
    const { command, args } = config.agents[saved.kind];
    const wayOut = `Install ${adapters[saved.kind].title}, or set \`command\` under [agents.${saved.kind}] in config.toml.`;
    return { words: command, args: [...args, ...saved.args], wayOut };
  }
  const wayOut = 'A command runs through no shell: for pipes and the like, use `nsq run -- sh -c "..."`.';
  // No command means the user's shell.
  const shell = findExecutableSync(env.SHELL ?? '', env.PATH, saved.cwd) ?? '/bin/sh';
  return { words: saved.args.length > 0 ? saved.args : [shell], args: [], wayOut };
}

/** What a launch of this agent would run for this caller. Refuses if its folder or its program is missing. */
export function installationOf(
  saved: SavedAgent,
  caller: Caller,
  { config, paths }: Surroundings,
): Installation & { args: string[] } {
  checkFolder(saved.cwd, `Bring it back, then \`nsq start ${saved.name}\`.`);
  const env = launchEnvironment(saved, caller.env, paths);
  const { words, args, wayOut } = commandLine(saved, env, config);
  const [program = '', ...rest] = words;
  return { command: [locate(program, env, saved.cwd, wayOut), ...rest], args, cwd: saved.cwd, env };
}
