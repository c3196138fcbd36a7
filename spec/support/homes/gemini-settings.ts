// Gemini CLI's part of the lived-in and the customised home.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { putFile } from '../clis';
import type { Sandbox } from '../sandbox';

const hook = (command: string) => ({ hooks: [{ type: 'command', command }] });

export const GEMINI_OWN_SETTINGS = { hooks: { AfterAgent: [hook('echo hook >> "$HOME/own-hooks.log"')] } };

export function moveGeminiIn(box: Sandbox): { args: string[]; notes: string[]; files: string[] } {
  const rule =
    '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "forbidden"\ndecision = "deny"\npriority = 100\n';
  putFile(join(box.home, '.gemini/policies/own.toml'), rule);
  const files = ['settings.json', 'trustedFolders.json', 'policies/own.toml'].map((file) => `.gemini/${file}`);
  return { args: [], notes: ['hook'], files };
}

/** Its key to interrupt cannot be changed. */
export function customiseGemini(box: Sandbox, promptHook: string, stopHook: string): string[] {
  const file = join(box.home, '.gemini/settings.json');
  const settings = JSON.parse(readFileSync(file, 'utf8'));
  putFile(file, {
    ...settings,
    general: { ...settings.general, vimMode: true },
    ui: { hideWindowTitle: true },
    hooks: { BeforeAgent: [hook(promptHook)], AfterAgent: [...(settings.hooks?.AfterAgent ?? []), hook(stopHook)] },
  });
  putFile(join(box.home, '.gemini/keybindings.json'), [
    { command: '-input.submit', key: 'enter' },
    { command: 'input.submit', key: 'f3' },
    { command: 'input.newline', key: 'enter' },
  ]);
  return [];
}
