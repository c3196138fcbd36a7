import type { Options } from 'yargs';
import { STATUSES } from '../protocol/agent-info';
import { isSessionName, type SessionPaths, sessionPaths } from '../protocol/paths';
import { runJob } from '../system/jobs';
import { currentCaller } from './caller';
import { cliNames } from './cli-names';
import { listAgents, tryCall } from './client';
import { type Command, commandNamed, SESSION_FLAG } from './command';
import { open } from './commands/open';
import { sessionNames } from './commands/sessions';

const GIT_PATIENCE_MS = 2000;

const flagsOf = (command: Command): [string, Options][] => Object.entries({ ...command.flags, ...SESSION_FLAG });

interface Line {
  command: Command;
  paths: SessionPaths;
  positionals: string[];
  /** The flag that waits for its value. */
  flag?: [string, Options];
}

function readLine(commands: readonly Command[], words: string[], paths: SessionPaths): Line {
  const line: Line = { command: open, paths, positionals: [] };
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
    else line.positionals.push(word);
  }
  return line;
}

const agentNames = async (paths: SessionPaths): Promise<string[]> => (await listAgents(paths)).map(({ name }) => name);

async function tabNames(paths: SessionPaths): Promise<string[]> {
  const tabs = (await tryCall(paths, 'layout', {}))?.result ?? [];
  return tabs.map(({ name, number }) => name ?? String(number));
}

async function branchNames(): Promise<string[]> {
  const args = ['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads'];
  const { stdout } = await runJob({ file: 'git', args, ...currentCaller(), timeoutMs: GIT_PATIENCE_MS });
  return stdout.toString().split('\n').filter(Boolean);
}

/** The list that is being typed, with each word that it lacks as its last. */
function listsWith(words: readonly string[], current: string): string[] {
  const earlier = current.slice(0, current.lastIndexOf(',') + 1);
  return words.filter((word) => !earlier.split(',').includes(word)).map((word) => earlier + word);
}

async function valuesOf([name, { choices = [] }]: [string, Options], line: Line, current: string): Promise<string[]> {
  const { command, paths } = line;
  if (name === 'session') return sessionNames(paths.home);
  if (name === 'restore') return (await import('../session/checkout/main')).namesInTrash(paths);
  if (name === 'turn') return ['last'];
  if (name === 'since' && command.name === 'diff') return ['review'];
  if (name === 'for' && command.name === 'wait') return listsWith(STATUSES, current);
  if (name === 'in') return agentNames(paths);
  if (name === 'agent') return listsWith(await agentNames(paths), current);
  if (name === 'tab') return tabNames(paths);
  if (name === 'base' || name === 'into') return branchNames();
  return choices.map(String);
}

async function positionalsOf({ command, paths, positionals }: Line, current: string): Promise<readonly string[]> {
  const [first] = positionals;
  const written =
    first !== undefined && command.positionalsAfter
      ? command.positionalsAfter(first)[positionals.length - 1]
      : command.positionals?.split(' ')[positionals.length];
  const place = written?.replace(/[^\w|]/g, '').toLowerCase() ?? '';
  if (place.includes('|')) return place.split('|');
  if (command.choices?.[place]) return command.choices[place];
  if (place === 'contest') return [...new Set((await listAgents(paths)).flatMap(({ contest }) => contest ?? []))];
  if (place === 'cli') return listsWith((await cliNames(paths)).names, current);
  if (place === 'tab') return tabNames(paths);
  if (place === 'agents') return listsWith(await agentNames(paths), current);
  return place === 'agent' ? agentNames(paths) : [];
}

async function choicesFor(commands: readonly Command[], line: Line, current: string): Promise<readonly string[]> {
  const { command, flag } = line;
  if (flag) return valuesOf(flag, line, current);
  if (current.startsWith('-'))
    return [...flagsOf(command).flatMap(([name, { hidden }]) => (hidden ? [] : `--${name}`)), '--help'];
  return command === open ? commands.map(({ name }) => name) : positionalsOf(line, current);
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
