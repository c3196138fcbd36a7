// Where Gemini CLI keeps its conversations: in a folder for each project, and those of subagents in one beside each.
import { basename, dirname, join } from 'node:path';
import * as z from 'zod/mini';
import { Refusal } from '../../../errors/refusal';
import { unlessStalled } from '../../../system/stalling-paths';
import type { Installation } from '../../adapter';
import { readPart } from '../../files/regular-files';
import type { Entry } from '../../transcript/history';
import { parseJson, readJsonLines } from '../../transcript/json-lines';
import { latestIn } from '../../transcript/latest';
import { type ConversationSummary, newestOf, recordedFolder, recordsIn } from '../../transcript/listing';
import { entriesOf, Head, Messages, promptOf, Update } from './record';
import { homeOf } from './settings';

const HEAD_BYTES = 4096;
const Registry = z.object({ projects: z.record(z.string(), z.string().check(z.regex(/^[a-z\d-]+$/))) });

export interface Chat {
  path: string;
  updatedMs: number;
  /** The folder that the CLI worked in. */
  project: string;
}

/** A record's name has this much of its conversation's id. */
export const isNamedFor = (id: string, { path }: Chat): boolean => basename(path).endsWith(`-${id.slice(0, 8)}.jsonl`);

async function textIn(path: string, maxBytes?: number): Promise<string> {
  return (await unlessStalled(path, () => readPart(path, 0, maxBytes))).bytes.toString();
}

export async function headOf(path: string): Promise<z.infer<typeof Head> | undefined> {
  return Head.safeParse(parseJson((await textIn(path, HEAD_BYTES)).split('\n')[0] ?? '')).data;
}

/** The records of a folder and, `withWorktrees`, of those that the CLI's own `--worktree` makes. Newest first. */
export async function chatsOf({ cwd, env }: Omit<Installation, 'command'>, withWorktrees = false): Promise<Chat[]> {
  const folder = await recordedFolder(cwd);
  const isWanted = (project: string): boolean =>
    project === folder || (withWorktrees && project.includes('/.gemini/worktrees/'));
  const chats: Chat[] = [];
  // The second is used in its sandbox on macOS.
  for (const root of [homeOf(env), join(dirname(homeOf(env)), '.cache/.gemini')]) {
    const { projects = {} } = Registry.safeParse(parseJson(await textIn(join(root, 'projects.json')))).data ?? {};
    for (const [project, name] of Object.entries(projects).filter(([each]) => isWanted(each)))
      chats.push(...(await recordsIn(join(root, 'tmp', name, 'chats'))).map((record) => ({ ...record, project })));
  }
  return chats.sort((one, other) => other.updatedMs - one.updatedMs);
}

export async function subagentRecords(transcript: string): Promise<Omit<Chat, 'project'>[]> {
  const head = await headOf(transcript);
  return head ? recordsIn(join(dirname(transcript), basename(head.sessionId))) : [];
}

async function firstPromptIn(path: string): Promise<string | null> {
  const messages = new Messages();
  for await (const line of readJsonLines(path)) {
    const message = messages.take(line);
    const prompt = message && promptOf(message);
    if (prompt) return prompt;
  }
  return null;
}

/** Each resume begins a second record under the same id, which never gets a prompt. */
async function findRecord(installation: Installation, conversation: string): Promise<string> {
  for (const chat of await chatsOf(installation, true))
    if (isNamedFor(conversation, chat) && (await firstPromptIn(chat.path)) !== null) return chat.path;
  const cause = `There is no record of the conversation ${conversation} in ${homeOf(installation.env)}.`;
  throw new Refusal('no-transcript', cause);
}

/** All that was said, with what the CLI has since taken out of the model's context. */
export async function readChat(
  installation: Installation,
  conversation: string,
  transcript: string | null,
): Promise<Entry[]> {
  const isThere = transcript !== null && (await headOf(transcript)) !== undefined;
  const messages = new Messages();
  const entries = new Map<string, Entry[]>();
  for await (const line of readJsonLines(isThere ? transcript : await findRecord(installation, conversation))) {
    const message = messages.take(line);
    if (message) entries.set(message.id, entriesOf(message));
  }
  return [...entries.values()].flat();
}

export async function conversations(installation: Installation): Promise<ConversationSummary[]> {
  return newestOf(await chatsOf(installation), async (path) => {
    const head = await headOf(path);
    const prompt = head && head.kind !== 'subagent' ? await firstPromptIn(path) : null;
    if (!head || prompt === null) return null;
    const summary = await latestIn(path, '"summary"', (line) => Update.safeParse(line).data?.$set.summary);
    return { id: head.sessionId, title: summary ?? prompt };
  });
}
