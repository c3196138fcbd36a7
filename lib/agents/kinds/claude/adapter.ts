import { join } from 'node:path';
import type { Adapter, Diagnosis, Installation, Launch, LaunchSpec } from '../../adapter';
import { type Flags, hasFlag, userArguments, withoutFlags } from '../../launch/arguments';
import { diagnoseWithCurl, HOOK_TIMEOUT_SECONDS, hookCommands, writeLayerFile } from '../../launch/layer';
import { ClaudeDriver } from './driver';
import { HOOK_EVENTS } from './hooks';
import { history } from './transcript';

// The first whose Stop hook carries the last message.
const OLDEST_VERSION = '2.1.47';
// A permission hook is held while its dialog is open, which may be all weekend.
const HELD_TIMEOUT_SECONDS = 7 * 24 * 3600;
const BYPASS: Flags = { '--dangerously-skip-permissions': 'switch', '--permission-mode': /^bypassPermissions$/ };
const WITHOUT_INPUT_BOX: Flags = { '-p': 'switch', '--print': 'switch' };
const CHOICE_OF_CONVERSATION: Flags = {
  '-c': 'switch',
  '--continue': 'switch',
  '--fork-session': 'switch',
  '-r': 'value',
  '--resume': 'value',
  '--session-id': 'value',
};

/** Hooks go in a plugin, because of two `--settings` only the last counts, and the user may pass one. */
async function writePlugin(spec: LaunchSpec): Promise<string> {
  const commands = await hookCommands(spec);
  const hooks = HOOK_EVENTS.map((event) => {
    const hook =
      event === 'PermissionRequest'
        ? { command: commands.held, timeout: HELD_TIMEOUT_SECONDS }
        : { command: commands.prompt, timeout: HOOK_TIMEOUT_SECONDS };
    return [event, [{ hooks: [{ type: 'command', ...hook }] }]] as const;
  });
  const plugin = join(spec.layer, 'plugin');
  writeLayerFile(plugin, '.claude-plugin/plugin.json', JSON.stringify({ name: 'nsq' }));
  writeLayerFile(plugin, 'hooks/hooks.json', JSON.stringify({ hooks: Object.fromEntries(hooks) }));
  return plugin;
}

function diagnose(installation: Installation): Promise<Diagnosis> {
  return diagnoseWithCurl(installation, OLDEST_VERSION);
}

async function prepare(spec: LaunchSpec): Promise<Launch> {
  const { command, cwd, env, conversation, model, prompt } = spec;
  const given = userArguments(spec, (args) => withoutFlags(args, CHOICE_OF_CONVERSATION));
  const own = withoutFlags(given, spec.dangerousRevoked ? BYPASS : {});
  const carriesPrompt = prompt !== null && hasFlag(own, WITHOUT_INPUT_BOX);
  const args = [
    ...own,
    // The user's settings may be what bypassed permissions.
    ...(spec.dangerousRevoked && !hasFlag(own, { '--permission-mode': 'value' }) ? ['--permission-mode=default'] : []),
    ...(spec.withoutLayer ? [] : ['--plugin-dir', await writePlugin(spec)]),
    ...(model === null ? [] : [`--model=${model}`]),
    ...(conversation === null ? [] : [`--resume=${conversation}`]),
    // Even after `--`, a lone word such as "update" would run the subcommand of that name.
    ...(carriesPrompt ? ['--', /\s/.test(prompt) ? prompt : `${prompt} `] : []),
  ];
  return {
    program: { file: command[0], args, cwd, env },
    bypassesPermissions: hasFlag(own, BYPASS),
    carriesPrompt,
    drive: (port) => new ClaudeDriver(port, spec).diagnosedBy(diagnose(spec)),
  };
}

export const claude: Adapter = {
  title: 'Claude Code',
  cli: {
    homeVariables: ['CLAUDE_CONFIG_DIR'],
    markers:
      /^(?:AI_AGENT|CLAUDECODE|CLAUDE_(?:PID|EFFORT)|CLAUDE_CODE_(?:ENTRYPOINT|EXECPATH|SESSION_(?:ID|ATTENDED)|SSE_PORT|(?:CHILD|MESSAGING|STARTER)_\w+))$/,
    liveDangerous: true,
    resumeCommand: (conversation) => ['claude', '--resume', conversation],
    history,
    diagnose,
  },
  restartsOnUp: true,
  closesOnExit: false,
  endsByExit: false,
  prepare,
};
