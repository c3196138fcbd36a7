import { join } from 'node:path';
import { putFile } from '../../support/clis';
import type { Sandbox } from '../../support/sandbox';

const SETTINGS = '.qwen/settings.json';
const group = (command: string) => ({ hooks: [{ type: 'command', command }] });
const noting = (name: string) => ({ Stop: [group(`echo ${name} >> "$HOME/own-hooks.log"`)] });

export const QWEN_SETTINGS = {
  hooks: noting('settings'),
  permissions: { allow: ['agent'], deny: ['Bash(forbidden *)', 'Bash(forbidden)'] },
};

/** The machine has defaults of its own, in the file that nsq's stands in for. */
export function moveInQwen(box: Sandbox): { args: string[]; notes: string[]; files: string[] } {
  const defaults = join(box.home, 'defaults.json');
  putFile(defaults, `// For everyone here.\n${JSON.stringify({ $version: 4, hooks: noting('machine') })}`);
  box.env.QWEN_CODE_SYSTEM_DEFAULTS_PATH = defaults;
  return { args: [], notes: ['machine', 'settings'], files: [SETTINGS, 'defaults.json'] };
}

/** Its keys cannot be bound anew. */
export function customiseQwen(box: Sandbox, hooks: { prompt: string; stop: string }): string[] {
  const file = join(box.home, SETTINGS);
  const settings = JSON.parse(box.read(file));
  putFile(file, {
    ...settings,
    general: { ...settings.general, vimMode: true },
    // It has its suggestions and its keeper of memories too, as it comes.
    ui: { hideWindowTitle: true },
    memory: {},
    hooks: { UserPromptSubmit: [group(hooks.prompt)], Stop: [...(settings.hooks?.Stop ?? []), group(hooks.stop)] },
  });
  return [];
}
