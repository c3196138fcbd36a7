import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { putFile, type RealCli } from '../../support/clis';
import { customiseGemini } from '../../support/homes/gemini-settings';
import type { Sandbox } from '../../support/sandbox';
import { customiseCopilot } from './copilot-home';
import { trustCodexHooks } from './lived-in-home';
import { customiseQwen } from './qwen-home';

/** The user's prompt hook blocks a prompt with this word in it, for this reason. */
export const BLOCKED = { word: 'password', reason: 'No secrets in prompts' };

/** If this file is in the project, the user's Stop hook takes its time and then sends the turn back, once. */
export const SENDS_BACK = 'send-back';
export const SUBMIT_KEYS = { claude: 'C-y', codex: 'F6', opencode: 'C-y', gemini: 'F3' };

// Longer than nsq holds back the end of a turn.
const SLOW = 'sleep 0.4';
const PROMPT_HOOK = `if grep -q '"prompt":"[^"]*${BLOCKED.word}'; then echo '${BLOCKED.reason}' >&2; exit 2; fi; ${SLOW}`;
const STOP_HOOK = `if rm ${SENDS_BACK} 2>/dev/null; then sleep 4; echo 'Look again.' >&2; exit 2; fi; ${SLOW}`;

const OPENCODE_PLUGIN = `async function check(prompt) {
  if (JSON.stringify(prompt).includes('${BLOCKED.word}')) throw new Error('${BLOCKED.reason}');
  await new Promise((resolve) => setTimeout(resolve, 400));
}
export default {
  id: 'strict',
  server: async () => ({ 'chat.message': (_, { parts }) => check(parts) }),
  setup: async (api) => void (await api.session?.hook('prompt', check)),
};
`;

function customiseClaude(box: Sandbox): string[] {
  const file = join(box.home, '.claude/settings.json');
  const settings = JSON.parse(readFileSync(file, 'utf8'));
  const group = (command: string) => ({ hooks: [{ type: 'command', command }] });
  const hooks = { UserPromptSubmit: [group(PROMPT_HOOK)], Stop: [...(settings.hooks?.Stop ?? []), group(STOP_HOOK)] };
  putFile(file, { ...settings, hooks, editorMode: 'vim' });
  const bindings = { enter: 'chat:newline', 'ctrl+y': 'chat:submit' };
  putFile(join(box.home, '.claude/keybindings.json'), { bindings: [{ context: 'Chat', bindings }] });
  // This switches its reports off as well.
  box.env.CLAUDE_CODE_DISABLE_TERMINAL_TITLE = '1';
  return [];
}

function customiseCodex(box: Sandbox): string[] {
  const file = join(box.home, '.codex/hooks.json');
  const stop = JSON.parse(box.read(file) || '{}').hooks?.Stop[0].hooks.map(({ command }) => command) ?? [];
  trustCodexHooks(box, { UserPromptSubmit: [PROMPT_HOOK], Stop: [...stop, STOP_HOOK] });
  const keymap = {
    composer: { submit: 'f6' },
    editor: { insert_newline: ['enter', 'shift-enter'] },
    chat: { interrupt_turn: 'f7' },
    approval: { approve: 'u', decline: ['esc', 'x'] },
  };
  putFile(
    join(box.home, '.codex/own.config.toml'),
    stringify({ tui: { vim_mode_default: true, terminal_title: [], keymap } }),
  );
  return ['--profile', 'own'];
}

function customiseOpenCode(box: Sandbox, { name }: RealCli): string[] {
  const folder = join(box.home, '.config/opencode');
  putFile(join(folder, 'plugins/strict.js'), OPENCODE_PLUGIN);
  if (name === 'opencode1') {
    const keybinds = { input_submit: 'ctrl+y', input_newline: 'return,shift+return', session_interrupt: 'f7' };
    putFile(join(folder, 'tui.json'), { keybinds });
    box.env.OPENCODE_DISABLE_TERMINAL_TITLE = '1';
  } else {
    const keybinds = { 'input.submit': 'ctrl+y', 'input.newline': 'return,shift+return', 'session.interrupt': 'f7' };
    putFile(join(folder, 'cli.json'), { keybinds, terminal: { title: false } });
  }
  return [];
}

/**
 * Gives the CLI vim mode and a profile where it has them, other keys to submit and to interrupt, no title, and slow hooks,
 * of which one blocks prompts. Returns the arguments to launch it with.
 */
export function customise(cli: RealCli, box: Sandbox): string[] {
  if (cli.kind === 'gemini') return customiseGemini(box, PROMPT_HOOK, STOP_HOOK);
  if (cli.kind === 'copilot') return customiseCopilot(box, BLOCKED, SENDS_BACK);
  if (cli.kind === 'qwen') return customiseQwen(box, { prompt: PROMPT_HOOK, stop: STOP_HOOK });
  return { claude: customiseClaude, codex: customiseCodex, opencode: customiseOpenCode }[cli.kind](box, cli);
}
