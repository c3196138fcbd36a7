import { basename, join } from 'node:path';
import * as z from 'zod/mini';
import type { Installation } from '../../adapter';
import { readJsonLines } from '../../transcript/json-lines';
import { latestIn } from '../../transcript/latest';
import { anyText, lenient } from '../../transcript/lenient';
import { type ConversationSummary, isTypedPrompt, newestOf, recordedFolder, recordsIn } from '../../transcript/listing';
import { chatsOf, projectsFolder } from './settings';
import { entriesOf } from './transcript';

const Fields = z.object({ cwd: anyText, systemPayload: lenient(z.object({ customTitle: anyText })) });

export async function conversations(installation: Installation): Promise<ConversationSummary[]> {
  const folder = await recordedFolder(installation.cwd);
  const records = await recordsIn(join(await projectsFolder(installation), chatsOf(folder)));
  return newestOf(records, async (path) => {
    for await (const line of readJsonLines(path)) {
      const prompt = entriesOf(line).find(isTypedPrompt);
      if (!prompt) continue;
      // "a-b" and "a/b" share a project's name.
      if ((Fields.safeParse(line).data?.cwd ?? folder) !== folder) return null;
      const name = await latestIn(
        path,
        '"customTitle"',
        (each) => Fields.safeParse(each).data?.systemPayload?.customTitle,
      );
      return { id: basename(path, '.jsonl'), title: name || prompt.text };
    }
    return null;
  });
}
