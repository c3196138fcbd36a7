import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../errors/refusal';
import { plainLine, plainText } from '../text/plain';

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
      const heading = name === speaker ? '' : `## ${name}\n\n`;
      speaker = name;
      return heading + (from === 'tool' ? `> ${plainLine(text, MAX_TOOL_LINE_LENGTH)}` : plainText(text).trim());
    });
  return `${blocks.join('\n\n')}\n`;
}

/** The file that holds a conversation, somewhere under a CLI's folder of records. */
export async function findRecord(folder: string, conversation: string): Promise<string> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  const name = names.find((candidate) => candidate.endsWith(`${conversation}.jsonl`));
  if (name === undefined) throw new Refusal(`There is no record of the conversation ${conversation} in ${folder}.`);
  return join(folder, name);
}
