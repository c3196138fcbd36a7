import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Environment } from '../../../protocol/program';
import type { Installation } from '../../adapter';
import { type Chord, isSameChord, type KeyBindings, parseChord, USUAL_KEYS } from '../../driver/key-bindings';
import type { FileLane } from '../../files/file-lane';
import { parseJsonWithComments } from '../../files/json-with-comments';
import { settingsText } from '../../files/settings-text';
import { anyFields, anyText, lenient, listOf } from '../../transcript/lenient';

const Settings = z.object({
  general: lenient(z.object({ vimMode: lenient(z.boolean()), plan: lenient(z.object({ directory: anyText })) })),
  mcpServers: anyFields,
});
type Settings = z.infer<typeof Settings>;

const Bindings = listOf(z.object({ command: z.string(), key: anyText, keys: listOf(z.string()) }));

export interface Keys extends KeyBindings {
  /** During a turn it queues the draft, and unlike Enter it answers no dialog. */
  queue: Chord[];
  /** Turns a dialog down. */
  cancel: Chord[];
  confirm: Chord[];
}

export function homeOf(env: Environment): string {
  return join(env.GEMINI_CLI_HOME || env.HOME || homedir(), '.gemini');
}

/** The project's settings, then the user's. */
export async function readSettings({ cwd, env }: Installation, files: FileLane): Promise<Settings[]> {
  const paths = [join(cwd, '.gemini'), homeOf(env)].map((folder) => join(folder, 'settings.json'));
  const texts = await Promise.all(paths.map((path) => settingsText(files, path)));
  return texts.flatMap((text) => Settings.safeParse(parseJsonWithComments(text)).data ?? []);
}

/** Each entry adds keys to a command or, with a dash before the command, takes them away. */
export function keysOf(settings: Settings[], keybindings: string): Keys {
  const entries = Bindings.parse(parseJsonWithComments(keybindings));
  const bound = (name: string, usual: Chord[]): Chord[] =>
    entries.reduce((chords, { command, key, keys }) => {
      const named = [key ?? [], keys]
        .flat()
        .map(parseChord)
        .filter((chord) => chord !== null);
      if (command === name) return [...chords, ...named];
      return command === `-${name}` ? chords.filter((one) => !named.some((other) => isSameChord(one, other))) : chords;
    }, usual);
  const newline = bound('input.newline', [...USUAL_KEYS.newline, ['C-Enter']]);
  const usesVim = settings.map(({ general }) => general?.vimMode).find((each) => each !== undefined);
  return {
    // A key that is bound to both makes a new line.
    submit: bound('input.submit', USUAL_KEYS.submit).filter((one) => !newline.some((other) => isSameChord(one, other))),
    newline,
    interrupt: USUAL_KEYS.interrupt,
    editor: bound('input.openExternalEditor', [['C-g']]),
    vim: usesVim ? { insertsAfterSubmit: false } : null,
    queue: bound('input.queueMessage', [['Tab']]),
    cancel: bound('basic.cancel', [['Escape']]),
    confirm: bound('basic.confirm', [['Enter']]),
  };
}

export async function readKeys(installation: Installation, files: FileLane): Promise<Keys> {
  const keybindings = await settingsText(files, join(homeOf(installation.env), 'keybindings.json'));
  return keysOf(await readSettings(installation, files), keybindings);
}
