// Where Copilot CLI keeps its files, and what nsq reads of its settings.
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Installation } from '../../adapter';
import { type KeyBindings, USUAL_KEYS } from '../../driver/key-bindings';
import type { FileLane } from '../../files/file-lane';
import { parseJsonWithComments } from '../../files/json-with-comments';
import { settingsText } from '../../files/settings-text';
import { anyFields } from '../../transcript/lenient';

export const RECORD_NAME = 'events.jsonl';

function homeOf({ cwd, env }: Installation): string {
  return resolve(cwd, env.COPILOT_HOME || join(env.HOME ?? homedir(), '.copilot'));
}

export function conversationsFolder(installation: Installation): string {
  return join(homeOf(installation), 'session-state');
}

export function recordOf(installation: Installation, conversation: string): string {
  return join(conversationsFolder(installation), encodeURIComponent(conversation), RECORD_NAME);
}

/** Its keys cannot be rebound. */
export async function readKeys(installation: Installation, files: FileLane): Promise<KeyBindings> {
  const settings = await settingsText(files, join(homeOf(installation), 'settings.json'));
  const { editorMode } = anyFields.parse(parseJsonWithComments(settings));
  return { ...USUAL_KEYS, vim: editorMode === 'vim' ? { insertsAfterSubmit: false } : null };
}
