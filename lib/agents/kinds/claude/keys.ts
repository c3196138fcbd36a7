import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Environment } from '../../../protocol/program';
import type { Installation } from '../../adapter';
import { type Chord, isSameChord, type KeyBindings, parseChord, USUAL_KEYS } from '../../driver/key-bindings';
import type { FileLane } from '../../files/file-lane';
import { settingsText } from '../../files/settings-text';
import { parseJson } from '../../transcript/json-lines';
import { anyFields, anyText, listOf } from '../../transcript/lenient';

const Keybindings = z.object({ bindings: listOf(z.object({ context: anyText, bindings: anyFields })) });
const Settings = z.object({ editorMode: anyText });
// It cannot be rebound, and interrupts a turn as well.
const INTERRUPT_OF_LAST_RESORT = ['C-c'];

export function configFolderOf(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? homedir(), '.claude');
}

/** The user's bindings in the input box. The action of a key that they have unbound is null. */
function reboundKeys(json: unknown): { chord: Chord; action: unknown }[] {
  const blocks = Keybindings.safeParse(json).data?.bindings ?? [];
  const entries = blocks
    .filter(({ context }) => context === 'Chat')
    .flatMap(({ bindings }) => Object.entries(bindings));
  return entries.flatMap(([spelling, action]) => {
    const chord = parseChord(spelling);
    return chord ? [{ chord, action }] : [];
  });
}

/** The user's files of settings. The first that has a setting decides. */
export function settingsFiles({ env, cwd }: Installation): string[] {
  return [
    join(cwd, '.claude/settings.local.json'),
    join(cwd, '.claude/settings.json'),
    join(configFolderOf(env), 'settings.json'),
  ];
}

async function usesVim(installation: Installation, files: FileLane): Promise<boolean> {
  const { env } = installation;
  const olderPlace = join(env.CLAUDE_CONFIG_DIR ?? env.HOME ?? homedir(), '.claude.json');
  for (const path of [...settingsFiles(installation), olderPlace]) {
    const text = await settingsText(files, path);
    // The last of them can run to megabytes, and seldom has the setting.
    const mode = text.includes('"editorMode"') ? Settings.safeParse(parseJson(text)).data?.editorMode : undefined;
    if (mode !== undefined) return mode === 'vim';
  }
  return false;
}

export async function readKeys(installation: Installation, files: FileLane): Promise<KeyBindings> {
  const path = join(configFolderOf(installation.env), 'keybindings.json');
  const rebound = reboundKeys(parseJson(await settingsText(files, path)));
  const chordsFor = (wanted: string, usual: Chord[]): Chord[] => [
    ...usual.filter((chord) => !rebound.some((own) => isSameChord(own.chord, chord))),
    ...rebound.filter(({ action }) => action === wanted).map(({ chord }) => chord),
  ];
  return {
    submit: chordsFor('chat:submit', USUAL_KEYS.submit),
    newline: chordsFor('chat:newline', USUAL_KEYS.newline),
    interrupt: [...chordsFor('chat:cancel', USUAL_KEYS.interrupt), INTERRUPT_OF_LAST_RESORT],
    editor: chordsFor('chat:externalEditor', USUAL_KEYS.editor),
    vim: (await usesVim(installation, files)) ? { insertsAfterSubmit: false } : null,
  };
}
