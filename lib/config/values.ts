import { BUDGET_EXAMPLES, parseBudget } from '../protocol/budget';
import type { Budget } from '../protocol/usage';
import { keyName, NAMED_KEYS, parseKey } from '../protocol/keys';
import { durationMs } from '../text/durations';
import { didYouMean, nearest } from '../text/nearest';
import { plainLine } from '../text/plain';

/** What is wrong at one place in the file. The message continues a sentence that starts with the key. */
export class Mistake extends Error {
  constructor(
    readonly path: string[],
    message: string,
  ) {
    super(message);
  }
}

/** Turns the value at a path into a setting, or throws a `Mistake`. */
export type Reader<T> = (value: unknown, path: string[]) => T;

function wrong(value: unknown, path: string[], expected: string, hint = ''): never {
  const shown = typeof value === 'number' ? String(value) : plainLine(JSON.stringify(value), 60);
  throw new Mistake(path, `must be ${expected}, not ${shown}.${hint}`);
}

export const isTable = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Date);

const SWITCHES = new Map(Object.entries({ true: true, on: true, yes: true, false: false, off: false, no: false }));

export const boolean: Reader<boolean> = (value, path) =>
  (typeof value === 'string'
    ? SWITCHES.get(value.trim().toLowerCase())
    : typeof value === 'boolean'
      ? value
      : undefined) ?? wrong(value, path, 'true or false');

export function number(min: number, max: number, kind: 'whole number' | 'number of seconds'): Reader<number> {
  return (value, path) => {
    const fits =
      typeof value === 'number' && value >= min && value <= max && (kind !== 'whole number' || Number.isInteger(value));
    return fits
      ? value
      : wrong(
          value,
          path,
          `a ${kind} from ${min} to ${max}`,
          typeof value === 'string' ? ' Write it without quotes.' : '',
        );
  };
}

export function oneOf<T extends string>(choices: readonly T[]): Reader<T> {
  return (value, path) => {
    const word = typeof value === 'string' ? value.trim().toLowerCase() : '';
    const expected = `one of ${choices.map((choice) => `"${choice}"`).join(', ')}`;
    return choices.find((choice) => choice === word) ?? wrong(value, path, expected, didYouMean(word, choices));
  };
}

export const text: Reader<string> = (value, path) =>
  typeof value === 'string' ? value : wrong(value, path, 'text in quotes');

// A timer cannot be set for much longer.
const LONGEST_DURATION_MS = 14 * 86_400_000;

/** In milliseconds. */
export const duration: Reader<number> = (value, path) => {
  const ms = typeof value === 'string' ? durationMs(value) : null;
  return ms && ms <= LONGEST_DURATION_MS
    ? ms
    : wrong(value, path, 'a time of up to 14 days with its unit, in quotes, such as "90s" or "1h30m"');
};

export const budget: Reader<Budget> = (value, path) =>
  (typeof value === 'string' || typeof value === 'number' ? parseBudget(String(value)) : null) ??
  wrong(value, path, `${BUDGET_EXAMPLES}, in quotes`);

/** Null for false, "off" or "never". */
export function orOff<T>(read: Reader<T>): Reader<T | null> {
  return (value, path) =>
    value === false || (typeof value === 'string' && /^\s*(off|never|false)?\s*$/i.test(value))
      ? null
      : read(value, path);
}

/** One value stands for a list of one. */
export function listOf<T>(read: Reader<T>): Reader<T[]> {
  return (value, path) => (Array.isArray(value) ? value : [value]).map((item) => read(item, path));
}

export const key: Reader<string> = (value, path) => {
  const spelling = text(value, path);
  const parsed = parseKey(spelling.trim() || spelling);
  const hint = didYouMean(spelling.replace(/^.*[-+]/, ''), NAMED_KEYS);
  return parsed ? keyName(parsed) : wrong(value, path, 'a key, such as "C-a", "Ctrl+Space", "M-x" or "F12"', hint);
};

export const expandHome = (word: string): string => word.replace(/^~(?=\/)/, () => process.env.HOME ?? '~');

/** A list, or a line that is split at spaces outside quotes. No shell sees it. */
export const words: Reader<string[]> = (value, path) => {
  if (typeof value !== 'string') return listOf(text)(value, path).map(expandHome);
  const word = /(?:[^\s"']|"[^"]*"|'[^']*')+/g;
  if (value.replace(word, '').trim() !== '')
    throw new Mistake(path, 'has a quote that is not closed. Close it, or write a list of words.');
  return (value.match(word) ?? []).map((each) => expandHome(each).replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
};

export const program: Reader<string[]> = (value, path) => {
  const command = words(value, path);
  return command[0] ? command : wrong(value, path, 'a program to run');
};

/** A line for the shell, or a list of words that no shell sees. Empty is none. */
export const shellCommand: Reader<string[] | null> = (value, path) => {
  if (typeof value === 'string') return value.trim() ? ['/bin/sh', '-c', value] : null;
  const command = words(value, path);
  return command.length > 0 ? command : null;
};

/** Thrown for a key that its table does not have. */
export class UnknownKey extends Mistake {
  constructor(path: string[], valid: string[]) {
    super(path, `is not a setting. The nearest is "${nearest(path.at(-1) ?? '', valid)}".`);
  }
}

/** A table whose missing keys keep their defaults. */
export function table<T extends object>(defaults: T, readers: { [Key in keyof T]-?: Reader<T[Key]> }): Reader<T> {
  return (value, path) => {
    if (!isTable(value)) return wrong(value, path, `a table, under a line [${path.join('.')}]`);
    const result = { ...defaults };
    for (const [name, item] of Object.entries(value)) {
      if (!Object.hasOwn(readers, name)) throw new UnknownKey([...path, name], Object.keys(readers));
      result[name as keyof T] = readers[name as keyof T](item, [...path, name]);
    }
    return result;
  };
}
