import { join } from 'node:path';
import * as z from 'zod/mini';
import { unlessStalled } from '../../../system/stalling-paths';
import type { Installation } from '../../adapter';
import { readPart } from '../../files/regular-files';
import { readJsonLines } from '../../transcript/json-lines';
import { type ConversationSummary, isTypedPrompt, newestOf, recordedFolder, recordsIn } from '../../transcript/listing';
import { entriesOf, HEAD_BYTES } from './rollout';
import { homeOf } from './settings';

const ID_IN_NAME = /([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\.jsonl$/;
const NOT_THE_USERS = /"thread_source":"(?!user")|"source":\{"subagent"/;

const Naming = z.object({ id: z.string(), thread_name: z.string() });

async function namesById(home: string): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  for await (const line of readJsonLines(join(home, 'session_index.jsonl'))) {
    const naming = Naming.safeParse(line).data;
    if (naming) names.set(naming.id, naming.thread_name);
  }
  return names;
}

async function firstPromptIn(path: string): Promise<string | undefined> {
  for await (const line of readJsonLines(path)) {
    const prompt = entriesOf(line).find(isTypedPrompt);
    if (prompt) return prompt.text;
  }
  return undefined;
}

/** Codex files its rollouts by day, so the head of each has to say which folder it is of. */
export async function conversations({ cwd, env }: Installation): Promise<ConversationSummary[]> {
  const folderFields = [cwd, await recordedFolder(cwd)].map((folder) => `"cwd":${JSON.stringify(folder)}`);
  const names = await namesById(homeOf(env));
  return newestOf(await recordsIn(join(homeOf(env), 'sessions'), true), async (path) => {
    const id = ID_IN_NAME.exec(path)?.[1];
    const head = (await unlessStalled(path, () => readPart(path, 0, HEAD_BYTES))).bytes.toString();
    if (!id || NOT_THE_USERS.test(head) || !folderFields.some((field) => head.includes(field))) return null;
    const title = names.get(id) ?? (await firstPromptIn(path));
    return title === undefined ? null : { id, title };
  });
}
