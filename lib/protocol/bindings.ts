import type { Config } from '../config/types';
import { type ActionName, actions } from './actions';

export const ACTION_NAMES = Object.keys(actions) as ActionName[];

/** What a key does. `index` is its place among the action's keys. */
export type Binding = { action: ActionName; index: number } | { command: string };
export type KeyConfig = Pick<Config, 'leader' | 'keys' | 'direct_keys' | 'commands'>;

function bindingsOf(keys: Partial<Record<string, string[]>>): [string, Binding][] {
  return ACTION_NAMES.flatMap((action) =>
    (keys[action] ?? []).map((key, index): [string, Binding] => [key, { action, index }]),
  );
}

function commandBindings({ commands }: KeyConfig, which: 'key' | 'direct_key'): [string, Binding][] {
  return Object.entries(commands).flatMap(([command, keys]) =>
    keys[which].map((key): [string, Binding] => [key, { command }]),
  );
}

/** The user's keys beat the defaults, so a default that a later version adds never takes one away. */
export function keysAfterLeader(config: KeyConfig): Map<string, Binding> {
  const own = new Map([...bindingsOf(config.keys), ...commandBindings(config, 'key')]);
  const defaults = Object.fromEntries(ACTION_NAMES.map((name) => [name, config.keys[name] ? [] : actions[name].keys]));
  return new Map([...bindingsOf(defaults).filter(([key]) => !own.has(key)), ...own]);
}

export function directKeys(config: KeyConfig): Map<string, Binding> {
  return new Map([...bindingsOf(config.direct_keys), ...commandBindings(config, 'direct_key')]);
}

/** A sentence for each action whose keys the user has all given to others, without unbinding it. */
export function lostKeyWarnings(config: KeyConfig): string[] {
  const afterLeader = keysAfterLeader(config);
  const all = [...afterLeader.values(), ...directKeys(config).values()];
  const lost = ACTION_NAMES.filter(
    (name) => !config.keys[name] && !all.some((binding) => 'action' in binding && binding.action === name),
  );
  return lost.map((name) => {
    const key = actions[name].keys[0]!;
    const taker = afterLeader.get(key)!;
    return `"${name}" has no key, since "${'action' in taker ? taker.action : taker.command}" has taken ${key}.`;
  });
}
