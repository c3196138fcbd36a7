import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Caller } from '../../protocol/program';
import { isFolder, unlessStalled } from '../../system/stalling-paths';

export function withHome(path: string, { env }: Caller): string {
  return env.HOME && /^~(\/|$)/.test(path) ? env.HOME + path.slice(1) : path;
}

export function withTilde(path: string, { env }: Caller): string {
  return env.HOME && env.HOME !== '/' && `${path}/`.startsWith(`${env.HOME}/`)
    ? `~${path.slice(env.HOME.length)}`
    : path;
}

/** The typed path, made as long as it can be without a choice, and the folders that it could still become. */
export async function completeFolder(typed: string, caller: Caller): Promise<{ text: string; choices: string[] }> {
  const parent = typed === '~' ? '~/' : typed.slice(0, typed.lastIndexOf('/') + 1);
  const start = typed.slice(parent.length);
  const folder = resolve(caller.cwd, withHome(parent, caller));
  const entries = await unlessStalled(folder, () => readdir(folder, { withFileTypes: true }).catch(() => []));
  const choices: string[] = [];
  for (const entry of entries) {
    if (!entry.name.startsWith(start) || (start === '' && entry.name.startsWith('.'))) continue;
    const leadsToFolder = entry.isSymbolicLink() ? await isFolder(join(folder, entry.name)) : entry.isDirectory();
    if (leadsToFolder) choices.push(`${entry.name}/`);
  }
  choices.sort();
  let common = [...(choices[0] ?? start)];
  while (choices.length > 0 && !choices.at(-1)!.startsWith(common.join(''))) common = common.slice(0, -1);
  return { text: parent + common.join(''), choices: choices.length > 1 ? choices : [] };
}
