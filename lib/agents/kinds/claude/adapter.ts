import { join } from 'node:path';
import type { Adapter, Diagnosis, Installation, Launch, LaunchSpec } from '../../adapter';
import { hasFlag, withFlags } from '../../launch/arguments';
import {
  diagnoseWithCurl,
  HOOK_TIMEOUT_SECONDS,
  type HookCommands,
  hookCommands,
  writeLayerFile,
} from '../../launch/layer';
import { argumentsToRepeat, BYPASS, opensConversation, PRINT, withoutBypass } from './arguments';
import { ClaudeDriver } from './driver';
import { HOOK_EVENTS, NEWER_HOOK_EVENTS } from './hooks';
import { conversations } from './listing';
import { pluginFlagIsForbidden } from './managed-settings';
import { statusLineFlags } from './status-line';
import { readTranscript } from './transcript';
import { metering } from './usage';

// The first whose Stop hook lists the subagents that are still at work.
const OLDEST_VERSION = '2.1.145';
// A permission hook is held while its dialog is open, which may be all weekend.
const HELD_TIMEOUT_SECONDS = 7 * 24 * 3600;
// Left in an empty input box would move the conversation out of the pane, to a daemon that every Claude Code shares.
const STAY_IN_PANE = { CLAUDE_CODE_DISABLE_AGENT_VIEW: '1' };
const FORBIDDEN =
  'the managed setting disableSideloadFlags forbids the hooks of nsq, so there are no request texts, answers or resume: ask your administrator';

/** Hooks go in a plugin, because of two `--settings` only the last counts, and the user may pass one. */
function writePlugin(spec: LaunchSpec, commands: HookCommands): string {
  const hookFor = (event: string): object =>
    event === 'PermissionRequest'
      ? { type: 'command', command: commands.held, timeout: HELD_TIMEOUT_SECONDS }
      : { type: 'command', command: commands.prompt, timeout: HOOK_TIMEOUT_SECONDS };
  const fileFor = (events: readonly string[]): string =>
    JSON.stringify({ hooks: Object.fromEntries(events.map((event) => [event, [{ hooks: [hookFor(event)] }]])) });
  const plugin = join(spec.layer, 'plugin');
  writeLayerFile(plugin, '.claude-plugin/plugin.json', JSON.stringify({ name: 'nsq', hooks: './hooks/newer.json' }));
  writeLayerFile(plugin, 'hooks/hooks.json', fileFor(HOOK_EVENTS));
  writeLayerFile(plugin, 'hooks/newer.json', fileFor(NEWER_HOOK_EVENTS));
  return plugin;
}

function toolFlags({ tools, layer }: LaunchSpec): string[] {
  return tools
    ? [`--mcp-config=${writeLayerFile(layer, 'mcp.json', JSON.stringify({ mcpServers: { nsq: tools } }))}`]
    : [];
}

async function diagnose(installation: Installation): Promise<Diagnosis> {
  const { version, problems } = await diagnoseWithCurl(installation, OLDEST_VERSION);
  return { version, problems: (await pluginFlagIsForbidden()) ? [FORBIDDEN, ...problems] : problems };
}

async function prepare(given: LaunchSpec): Promise<Launch> {
  const spec = { ...given, withoutLayer: given.withoutLayer || (await pluginFlagIsForbidden()) };
  const { cwd, conversation, model, prompt } = spec;
  const [file, ...configured] = spec.command;
  const repeated = [...configured, ...(await argumentsToRepeat(spec))];
  const own = spec.dangerousRevoked ? withoutBypass(repeated) : repeated;
  const carriesPrompt = prompt !== null && hasFlag(own, PRINT);
  const commands = spec.withoutLayer ? null : await hookCommands(spec);
  const statusLine = commands ? await statusLineFlags(spec, own, commands.prompt) : [];
  const args = withFlags(own, [
    ...(commands ? ['--plugin-dir', writePlugin(spec, commands)] : []),
    ...statusLine,
    ...toolFlags(spec),
    ...(model === null ? [] : [`--model=${model}`]),
    ...(conversation === null ? [] : [`--resume=${conversation}`]),
    // Even after `--`, a lone word such as "update" would run the subcommand of that name.
    ...(carriesPrompt ? ['--', /\s/.test(prompt) ? prompt : `${prompt} `] : []),
  ]);
  const env = { ...(opensConversation(spec.args) && STAY_IN_PANE), ...spec.env };
  return {
    program: { file, args, cwd, env },
    bypassesPermissions: hasFlag(own, BYPASS),
    carriesPrompt,
    drive(port) {
      port.metered({ type: 'cost-reported', isReported: statusLine.length > 0 });
      return new ClaudeDriver(port, spec, diagnose(spec));
    },
  };
}

export const claude: Adapter = {
  title: 'Claude Code',
  cli: {
    can: {
      statusFrom: ['hooks', 'reports', 'record'],
      answersBy: ['reply', 'keys'],
      confirmsPrompts: true,
      dangerous: 'live',
      countsUsage: true,
    },
    homeVariables: ['CLAUDE_CONFIG_DIR'],
    markers:
      /^(?:AI_AGENT|CLAUDECODE|CLAUDE_(?:PID|EFFORT)|CLAUDE_CODE_(?:ENTRYPOINT|EXECPATH|SESSION_(?:ID|ATTENDED)|SSE_PORT|(?:CHILD|MESSAGING|STARTER)_\w+))$/,
    accountVariables:
      /^(?:ANTHROPIC_(?:\w*(?:KEY|TOKEN|URL|PROJECT_ID)|PROFILE)|CLAUDE_CODE_(?:OAUTH_TOKEN|USE_(?:BEDROCK|VERTEX|FOUNDRY))|AWS_(?:PROFILE|ACCESS_KEY_ID|BEARER_TOKEN_BEDROCK)|GOOGLE_APPLICATION_CREDENTIALS)$/,
    appName: 'claude-code',
    // After a spinner, if there is one.
    titlePattern: /^(?:[\p{So}·] )?(?![\p{So}·] |Claude Code$)(.+)/u,
    opensConversation,
    resumeCommand: (conversation) => ['claude', '--resume', conversation],
    speaker: 'Claude',
    entries: readTranscript,
    conversations,
    planMode: { args: ['--permission-mode=plan'] },
    metering,
    reportsCost: true,
    diagnose,
  },
  restartsOnUp: true,
  closesOnExit: false,
  endsByExit: false,
  prepare,
  takeOver: (port, spec) => new ClaudeDriver(port, spec),
};
