// What a user of Copilot CLI has set up, for `lived-in-home.ts` and `customised-home.ts`.
import { join } from 'node:path';
import { putFile } from '../../support/clis';
import type { Sandbox } from '../../support/sandbox';

const hook = (bash: string) => ({ type: 'command', bash });
const noting = (name: string) => ({ agentStop: [hook(`echo ${name} >> "$HOME/own-hooks.log"`)] });
const blocking = (reason: string) => `echo '${JSON.stringify({ decision: 'block', reason })}'`;

export const COPILOT_SETTINGS = { hooks: noting('settings') };

/** A plugin of the user's goes by the same flag as nsq's. */
export function moveIntoCopilot(box: Sandbox): { args: string[]; notes: string[]; files: string[] } {
  const { home, env } = box;
  // It keeps its provider's variables from its shell, so a run from there has to be given them again.
  const variables = Object.keys(env).filter((name) => name.startsWith('COPILOT_'));
  box.script('copilot-again', `${variables.map((name) => `${name}='${env[name]}'`).join(' ')} exec copilot "$@"`);
  putFile(join(home, 'own/plugin.json'), { name: 'own', version: '1.0.0', hooks: 'hooks.json' });
  putFile(join(home, 'own/hooks.json'), { version: 1, hooks: noting('plugin') });
  return {
    args: ['--plugin-dir', join(home, 'own'), '--deny-tool=shell(forbidden)'],
    notes: ['plugin', 'settings'],
    files: ['.copilot/settings.json', 'own/hooks.json'],
  };
}

export function customiseCopilot(box: Sandbox, blocked: { word: string; reason: string }, sendsBack: string): string[] {
  const file = join(box.home, '.copilot/settings.json');
  const settings = JSON.parse(box.read(file));
  const onPrompt = `if grep -q '"prompt":"[^"]*${blocked.word}'; then ${blocking(blocked.reason)}; else sleep 0.4; fi`;
  const onStop = `if rm ${sendsBack} 2>/dev/null; then sleep 4; ${blocking('Look again.')}; else sleep 0.4; fi`;
  const hooks = {
    userPromptSubmitted: [hook(onPrompt)],
    agentStop: [...(settings.hooks?.agentStop ?? []), hook(onStop)],
  };
  putFile(file, { ...settings, hooks, editorMode: 'vim', updateTerminalTitle: false });
  return [];
}
