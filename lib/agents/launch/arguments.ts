/** A CLI's flags by name, each with the value that it takes: none, any, several, or one that matches. */
export type Flags = Record<string, 'switch' | 'value' | 'values' | RegExp>;

/** How a CLI reads its arguments. Every flag that is not listed takes one value. */
export interface Syntax {
  switches: readonly string[];
  /** Flags that take every word up to the next flag. */
  lists: readonly string[];
}

// A value can start with a dash too, as a list in Markdown does.
const isFlag = (word: string): boolean => /^(--?[a-z]|--$)/i.test(word);

/** How many words from this place on are no flags. */
function valuesAt(args: readonly string[], index: number): number {
  const nextFlag = args.slice(index).findIndex(isFlag);
  return nextFlag < 0 ? args.length - index : nextFlag;
}

/** A flag's name, and the value that is in the same word: after "=", or straight after a short flag's letter. */
function partsOf(word: string): { name: string; joined: string | null } {
  const [, name = word, joined = null] = /^(--[^=]+)=(.*)$/s.exec(word) ?? /^(-[^-])=?(.+)$/s.exec(word) ?? [];
  return { name, joined };
}

/** How many words the flag at this place takes up, or 0 if it is none of these. */
function widthAt(args: readonly string[], index: number, flags: Flags): number {
  const { name, joined } = partsOf(args[index] ?? '');
  const takes = isFlag(name) ? flags[name] : undefined;
  if (takes === undefined) return 0;
  // After a short switch, more letters are other switches.
  if (takes === 'switch') return joined === null || name.startsWith('--') ? 1 : 0;
  const following = joined === null ? valuesAt(args, index + 1) : 0;
  if (takes === 'values') return 1 + following;
  const value = following > 0 ? (args[index + 1] ?? '') : (joined ?? '');
  if (takes !== 'value' && !takes.test(value)) return 0;
  return 1 + Math.min(following, 1);
}

/** Each use of these flags with its value, and all the other words. */
function separate(args: readonly string[], flags: Flags): { uses: string[][]; others: string[] } {
  const uses: string[][] = [];
  const others: string[] = [];
  let index = 0;
  while (index < args.length && args[index] !== '--') {
    const width = widthAt(args, index, flags);
    if (width > 0) uses.push(args.slice(index, index + width));
    else others.push(...args.slice(index, index + 1));
    index += width || 1;
  }
  return { uses, others: [...others, ...args.slice(index)] };
}

export function withoutFlags(args: readonly string[], flags: Flags): string[] {
  return separate(args, flags).others;
}

export function hasFlag(args: readonly string[], flags: Flags): boolean {
  return separate(args, flags).uses.length > 0;
}

/** The value of each use of these flags, in order. */
export function valuesOf(args: readonly string[], flags: Flags): string[] {
  return separate(args, flags).uses.map(([flag = '', value]) => value ?? partsOf(flag).joined ?? '');
}

/** Operands are the words that belong to no flag: a subcommand, a prompt or a folder. */
export function splitOperands(args: readonly string[], syntax: Syntax): { options: string[]; operands: string[] } {
  const options: string[] = [];
  const operands: string[] = [];
  let valuesLeft = 0;
  for (const [index, word] of args.entries()) {
    if (word === '--') return { options, operands: [...operands, ...args.slice(index + 1)] };
    (isFlag(word) || valuesLeft > 0 ? options : operands).push(word);
    valuesLeft = isFlag(word) ? valuesAfter(word, syntax) : valuesLeft - 1;
  }
  return { options, operands };
}

function valuesAfter(flag: string, { switches, lists }: Syntax): number {
  if (partsOf(flag).joined !== null || switches.includes(flag)) return 0;
  return lists.includes(flag) ? Infinity : 1;
}

/** Adds flags after the user's, and before a `--`, past which they would be operands. */
export function withFlags(args: readonly string[], added: readonly string[]): string[] {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  return args.toSpliced(end, 0, ...added);
}

export const wordsOf = (text: string): string[] => text.trim().split(/\s+/);
