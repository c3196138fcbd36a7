import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../../errors/refusal';
import { isStalled, unlessStalled } from '../../system/stalling-paths';
import { plainLine, plainText } from '../../text/plain';
import { regularFileSize } from '../files/regular-files';
import { readJsonLines } from './json-lines';

const MAX_TOOL_LINE_LENGTH = 200;
// Years of conversations, on a cold disk.
const SEARCH_PATIENCE_MS = 30_000;

/** One step of a conversation. */
export interface Entry {
  /** `tool` is the call of a tool, and `output` what came of it. */
  from: 'user' | 'agent' | 'tool' | 'output';
  text: string;
  /** In milliseconds since the epoch, where the record tells. */
  atMs?: number;
}

export function formatHistory(entries: Entry[], agent: string): string {
  let speaker = '';
  const blocks = entries
    .filter(({ from, text }) => from !== 'output' && text.trim() !== '')
    .map(({ from, text }) => {
      const name = from === 'user' ? 'You' : agent;
      const heading = name === speaker && from !== 'user' ? '' : `## ${name}\n\n`;
      speaker = name;
      return heading + (from === 'tool' ? `> ${plainLine(text, MAX_TOOL_LINE_LENGTH)}` : plainText(text).trim());
    });
  return `${blocks.join('\n\n')}\n`;
}

/** Where a CLI keeps its record of a conversation: at `transcript` if that is known, else somewhere under `folder`. */
interface RecordLocation {
  folder: string;
  conversation: string;
  transcript: string | null;
}

/** A path that fails has no record. One that stalls may have, and the user is told so. */
function rethrowIfStalled(error: unknown): null {
  if (isStalled(error)) throw error;
  return null;
}

async function isRegularFile(path: string): Promise<boolean> {
  return (await unlessStalled(path, () => regularFileSize(path)).catch(rethrowIfStalled)) !== null;
}

async function findRecord({ folder, conversation, transcript }: RecordLocation): Promise<string> {
  if (transcript !== null && (await isRegularFile(transcript))) return transcript;
  const list = (): Promise<string[]> => readdir(folder, { recursive: true });
  const names = await unlessStalled(folder, list, SEARCH_PATIENCE_MS).catch(rethrowIfStalled);
  const name = names?.find((candidate) => candidate.endsWith(`${conversation}.jsonl`));
  if (name === undefined || !(await isRegularFile(join(folder, name))))
    throw new Refusal('no-transcript', `There is no record of the conversation ${conversation} in ${folder}.`);
  return join(folder, name);
}

export async function readEntries(record: RecordLocation, entriesOf: (line: unknown) => Entry[]): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const line of readJsonLines(await findRecord(record))) entries.push(...entriesOf(line));
  return entries;
}
