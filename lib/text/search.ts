import { Refusal } from '../errors/refusal';

// A few hundred lines take a millisecond. Only an expression that backtracks without end takes this long.
const TIME_LIMIT_MS = 500;

let context: object | undefined;

/** In any case, unless the text has a capital. The capital of `\S` or `\p{L}` is none. */
function flagsFor(text: string): string {
  const letters = text.replace(/\\[pP]\{\w*\}|\\[BDSW]/g, '');
  return letters === letters.toLowerCase() ? 'giu' : 'gu';
}

const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');

export function literalPattern(text: string): RegExp {
  return new RegExp(literally(text), flagsFor(text));
}

/** Null if the text is a regular expression. */
export function flawOfExpression(text: string): string | null {
  try {
    new RegExp(text, 'u');
    return null;
  } catch (error) {
    return (error as SyntaxError).message.replace(/^.*: /s, '').toLowerCase();
  }
}

/** Finds the text as it is typed, and also what it matches as a regular expression, if it is one. */
export function expressionPattern(text: string): RegExp {
  if (flawOfExpression(text) !== null) return literalPattern(text);
  return new RegExp(`${literally(text)}|${text}`, flagsFor(text));
}

/** Runs a little matching with a pattern of the user's, which must not be able to hang the host. */
export function withinTimeLimit<T>(matching: () => T): T {
  try {
    const { createContext, runInContext } = process.getBuiltinModule('node:vm');
    context = Object.assign(context ?? createContext(), { matching });
    return runInContext('matching()', context, { timeout: TIME_LIMIT_MS }) as T;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new Refusal('search-too-slow', 'That expression takes too long to match. Make it simpler.');
  }
}

/** Each match that is not empty. */
export function matchesIn(text: string, pattern: RegExp): { index: number; length: number }[] {
  return [...text.matchAll(pattern)].flatMap(({ index, 0: { length } }) => (length > 0 ? { index, length } : []));
}
