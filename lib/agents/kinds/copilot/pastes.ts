// Copilot saves a long paste in a file beside its record, and the prompt has only a tag that names the file.
import { basename, dirname, join } from 'node:path';
import { unlessStalled } from '../../../system/stalling-paths';
import { readPart } from '../../files/regular-files';

const TAG = /<pasted_content file="([^"]+)"[^>]*\/>/g;

export function hasPastes(prompt: string): boolean {
  return prompt.search(TAG) >= 0;
}

/** The prompt as it was typed. A tag stays if its file is gone, or is not that conversation's. */
export async function withPastes(prompt: string, record: string): Promise<string> {
  const texts = new Map<string, string>();
  for (const [tag, file = ''] of prompt.matchAll(TAG)) {
    const path = join(dirname(record), 'files', basename(file));
    const part = await unlessStalled(path, () => readPart(path)).catch(() => null);
    if (part?.size) texts.set(tag, part.bytes.toString());
  }
  return prompt.replace(TAG, (tag) => texts.get(tag) ?? tag);
}
