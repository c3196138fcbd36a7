// File calls on checkouts, which can be on a mount that has stalled, and whose file names need not be UTF-8.
import type { Stats } from 'node:fs';
import { lstat, realpath } from 'node:fs/promises';
import { codeOf } from '../errors/refusal';
import { unlessStalled } from '../system/stalling-paths';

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
  if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return null;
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
