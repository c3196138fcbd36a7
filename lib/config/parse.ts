import { parse, TomlError } from 'smol-toml';
import { Refusal } from '../errors/refusal';
import { exists } from '../system/stalling-paths';
import { plainLine } from '../text/plain';
import { DEFAULTS } from './defaults';
import { readSettings } from './settings';
import type { Config } from './types';
import { expandHome, isTable, Mistake, UnknownKey } from './values';

export function decode(bytes: Buffer): string {
  const startsWith = (first: number, second: number): boolean => bytes[0] === first && bytes[1] === second;
  const encoding = startsWith(0xff, 0xfe) ? 'utf-16le' : startsWith(0xfe, 0xff) ? 'utf-16be' : 'utf-8';
  // The decoder drops a byte order mark.
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
}

function valueAt(toml: string, path: string[]): unknown {
  try {
    return path.reduce<unknown>((value, name) => (isTable(value) ? value[name] : undefined), parse(toml));
  } catch {
    return undefined; // The cut fell inside a value.
  }
}

/** The parser keeps no positions, so this finds the shortest start of the file that has the key. */
function lineOf(lines: string[], path: string[]): number {
  const end = lines.findIndex((_, index) => valueAt(lines.slice(0, index + 1).join('\n'), path) !== undefined);
  const start = lines.findLastIndex((line, index) => index <= end && line.includes(path.at(-1) ?? ''));
  return (start < 0 ? end : start) + 1;
}

function placementHint({ path }: UnknownKey, outline: object): string {
  const name = path.at(-1) ?? '';
  // A table has a line of its own, so only a plain key can fall under another table by mistake.
  if (path.length > 1 && Object.entries(outline).some(([key, value]) => key === name && !isTable(value)))
    return ` For the top-level "${name}", move the line above the first [table].`;
  const owner = Object.entries(outline).find(([, value]) => isTable(value) && Object.hasOwn(value, name));
  return owner ? ` There is a "${name}" under [${owner[0]}].` : '';
}

function syntaxHint(line: string): string {
  if (/[“”‘’]/.test(line)) return 'Use straight quotes.';
  if (/[\u00a0\u200b\ufeff]/.test(line)) return 'The line has an invisible character in it: type it again.';
  if (/\\/.test(line)) return "Put text with a backslash in 'single quotes'.";
  return 'Write a setting as name = "text", name = 12 or name = true, and each only once.';
}

/** A line of words is split at its spaces, unless all of it is the path of a file. */
async function keepPathsWhole(agents: unknown): Promise<void> {
  for (const table of Object.values(isTable(agents) ? agents : {}).filter(isTable)) {
    for (const [name, value] of Object.entries(table)) {
      const isPath = typeof value === 'string' && value.includes('/') && (await exists(expandHome(value)));
      if (isPath) table[name] = [value];
    }
  }
}

/** What `read` makes of a file, or a refusal that names the line. `outline` has the keys, for one that is misplaced. */
export async function parseToml<T>(
  toml: string,
  file: string,
  outline: object,
  read: (settings: Record<string, unknown>) => T | Promise<T>,
): Promise<T> {
  const lines = toml.split('\n');
  const refusal = (line: number, problem: string): Refusal =>
    new Refusal('bad-config', `${file}, line ${line}: ${plainLine(problem)}`);
  try {
    return await read(parse(toml));
  } catch (error) {
    if (error instanceof TomlError) {
      const line = lines[error.line - 1] ?? '';
      const cause = error.message.split('\n')[0]?.replace(/^Invalid TOML document: /, '');
      throw refusal(error.line, `\`${plainLine(line, 80)}\` is not TOML (${cause}). ${syntaxHint(line)}`);
    }
    if (!(error instanceof Mistake)) throw error;
    const hint = error instanceof UnknownKey ? placementHint(error, outline) : '';
    throw refusal(lineOf(lines, error.path), `"${error.path.join('.')}" ${error.message}${hint}`);
  }
}

export function parseConfig(bytes: Buffer, file: string): Promise<Config> {
  return parseToml(decode(bytes), file, DEFAULTS, async (settings) => {
    await keepPathsWhole(settings.agents);
    return readSettings(settings, []);
  });
}
