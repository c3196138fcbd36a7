import * as z from 'zod/mini';
import type { Installation } from '../../adapter';
import { outputOf } from '../../launch/output-of';
import { parseJson } from '../../transcript/json-lines';
import { type ConversationSummary, recordedFolder } from '../../transcript/listing';
import { isOpenCode2 } from './export';

// It lists those of the whole repository, its worktrees included.
const LISTED_BY_OPENCODE = 1000;

const Listed = z.array(z.object({ id: z.string(), title: z.string(), updated: z.number(), directory: z.string() }));

export async function conversations(installation: Installation): Promise<ConversationSummary[]> {
  const server = (await isOpenCode2(installation)) ? ['--standalone'] : [];
  const args = ['session', 'list', ...server, '--format', 'json', '--max-count', String(LISTED_BY_OPENCODE)];
  // With no conversations, OpenCode 1 prints nothing.
  const listed = Listed.safeParse(parseJson((await outputOf(installation, args)).trim() || '[]')).data;
  if (!listed) throw new Error(`Could not read what this printed: opencode ${args.join(' ')}`);
  const folders = [installation.cwd, await recordedFolder(installation.cwd)];
  return listed
    .filter(({ directory }) => folders.includes(directory))
    .map(({ id, title, updated }) => ({ id, title, updatedMs: updated }));
}
