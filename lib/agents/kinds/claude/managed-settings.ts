import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { readPart } from '../../files/regular-files';
import { parseJson } from '../../transcript/json-lines';

const SYSTEM_FOLDER = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

const Managed = z.object({ disableSideloadFlags: z.boolean() });

async function settingIn(file: string): Promise<boolean | undefined> {
  const read = await readPart(file).catch(() => null);
  return Managed.safeParse(parseJson(new TextDecoder().decode(read?.bytes))).data?.disableSideloadFlags;
}

/** Whether an administrator's files forbid the flag that carries nsq's hooks. Of several files, the last counts. */
export async function pluginFlagIsForbidden(folder = SYSTEM_FOLDER): Promise<boolean> {
  const dropIns = join(folder, 'managed-settings.d');
  const names = (await readdir(dropIns).catch(() => [])).filter((name) => name.endsWith('.json')).sort();
  const files = [join(folder, 'managed-settings.json'), ...names.map((name) => join(dropIns, name))];
  const settings = await Promise.all(files.map(settingIn));
  return settings.findLast((setting) => setting !== undefined) ?? false;
}
