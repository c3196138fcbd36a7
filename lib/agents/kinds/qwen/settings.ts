// Where Qwen Code keeps its files, and what nsq has to know of its settings.
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod/mini';
import type { Environment } from '../../../protocol/program';
import type { Installation } from '../../adapter';
import { FileLane } from '../../files/file-lane';
import { parseJsonWithComments } from '../../files/json-with-comments';
import { settingsText } from '../../files/settings-text';
import { anyText, lenient } from '../../transcript/lenient';

const SYSTEM_FOLDER = process.platform === 'darwin' ? '/Library/Application Support/QwenCode' : '/etc/qwen-code';

const SettingsFile = z.object({
  disableAllHooks: lenient(z.boolean()),
  general: lenient(z.object({ vimMode: lenient(z.boolean()) })),
  advanced: lenient(z.object({ runtimeOutputDir: anyText })),
});

interface Settings {
  hooksAreOff: boolean;
  usesVim: boolean;
  runtimeFolder: string | undefined;
}

type Place = Pick<Installation, 'cwd' | 'env'>;

function expand(path: string, { cwd, env }: Place): string {
  return resolve(
    cwd,
    path.replace(/^~(?=\/|$)/, () => env.HOME ?? homedir()),
  );
}

const homeOf = (place: Place): string => expand(place.env.QWEN_HOME || '~/.qwen', place);

function systemSettingsPath(env: Environment): string {
  return env.QWEN_CODE_SYSTEM_SETTINGS_PATH || join(SYSTEM_FOLDER, 'settings.json');
}

/** Where the machine has its defaults, unless a variable names another file. */
export function usualDefaultsPath(env: Environment): string {
  return join(dirname(systemSettingsPath(env)), 'system-defaults.json');
}

export async function readSettings(place: Place, files = new FileLane()): Promise<Settings> {
  const { cwd, env } = place;
  const strongestFirst = [
    systemSettingsPath(env),
    join(cwd, '.qwen/settings.json'),
    join(homeOf(place), 'settings.json'),
    env.QWEN_CODE_SYSTEM_DEFAULTS_PATH || usualDefaultsPath(env),
  ];
  const texts = await Promise.all(strongestFirst.map((path) => settingsText(files, path)));
  const all = texts.map((text) => SettingsFile.safeParse(parseJsonWithComments(text)).data ?? {});
  const first = <T>(pick: (file: z.infer<typeof SettingsFile>) => T | undefined): T | undefined =>
    all.map(pick).find((value) => value !== undefined);
  return {
    hooksAreOff: first((file) => file.disableAllHooks) ?? false,
    usesVim: first((file) => file.general?.vimMode) ?? false,
    runtimeFolder: first((file) => file.advanced?.runtimeOutputDir),
  };
}

export async function projectsFolder(place: Place): Promise<string> {
  const chosen = place.env.QWEN_RUNTIME_DIR || (await readSettings(place)).runtimeFolder;
  return join(chosen ? expand(chosen, place) : homeOf(place), 'projects');
}

/** Where the conversations that were begun in a folder are, under `projectsFolder`. */
export function chatsOf(folder: string): string {
  return join(folder.replace(/[^a-zA-Z0-9]/g, '-'), 'chats');
}
