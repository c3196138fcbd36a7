import { basename, dirname, join } from 'node:path';
import { unlessStalled } from '../../../system/stalling-paths';
import type { Installation } from '../../adapter';
import { readPart } from '../../files/regular-files';
import { parseJson, readJsonLines } from '../../transcript/json-lines';
import {
  type ConversationSummary,
  isTypedPrompt,
  namesIn,
  newestOf,
  recordedFolder,
  recordsIn,
} from '../../transcript/listing';
import { entriesOf, eventOf } from './events';
import { conversationsFolder, RECORD_NAME } from './home';

const CONVERSATION_ID = /^[\da-f-]{36}$/i;
// A name of several lines is a first prompt, which the record has too.
const NAME = /^name: (?![|>])(.+)$/m;

async function nameIn(folder: string): Promise<string | undefined> {
  const path = join(folder, 'workspace.yaml');
  const scalar = NAME.exec((await unlessStalled(path, () => readPart(path))).bytes.toString())?.[1];
  if (scalar?.startsWith("'")) return scalar.slice(1, -1).replaceAll("''", "'");
  return scalar?.startsWith('"') ? (parseJson(scalar) as string | undefined) : scalar;
}

/** Undefined for a conversation that was begun in none of these folders, or has no prompt. */
async function firstPromptIn(path: string, folders: string[]): Promise<string | undefined> {
  for await (const line of readJsonLines(path)) {
    const event = eventOf(line);
    if (event?.type === 'session.start' && !folders.includes(event.data.context?.cwd ?? '')) break;
    const prompt = entriesOf(line).find(isTypedPrompt);
    if (prompt) return prompt.text;
  }
  return undefined;
}

export async function conversations(installation: Installation): Promise<ConversationSummary[]> {
  const folders = [installation.cwd, await recordedFolder(installation.cwd)];
  const root = conversationsFolder(installation);
  const records = [];
  for (const id of (await namesIn(root)).filter((name) => CONVERSATION_ID.test(name))) {
    const files = await recordsIn(join(root, id)).catch(() => []);
    records.push(...files.filter(({ path }) => basename(path) === RECORD_NAME));
  }
  return newestOf(records, async (path) => {
    const prompt = await firstPromptIn(path, folders);
    if (prompt === undefined) return null;
    return { id: basename(dirname(path)), title: (await nameIn(dirname(path))) ?? prompt };
  });
}
