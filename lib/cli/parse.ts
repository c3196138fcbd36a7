import type { Argv } from 'yargs';
import { Refusal, wrongUsage } from '../errors/refusal';
import { wordForShell } from '../errors/shell-advice';
import { nsqHome, sessionPaths } from '../protocol/paths';
import { VERSION } from '../protocol/version';
import { didYouMean } from '../text/nearest';
import { plainLine } from '../text/plain';
import { type Command, commandNamed, SESSION_FLAG } from './command';
import { commandGroups, commands, open } from './commands';
import { isTerminal, write } from './output';
import { adviceFor, defaultSession } from './session-flag';
import { yargs } from './yargs';

const HELP_COLUMNS = 100;

// yargs would take these for flags, for a flag's value or for a call for help. No real argument holds a NUL, so one in
// front carries them through as text.
const MISREAD = /^(-|help|true|false|-[^=]*\s.*|-\d.*|-{3,}.*|["'].*)$/s;
const protect = (word: string): string => `\0${word}`;
const restore = (word: string): string => word.replace(/^\0/, '');

/** `--flag=value` as two words, since yargs strips quotes from such a value. */
function protectWord(word: string): string[] {
  const [, flag, value] = /^(--[\w-]+)=(["'].*)$/s.exec(word) ?? [];
  if (flag && value) return [flag, protect(value)];
  return [MISREAD.test(word) ? protect(word) : word];
}

function restoreFlag(value: unknown, isList: boolean): unknown {
  if (!Array.isArray(value)) return typeof value === 'string' ? restore(value) : value;
  // The last of a repeated flag wins.
  return isList ? value.map((item) => restoreFlag(item, false)) : restoreFlag(value.at(-1), false);
}

const usageOf = ({ name, positionals, passesOn }: Command): string =>
  [name, positionals, passesOn && '[-- args..]'].filter(Boolean).join(' ');
const misuseOf = (problem: string, { name }: Command): Refusal =>
  wrongUsage(`${problem} See \`nsq ${name ? `${name} ` : ''}--help\`.`);

function parserFor(command: Command): Argv {
  const parser = yargs()
    .scriptName('nsq')
    .locale('en')
    .parserConfiguration({
      'parse-numbers': false,
      'parse-positional-numbers': false,
      'greedy-arrays': false,
      'dot-notation': false,
      'camel-case-expansion': false,
      'boolean-negation': false,
    })
    .help(false)
    .version(false)
    .options({ ...command.flags, ...SESSION_FLAG })
    .option('help', { alias: 'h', type: 'boolean', describe: 'Show this help' })
    .exitProcess(false);
  return parser.fail((message) => {
    throw misuseOf(`${plainLine(message.replaceAll('\0', ''), 300).replace(/ {2,}/g, ' ')}.`, command);
  });
}

const helpColumns = (): number => Math.min(HELP_COLUMNS, (isTerminal(1) && process.stdout.columns) || HELP_COLUMNS);

/** yargs knows no groups of commands, but lays out each row of an `example` as they need. */
async function listOfCommands(): Promise<string> {
  const width = Math.max(...commands.map(({ name }) => name.length));
  const groups: string[] = [];
  for (const [job, members] of Object.entries(commandGroups)) {
    const group = yargs().help(false).version(false).wrap(helpColumns());
    group.example(members.map(({ name, summary }) => [name.padEnd(width), summary]));
    groups.push((await group.getHelp()).replace(/^.*/, `${job}:`));
  }
  return groups.join('\n\n');
}

async function helpOf(command: Command): Promise<string> {
  const parser = parserFor(command).usage(`nsq ${usageOf(command)}\n\n${command.summary}`);
  const help = await parser.example(command.examples).wrap(helpColumns()).getHelp();
  return command === open ? help.replace('Options:', `${await listOfCommands()}\n\nOptions:`) : help;
}

function checkFlags(command: Command, given: string[]): void {
  const flags = Object.entries({ ...command.flags, ...SESSION_FLAG });
  const known = ['_', '$0', ...flags.flatMap(([name, { alias }]) => [name, alias ?? []].flat())];
  const unknown = given.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const dashed = (name: string): string => `${name.length > 1 ? '--' : '-'}${name}`;
  const guess =
    unknown.length > 1
      ? didYouMean(
          dashed(unknown),
          flags.map(([name]) => dashed(name)),
        )
      : '';
  const hint =
    guess ||
    (command.passesOn ? " A program's own arguments go after `--`." : ' Text that starts with a dash goes after `--`.');
  throw misuseOf(`There is no flag ${plainLine(dashed(unknown), 60)}.${hint}`, command);
}

function checkWords(command: Command, words: string[]): void {
  const places = command.positionals?.split(' ') ?? [];
  const missing = places[words.length];
  if (missing?.startsWith('<')) throw misuseOf(`${missing} is missing: nsq ${usageOf(command)}.`, command);
  const extra = words[places.length];
  if (extra === undefined || places.at(-1)?.includes('..')) return;
  throw misuseOf(
    `"${plainLine(extra, 60)}" is one word too many: nsq ${usageOf(command)}. Put text in quotes.`,
    command,
  );
}

/** The first word that is neither a flag nor the session's name. */
function takeCommand(line: string[]): Command {
  const at = line.findIndex(
    (word, index) => !word.startsWith('-') && !['-s', '--session'].includes(line[index - 1] ?? ''),
  );
  const [name] = at < 0 ? [] : line.splice(at, 1);
  if (name === undefined) return open;
  if (name === 'help') {
    line.push('--help');
    return takeCommand(line);
  }
  const command = commandNamed(commands, name);
  if (command) return command;
  const names = commands.map((each) => each.name);
  throw misuseOf(`There is no command "${plainLine(name, 60)}".${didYouMean(name, names)}`, open);
}

/** Runs what the arguments ask, and resolves to the exit code. */
export async function runArguments(args: string[]): Promise<number | void> {
  const cut = args.includes('--') ? args.indexOf('--') : args.length;
  const [line, after] = [args.slice(0, cut), args.slice(cut + 1)];
  const command = takeCommand(line);
  if (line.includes('--help') || line.includes('-h')) return write(`${await helpOf(command)}\n`);
  if (command === open && line.includes('--version')) return write(`${VERSION}\n`);

  const parsed = parserFor(command).parseSync(line.flatMap(protectWord));
  checkFlags(command, Object.keys(parsed));
  const words = [...parsed._.map((word) => restore(String(word))), ...(command.passesOn ? [] : after)];
  checkWords(command, words);
  const flags = Object.fromEntries(
    Object.entries(parsed).map(([name, value]) => [name, restoreFlag(value, command.flags?.[name]?.array === true)]),
  );
  const paths = sessionPaths(nsqHome(), typeof flags.session === 'string' ? flags.session : defaultSession());
  try {
    return await command.run({ paths, words, rest: after, flags, line });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal('worded', adviceFor(paths, wordForShell(error)), { exitCode: error.exitCode });
  }
}
