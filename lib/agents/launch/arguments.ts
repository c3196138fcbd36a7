import type { LaunchSpec } from '../adapter';

/** A CLI's flags by name, each with the value that it takes: none, any, or one that matches. */
export type Flags = Record<string, 'switch' | 'value' | RegExp>;

/** How many words the flag at this place takes up, or 0 if it is none of these. */
function widthAt(args: string[], index: number, flags: Flags): number {
  const [name = '', ...joined] = (args[index] ?? '').split('=');
  const takes = name.startsWith('-') ? flags[name] : undefined;
  if (takes === undefined) return 0;
  if (takes === 'switch') return 1;
  const next = args[index + 1];
  const separate = joined.length === 0 && next !== undefined && !next.startsWith('-');
  if (takes !== 'value' && !takes.test(separate ? next : joined.join('='))) return 0;
  return separate ? 2 : 1;
}

export function withoutFlags(args: string[], flags: Flags): string[] {
  const kept: string[] = [];
  for (let index = 0; index < args.length;) {
    if (args[index] === '--') return [...kept, ...args.slice(index)];
    const width = widthAt(args, index, flags);
    if (width === 0) kept.push(...args.slice(index, index + 1));
    index += width || 1;
  }
  return kept;
}

export function hasFlag(args: string[], flags: Flags): boolean {
  return withoutFlags(args, flags).length < args.length;
}

/**
 * All that the user puts after the executable. On a resume, their choice of a conversation was for the first launch.
 * The words of a configured command are left alone: the `-c` of `sh -c` is not the CLI's.
 */
export function userArguments(
  { command, args, conversation }: LaunchSpec,
  withoutChoice: (args: string[]) => string[],
): string[] {
  return [...command.slice(1), ...(conversation === null ? args : withoutChoice(args))];
}
