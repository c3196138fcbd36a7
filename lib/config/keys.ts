// The tables that bind keys: [keys], [direct_keys] and [commands.NAME].
import { actions } from '../protocol/actions';
import { parseKey } from '../protocol/keys';
import type { Config, UserCommand } from './types';
import { isTable, key, listOf, Mistake, oneOf, type Reader, shellCommand, table } from './values';

/** A key that no pane would get any more, so it must not be one that typing needs. */
const directKey: Reader<string> = (value, path) => {
  const spelling = key(value, path);
  const { name, ctrl, alt, shift } = parseKey(spelling)!;
  const isForTyping = /^(.|Space|Enter|Tab|BSpace|Escape)$/u.test(name) || (!shift && !/^F\d/.test(name));
  if (ctrl || alt || !isForTyping) return spelling;
  throw new Mistake(path, `takes "${spelling}", which the panes need. Add Ctrl or Alt, as in "Alt+${name}".`);
};

const actionKeys = (read: Reader<string>): Reader<Config['keys']> =>
  table<Config['keys']>({}, Object.fromEntries(Object.keys(actions).map((action) => [action, listOf(read)])));

export const keys = actionKeys(key);
export const directKeys = actionKeys(directKey);

const command = table<UserCommand>(
  { run: [], open: 'popup', key: [], direct_key: [] },
  {
    run: (value, path) => shellCommand(value, path) ?? [],
    open: oneOf(['popup', 'right', 'down', 'tab']),
    key: listOf(key),
    direct_key: listOf(directKey),
  },
);

export const commands: Reader<Config['commands']> = (value, path) => {
  if (!isTable(value) || !Object.values(value).every(isTable))
    throw new Mistake(path, 'must have a table for each command, under a line such as [commands.lazygit].');
  const entries = Object.entries(value).map(([name, each]): [string, UserCommand] => {
    const read = command(each, [...path, name]);
    if (read.run.length === 0) throw new Mistake([...path, name], 'has nothing to run. Add a line: run = "lazygit".');
    return [name, read];
  });
  return Object.fromEntries(entries);
};

type Claim = [path: string[], spellings: string[]];

function refuseShared(claims: Claim[]): void {
  const taken = new Map<string, string>();
  for (const [path, spellings] of claims) {
    for (const spelling of new Set(spellings)) {
      const other = taken.get(spelling);
      if (other) throw new Mistake(path, `takes "${spelling}", and so does "${other}". Give one of them another key.`);
      taken.set(spelling, path[1] ?? path[0]!);
    }
  }
}

/** Throws if the user has given one key to two things. */
export function checkKeysDiffer(config: Config): void {
  const ofActions = (name: 'keys' | 'direct_keys'): Claim[] =>
    Object.entries(config[name]).map(([action, spellings]) => [[name, action], spellings]);
  const ofCommands = (which: 'key' | 'direct_key'): Claim[] =>
    Object.entries(config.commands).map(([name, each]) => [['commands', name, which], each[which]]);
  refuseShared([...ofActions('keys'), ...ofCommands('key')]);
  refuseShared([[['leader'], [config.leader]], ...ofActions('direct_keys'), ...ofCommands('direct_key')]);
}
