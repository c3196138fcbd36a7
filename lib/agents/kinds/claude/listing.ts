import { basename, join } from 'node:path';
import * as z from 'zod/mini';
import type { Installation } from '../../adapter';
import { readJsonLines } from '../../transcript/json-lines';
import { latestIn } from '../../transcript/latest';
import { anyText } from '../../transcript/lenient';
import {
  type ConversationSummary,
  isTypedPrompt,
  namesIn,
  newestOf,
  recordedFolder,
  recordsIn,
} from '../../transcript/listing';
import { configFolderOf } from './keys';
import { entriesOf } from './transcript';

// A longer name is cut here, and a hash follows it.
const PROJECT_NAME_CHARS = 200;

const Fields = z.object({ cwd: anyText, customTitle: anyText, aiTitle: anyText });

/** Null if it has none, or began in another folder: "a-b" and "a/b" share a project's name. */
async function firstPromptIn(path: string, folder: string): Promise<string | null> {
  for await (const line of readJsonLines(path)) {
    const prompt = entriesOf(line).find(isTypedPrompt);
    if (prompt) return (Fields.safeParse(line).data?.cwd ?? folder) === folder ? prompt.text : null;
  }
  return null;
}

function titleIn(path: string, field: 'customTitle' | 'aiTitle'): Promise<string | null> {
  return latestIn(path, `"${field}"`, (line) => Fields.safeParse(line).data?.[field]);
}

export async function conversations({ cwd, env }: Installation): Promise<ConversationSummary[]> {
  const folder = await recordedFolder(cwd);
  const projects = join(configFolderOf(env), 'projects');
  const name = folder.replace(/[^a-zA-Z0-9]/g, '-');
  const names =
    name.length <= PROJECT_NAME_CHARS
      ? [name]
      : (await namesIn(projects)).filter((each) => each.startsWith(name.slice(0, PROJECT_NAME_CHARS)));
  const records = await Promise.all(names.map((each) => recordsIn(join(projects, each))));
  return newestOf(records.flat(), async (path) => {
    const prompt = await firstPromptIn(path, folder);
    if (prompt === null) return null;
    const title = (await titleIn(path, 'customTitle')) ?? (await titleIn(path, 'aiTitle')) ?? prompt;
    return { id: basename(path, '.jsonl'), title };
  });
}
