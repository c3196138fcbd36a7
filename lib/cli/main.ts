import { EXIT, Refusal } from '../errors/refusal';
import { wordForShell } from '../errors/shell-advice';
import { causeOf } from '../errors/system-errors';
import { nsqHome, sessionPaths } from '../protocol/paths';
import type { Command } from './command';
import { ls } from './commands/ls';
import { open } from './commands/open';
import { status } from './commands/status';
import { warn } from './output';
import { defaultSession } from './session-flag';

// What a status bar polls or a person waits for goes round the parser, which takes longer to load than they to run.
const COMMON: Record<string, [Command, Record<string, boolean>]> = {
  '[]': [open, {}],
  '["ls"]': [ls, {}],
  '["ls","--json"]': [ls, { json: true }],
  '["status"]': [status, {}],
  '["status","--all"]': [status, { all: true }],
};

async function run(args: string[]): Promise<number | void> {
  if (args[0] === '--guest') return (await import('./guest')).startGuest(args.slice(1));
  const common = COMMON[JSON.stringify(args)];
  if (!common) return (await import('./parse')).runArguments(args);
  const [command, flags] = common;
  return command.run({ paths: sessionPaths(nsqHome(), defaultSession()), words: [], rest: [], flags, line: [] });
}

export async function main(args: string[]): Promise<never> {
  try {
    process.exit((await run(args)) ?? EXIT.done);
  } catch (error) {
    warn(error instanceof Refusal ? wordForShell(error) : causeOf(error));
    process.exit(error instanceof Refusal ? error.exitCode : EXIT.failed);
  }
}
