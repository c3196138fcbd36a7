import { join } from 'node:path';
import * as z from 'zod/mini';
import type { DriverSpec } from '../../adapter';
import { type Chord, type KeyBindings, parseChord, USUAL_KEYS } from '../../driver/key-bindings';
import type { FileLane } from '../../files/file-lane';
import { settingsText } from '../../files/settings-text';
import { anyFields, lenient } from '../../transcript/lenient';
import { homeOf } from './settings';

const Settings = z.object({
  tui: lenient(z.object({ vim_mode_default: lenient(z.boolean()), keymap: lenient(z.record(z.string(), anyFields)) })),
});
type Tui = z.infer<typeof Settings>['tui'];

/** The keys of the dialog for a command or an edit. */
export type ApprovalKeys = Record<'approve' | 'approve_for_prefix' | 'approve_for_session' | 'decline', Chord[]>;

export const USUAL_APPROVAL_KEYS: ApprovalKeys = {
  approve: [['y']],
  approve_for_prefix: [['p']],
  approve_for_session: [['a']],
  decline: [['Escape'], ['n']],
};

/** Each value of a flag, whether it is joined to it or follows it. */
function valuesOf(args: string[], short: string, long: string): string[] {
  return args.flatMap((word, index) => {
    if (word === short || word === long) return args[index + 1] ?? [];
    return word.startsWith(`${long}=`) ? word.slice(long.length + 1) : [];
  });
}

/** What the user has set for Codex's interface, the strongest layer first. */
async function readLayers({ env, cwd, command, args }: DriverSpec, files: FileLane): Promise<Tui[]> {
  const words = [...command, ...args];
  const profiles = valuesOf(words, '-p', '--profile').map((name) => join(homeOf(env), `${name}.config.toml`));
  const paths = [join(cwd, '.codex/config.toml'), ...profiles, join(homeOf(env), 'config.toml')];
  // A value after -c that is no TOML counts as a string.
  const flags = valuesOf(words, '-c', '--config').map((flag) => flag.replace(/=(?!true$|false$)([\w -]+)$/, '="$1"'));
  const texts = [...flags.reverse(), ...(await Promise.all(paths.map((path) => settingsText(files, path))))];
  const telling = texts.filter((text) => /keymap|vim_mode/.test(text));
  if (telling.length === 0) return [];
  const { parse } = await import('smol-toml');
  return telling.map((text) => {
    try {
      return Settings.parse(parse(text)).tui;
    } catch {
      // Codex itself reports settings that it cannot read.
      return undefined;
    }
  });
}

export async function readKeys(spec: DriverSpec, files: FileLane): Promise<KeyBindings & { approval: ApprovalKeys }> {
  const layers = await readLayers(spec, files);
  const bound = (context: string, action: string): Chord[] | undefined => {
    const value = layers.map((tui) => tui?.keymap?.[context]?.[action]).find((each) => each !== undefined);
    if (value === undefined) return undefined;
    const chords = [value].flat().map((spelling) => (typeof spelling === 'string' ? parseChord(spelling) : null));
    return chords.filter((chord) => chord !== null);
  };
  const approval = (action: keyof ApprovalKeys): Chord[] => bound('approval', action) ?? USUAL_APPROVAL_KEYS[action];
  const usesVim = layers.map((tui) => tui?.vim_mode_default).find((each) => each !== undefined);
  return {
    submit: bound('composer', 'submit') ?? bound('global', 'submit') ?? USUAL_KEYS.submit,
    newline: bound('editor', 'insert_newline') ?? USUAL_KEYS.newline,
    interrupt: bound('chat', 'interrupt_turn') ?? USUAL_KEYS.interrupt,
    editor: bound('global', 'open_external_editor') ?? USUAL_KEYS.editor,
    vim: usesVim ? { insertsAfterSubmit: true } : null,
    approval: {
      approve: approval('approve'),
      approve_for_prefix: approval('approve_for_prefix'),
      approve_for_session: approval('approve_for_session'),
      decline: approval('decline'),
    },
  };
}
