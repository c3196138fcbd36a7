import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../../errors/refusal';
import { plainLine, plainText } from '../../text/plain';
import { readJsonLines } from './json-lines';

const MAX_TOOL_LINE_LENGTH = 200;

/** One step of a conversation. */
export interface Entry {
  from: 'user' | 'agent' | 'tool';
  text: string;
}

export function formatHistory(entries: Entry[], agent: string): string {
  let speaker = '';
  const blocks = entries
    .filter(({ text }) => text.trim() !== '')
    .map(({ from, text }) => {
      const name = from === 'user' ? 'You' : agent;
      const heading = name === speaker && from !== 'user' ? '' : `## ${name}\n\n`;
      speaker = name;
      return heading + (from === 'tool' ? `> ${plainLine(text, MAX_TOOL_LINE_LENGTH)}` : plainText(text).trim());
    });
  return `${blocks.join('\n\n')}\n`;
}

/** Where a CLI keeps its record of a conversation: at `transcript` if that is known, else somewhere under `folder`. */
interface Whereabouts {
  folder: string;
  conversation: string;
  transcript: string | null;
}

async function findRecord({ folder, conversation, transcript }: Whereabouts): Promise<string> {
  if (transcript !== null && existsSync(transcript)) return transcript;
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  const name = names.find((candidate) => candidate.endsWith(`${conversation}.jsonl`));
  if (name === undefined)
    throw new Refusal('no-transcript', `There is no record of the conversation ${conversation} in ${folder}.`);
  return join(folder, name);
}

export async function readHistory(
  record: Whereabouts,
  entriesOf: (line: unknown) => Entry[],
  agent: string,
): Promise<string> {
  const entries: Entry[] = [];
  for await (const line of readJsonLines(await findRecord(record))) entries.push(...entriesOf(line));
  return formatHistory(entries, agent);
}
