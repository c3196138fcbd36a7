import type { Options } from 'yargs';
import { STATUSES } from '../protocol/agent-info';
import { isSessionName, type SessionPaths, sessionPaths } from '../protocol/paths';
import { cliNames } from './cli-names';
import { listAgents } from './client';
import { type Command, commandNamed, SESSION_FLAG } from './command';
import { open } from './commands/open';
import { sessionNames } from './commands/sessions';

const flagsOf = (command: Command): [string, Options][] => Object.entries({ ...command.flags, ...SESSION_FLAG });

interface Line {
  command: Command;
  paths: SessionPaths;
  positionals: number;
  /** The flag that waits for its value. */
  flag?: [string, Options];
}

function readLine(commands: readonly Command[], words: string[], paths: SessionPaths): Line {
  const line: Line = { command: open, paths, positionals: 0 };
  for (const word of words) {
    const { flag, command } = line;
    line.flag = undefined;
    if (flag) {
      if (flag[0] === 'session' && isSessionName(word)) line.paths = sessionPaths(paths.home, word);
    } else if (word.startsWith('-')) {
      line.flag = flagsOf(command).find(
        ([name, { type, alias }]) => type === 'string' && [`--${name}`, `-${String(alias)}`].includes(word),
      );
    } else if (command === open) line.command = commandNamed(commands, word) ?? open;
    else line.positionals++;
  }
  return line;
}

async function choicesFor(
  commands: readonly Command[],
  { command, paths, positionals, flag }: Line,
  current: string,
): Promise<readonly string[]> {
  if (flag?.[0] === 'session') return sessionNames(paths.home);
  if (flag?.[0] === 'restore') return (await import('../session/checkout/main')).namesInTrash(paths);
  if (flag?.[0] === 'turn') return ['last'];
  if (flag?.[0] === 'since') return ['review'];
  if (flag) return command.name === 'wait' && flag[0] === 'for' ? STATUSES : (flag[1].choices ?? []).map(String);
  if (current.startsWith('-'))
    return [...flagsOf(command).flatMap(([name, { hidden }]) => (hidden ? [] : `--${name}`)), '--help'];
  if (command === open) return commands.map(({ name }) => name);
  const place = command.positionals?.split(' ')[positionals]?.replace(/\W/g, '') ?? '';
  if (place === 'contest') return [...new Set((await listAgents(paths)).flatMap(({ contest }) => contest ?? []))];
  const earlier = place === 'agents' || place === 'cli' ? current.slice(0, current.lastIndexOf(',') + 1) : '';
  if (place === 'cli' && !command.choices) return (await cliNames(paths)).names.map((name) => earlier + name);
  if (place !== 'agent' && place !== 'agents')
    return (command.choices?.[place] ?? []).map((choice) => earlier + choice);
  return (await listAgents(paths)).map(({ name }) => earlier + name);
}

/** What the last of these words, which may be empty, could become. */
export async function candidatesFor(
  commands: readonly Command[],
  words: string[],
  paths: SessionPaths,
): Promise<string[]> {
  const [before, current] = [words.slice(0, -1), words.at(-1) ?? ''];
  if (before.includes('--')) return [];
  const choices = await choicesFor(commands, readLine(commands, before, paths), current);
  return choices.filter((choice) => choice.startsWith(current));
}
