// What the CLIs that keep a file for each conversation share, when those are listed.
import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf } from '../../errors/refusal';
import { LIMITS } from '../../protocol/limits';
import { unlessStalled } from '../../system/stalling-paths';
import type { Entry } from './history';

// Years of conversations, on a cold disk.
const LISTING_PATIENCE_MS = 30_000;

export interface ConversationSummary {
  id: string;
  /** The name that the user or the CLI gave it, or else its first prompt. */
  title: string;
  updatedMs: number;
}

interface RecordFile {
  path: string;
  updatedMs: number;
}

/** A folder as the CLIs record it, with its links followed. */
export function recordedFolder(cwd: string): Promise<string> {
  return unlessStalled(cwd, () => realpath(cwd));
}

/** Empty if the folder is not there, as before a CLI's first conversation. */
export function namesIn(folder: string, recursive = false): Promise<string[]> {
  const noneIfMissing = (error: unknown): string[] => {
    if (codeOf(error) === 'ENOENT') return [];
    throw error;
  };
  return unlessStalled(folder, () => readdir(folder, { recursive }).catch(noneIfMissing), LISTING_PATIENCE_MS);
}

export async function recordsIn(folder: string, recursive = false): Promise<RecordFile[]> {
  const records: RecordFile[] = [];
  for (const name of await namesIn(folder, recursive)) {
    const path = join(folder, name);
    const stats = name.endsWith('.jsonl') && (await unlessStalled(path, () => stat(path).catch(() => null)));
    if (stats && stats.isFile()) records.push({ path, updatedMs: stats.mtimeMs });
  }
  return records;
}

/** The newest records that `summarise` makes something of. One that cannot be read is left out. */
export async function newestOf(
  records: RecordFile[],
  summarise: (path: string) => Promise<Omit<ConversationSummary, 'updatedMs'> | null>,
): Promise<ConversationSummary[]> {
  const found: ConversationSummary[] = [];
  for (const { path, updatedMs } of records.toSorted((one, other) => other.updatedMs - one.updatedMs)) {
    const summary = await summarise(path).catch(() => null);
    if (summary && found.push({ ...summary, updatedMs }) === LIMITS.listedConversations) break;
  }
  return found;
}

/** The CLIs record their commands and their own notes as prompts too, in tags. */
export function isTypedPrompt({ from, text }: Entry): boolean {
  return from === 'user' && /^\s*[^<\s]/.test(text);
}
