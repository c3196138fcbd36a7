// File calls on checkouts, which can be on a mount that has stalled, and whose file names need not be UTF-8.
import type { Stats } from 'node:fs';
import { lstat, readdir, readFile, realpath } from 'node:fs/promises';
import { codeOf, Refusal } from '../errors/refusal';
import { runJob } from '../system/jobs';
import { unlessStalled } from '../system/stalling-paths';
import { plainLine } from '../text/plain';

// Enough to recognise the work, and few enough to read.
const NAMES_SHOWN = 20;
// Keeps the file threads busy, without a queue in which other calls would run out of time.
const STAMPS_AT_ONCE = 64;
// Time for a million files.
const DELETE_TIMEOUT_MS = 10 * 60_000;

/** A path from the top of a checkout, with one character for each of its bytes, so that none is lost. */
export type RawName = string;

export function rawNamesIn(output: Buffer): RawName[] {
  return output.toString('latin1').split('\0').filter(Boolean);
}

/** As `-z --stdin` takes them. */
export function asInput(lines: RawName[]): Buffer {
  return Buffer.from(lines.map((line) => `${line}\0`).join(''), 'latin1');
}

export function toRawName(name: string): RawName {
  return Buffer.from(name).toString('latin1');
}

/** For a handler of a rejection: null if there is no such file. */
export function nullIfMissing(error: unknown): null {
  // The last two are a path that leads through a file, or through a link to itself.
  if (['ENOENT', 'ENOTDIR', 'ELOOP'].includes(codeOf(error) ?? '')) return null;
  throw error;
}

export function lstatOrNull(path: string | Buffer): Promise<Stats | null> {
  return unlessStalled(path.toString(), () => lstat(path).catch(nullIfMissing));
}

export async function exists(path: string | Buffer): Promise<boolean> {
  return (await lstatOrNull(path)) !== null;
}

export function realPathOrNull(path: string): Promise<string | null> {
  return unlessStalled(path, () => realpath(path).catch(nullIfMissing));
}

export function fromRawName(name: RawName): string {
  return Buffer.from(name, 'latin1').toString();
}

export function pathIn(folder: string, name: RawName): Buffer {
  return Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(name, 'latin1')]);
}

/** Files or commits, for a sentence. */
export function listed(names: string[]): string {
  const shown = names.slice(0, NAMES_SHOWN).map((name) => plainLine(name));
  if (names.length > NAMES_SHOWN) shown.push(`and ${names.length - NAMES_SHOWN} more`);
  return shown.join(', ');
}

export function readOrNull(path: string | Buffer): Promise<Buffer | null> {
  return unlessStalled(path.toString(), () => readFile(path).catch(nullIfMissing));
}

export async function namesIn(folder: string): Promise<string[]> {
  return (await unlessStalled(folder, () => readdir(folder).catch(nullIfMissing))) ?? [];
}

/** Every file and link below `start`, those inside a `.git` too. The checkout's own `.git` is left out. */
export async function filesBelow(top: string, start: RawName = ''): Promise<RawName[]> {
  const files: RawName[] = [];
  const folders = [start];
  for (const folder of folders) {
    const path = pathIn(top, folder);
    const options = { encoding: 'buffer', withFileTypes: true } as const;
    const entries = await unlessStalled(path.toString(), () => readdir(path, options).catch(nullIfMissing));
    for (const entry of entries ?? []) {
      const name = `${folder}${folder && '/'}${entry.name.toString('latin1')}`;
      if (name === '.git') continue;
      if (entry.isDirectory()) folders.push(name);
      else if (entry.isFile() || entry.isSymbolicLink()) files.push(name);
    }
  }
  return files;
}

/** The folders that lead to a file, outermost first. */
export function foldersOf(name: RawName): RawName[] {
  return [...name.matchAll(/\//g)].map((slash) => name.slice(0, slash.index));
}

/** For each file, a text that changes when the file does. Null if it is missing. */
export async function stampsOf(top: string, names: RawName[]): Promise<Map<RawName, string | null>> {
  const stamps = new Map<RawName, string | null>();
  for (let start = 0; start < names.length; start += STAMPS_AT_ONCE) {
    const batch = names.slice(start, start + STAMPS_AT_ONCE);
    await Promise.all(batch.map(async (name) => stamps.set(name, stampOf(await lstatOrNull(pathIn(top, name))))));
  }
  return stamps;
}

function stampOf(stats: Stats | null): string | null {
  if (!stats) return null;
  // A package manager links one file into many projects, and each new link counts as a change of status.
  return `${stats.size} ${stats.mtimeMs} ${stats.nlink > 1 ? stats.ino : stats.ctimeMs}`;
}

/** In a process of its own, since it may be huge. Go and others make their folders read-only, which `rm` cannot empty. */
export async function deleteFolder(folder: string): Promise<void> {
  const script = 'rm -rf -- "$0" 2>/dev/null || { find "$0" -type d -exec chmod u+rwx {} \\; ; rm -rf -- "$0"; }';
  const env = { PATH: process.env.PATH ?? '/usr/bin:/bin' };
  const job = { file: '/bin/sh', args: ['-c', script, folder], cwd: '/', env };
  const { code, stderr } = await runJob({ ...job, timeoutMs: DELETE_TIMEOUT_MS, lowPriority: true });
  if (code !== 0)
    throw new Refusal(
      'delete-failed',
      `${plainLine(folder)} could not be deleted: ${plainLine(stderr.toString(), 300)}`,
    );
}
