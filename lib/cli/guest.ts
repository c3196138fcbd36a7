// `nsq --guest PID [KIND PROGRAM ARGUMENT...]` is run by a starter in a shell pane, which evaluates what it prints.
import { messageOf } from '../errors/refusal';
import { isBuiltInCli } from '../protocol/clis';
import { nsqHome, sessionPaths } from '../protocol/paths';
import type { Program } from '../protocol/program';
import { shellWord } from '../text/shell';
import { currentCaller } from './caller';
import { tryCall } from './client';
import { warn, write } from './output';
import { defaultSession } from './session-flag';

/** `typed` are the starter's own parameters. A word among them is named by position, so that it stays byte for byte. */
function lineFor({ file, args, cwd, env }: Program, typed: string[]): string {
  const caller = currentCaller();
  const wordFor = (word: string): string =>
    typed.includes(word) ? `"\${${typed.indexOf(word) + 1}}"` : shellWord(word);
  const changed = Object.entries(env).filter(([name, value]) => caller.env[name] !== value);
  const removed = Object.keys(caller.env).filter((name) => env[name] === undefined);
  const commands = [
    ...(cwd === caller.cwd ? [] : [`cd ${shellWord(cwd)}`]),
    ...changed.map(([name, value]) => `export ${name}=${shellWord(value)}`),
    ...removed.map((name) => `unset ${name}`),
    `exec ${[file, ...args].map(wordFor).join(' ')}`,
  ];
  return commands.join(' && ');
}

export async function startGuest([pid, ...words]: string[]): Promise<void> {
  const [kind, program = '', ...args] = words;
  const typed = isBuiltInCli(kind) ? { kind, program, args } : undefined;
  try {
    const paths = sessionPaths(nsqHome(), defaultSession());
    const reply = await tryCall(paths, 'guest', { agent: process.env.NSQ_AGENT ?? '', pid: Number(pid), typed });
    if (reply?.result) write(lineFor(reply.result, words));
  } catch (error) {
    warn(`This CLI is not followed: ${messageOf(error)}`);
  }
}
