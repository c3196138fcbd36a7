import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { putFile, type RealCli } from '../../support/clis';
import { GEMINI_OWN_SETTINGS, moveGeminiIn } from '../../support/homes/gemini-settings';
import type { Sandbox } from '../../support/sandbox';
import { COPILOT_SETTINGS, moveIntoCopilot } from './copilot-home';
import { moveInQwen, QWEN_SETTINGS } from './qwen-home';

const OPENCODE_DENIAL = { permission: { bash: { '*': 'ask', 'forbidden*': 'deny' }, edit: 'ask' } };
const noting = (name: string) => `echo ${name} >> "$HOME/own-hooks.log"`;
const stopHook = (name: string) => ({ hooks: { Stop: [{ hooks: [{ type: 'command', command: noting(name) }] }] } });

/** Settings of the user's own: each CLI has a hook or a plugin, and a rule against the command `forbidden`. */
export const OWN_SETTINGS: Record<RealCli['kind'], object> = {
  claude: { ...stopHook('settings'), permissions: { defaultMode: 'default', deny: ['Bash(forbidden:*)'] } },
  codex: { notify: ['sh', '-c', noting('notify')] },
  opencode: OPENCODE_DENIAL,
  gemini: GEMINI_OWN_SETTINGS,
  copilot: COPILOT_SETTINGS,
  qwen: QWEN_SETTINGS,
};

const OPENCODE_PLUGIN = `import { appendFileSync } from 'node:fs';
const note = async () => (appendFileSync(process.env.HOME + '/own-hooks.log', 'plugin\\n'), undefined);
export default { id: 'own', server: async () => (await note(), {}), setup: note };
`;

/** Makes these commands the user's hooks. Codex would ask them to review one that it has not seen before. */
export function trustCodexHooks(box: Sandbox, commands: Record<string, string[]>): void {
  const [file, config] = ['hooks.json', 'config.toml'].map((name) => join(box.home, '.codex', name));
  const hooks = {};
  const state = {};
  for (const [event, list] of Object.entries(commands)) {
    const name = event.replace(/\B[A-Z]/g, '_$&').toLowerCase();
    hooks[event] = [{ hooks: list.map((command) => ({ type: 'command', command })) }];
    for (const [index, command] of list.entries()) {
      const identity = { event_name: name, hooks: [{ async: false, command, timeout: 600, type: 'command' }] };
      state[`${file}:${name}:0:${index}`] = { trusted_hash: `sha256:${sha256(JSON.stringify(identity))}` };
    }
  }
  putFile(file, { hooks });
  putFile(config, stringify({ ...parse(readFileSync(config, 'utf8')), hooks: { state } }));
}

/** Adds the rest of them. Gives the arguments to launch with, what the hooks will note, and the files to watch. */
export function moveIn({ kind }: RealCli, box: Sandbox): { args: string[]; notes: string[]; files: string[] } {
  box.script('forbidden', 'touch forbidden.ran');
  const put = (file: string, content: string | object): string => (putFile(join(box.home, file), content), file);
  if (kind === 'gemini') return moveGeminiIn(box);
  if (kind === 'copilot') return moveIntoCopilot(box);
  if (kind === 'qwen') return moveInQwen(box);
  if (kind === 'claude') {
    const files = ['.claude/settings.json', put('extra.json', stopHook('flag'))];
    return { args: ['--settings', join(box.home, 'extra.json')], notes: ['flag', 'settings'], files };
  }
  if (kind === 'codex') {
    const rule = put('.codex/rules/own.rules', 'prefix_rule(pattern=["forbidden"], decision="forbidden")\n');
    trustCodexHooks(box, { Stop: [noting('hook')] });
    const files = ['.codex/config.toml', '.codex/hooks.json', rule];
    return { args: [], notes: ['hook', 'notify'], files };
  }
  const files = ['.config/opencode/opencode.json', put('.config/opencode/plugins/own.js', OPENCODE_PLUGIN)];
  return { args: [], notes: ['plugin'], files };
}

export function sha256(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}
