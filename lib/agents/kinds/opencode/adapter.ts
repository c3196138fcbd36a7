import type { Adapter, Diagnosis, Installation, Launch, LaunchSpec } from '../../adapter';
import { type Flags, hasFlag, withFlags, withoutFlags } from '../../launch/arguments';
import { diagnoseVersion } from '../../launch/version';
import { argumentsToRepeat, opensConversation } from './arguments';
import { OpenCodeDriver } from './driver';
import { exportEntries, isOpenCode2 } from './export';
import { conversations } from './listing';
import { pluginVariablesFor1, pluginVariablesFor2, settingsVariables, toolSettings } from './settings';

// The oldest that has been run with the plugin.
const OLDEST_VERSION = '1.15.0';
const BYPASS: Flags = { '--auto': 'switch', '--yolo': 'switch', '--dangerously-skip-permissions': 'switch' };
const CHOICE_OF_SERVER: Flags = { '--standalone': 'switch', '--server': 'value' };
const PLAN_AGENT = '--agent=plan';

function diagnose(installation: Installation): Promise<Diagnosis> {
  return diagnoseVersion(installation, OLDEST_VERSION);
}

async function prepare(spec: LaunchSpec): Promise<Launch> {
  const { cwd, conversation, withoutLayer } = spec;
  const [file, ...configured] = spec.command;
  const model = spec.argumentsUsed && conversation !== null ? null : spec.model;
  const second = await isOpenCode2(spec);
  const repeated = argumentsToRepeat(spec);
  // OpenCode 2 has no flag for the model or the agent, and takes them as settings.
  const settings = {
    ...(second && model !== null && { model }),
    ...(second && repeated.includes(PLAN_AGENT) && { default_agent: 'plan' }),
    ...(spec.tools && toolSettings(spec.env, spec.tools)),
  };
  const given = [...configured, ...repeated.filter((word) => !second || word !== PLAN_AGENT)];
  const own = withoutFlags(given, spec.dangerous || spec.dangerousRevoked ? BYPASS : {});
  // OpenCode 2's shared server would run every pane's tools in the environment of the first, and end with that pane.
  const standalone = second && !withoutLayer && !hasFlag(own, CHOICE_OF_SERVER);
  const args = withFlags(own, [
    ...(standalone ? ['--standalone'] : []),
    ...(spec.dangerous ? ['--auto'] : []),
    ...(model === null || second ? [] : [`--model=${model}`]),
    ...(conversation === null ? [] : [`--session=${conversation}`]),
  ]);
  const env = {
    ...spec.env,
    ...(Object.keys(settings).length > 0 && settingsVariables(spec.env, settings)),
    ...(!withoutLayer && (await (second ? pluginVariablesFor2 : pluginVariablesFor1)(spec))),
  };
  const bypassesPermissions = hasFlag(args, BYPASS);
  return {
    program: { file, args, cwd, env },
    bypassesPermissions,
    drive: (port) => new OpenCodeDriver(port, spec, bypassesPermissions, diagnose(spec)),
  };
}

export const opencode: Adapter = {
  title: 'OpenCode',
  cli: {
    can: {
      statusFrom: ['plugin', 'reports'],
      answersBy: ['id'],
      confirmsPrompts: true,
      dangerous: 'next launch',
      countsUsage: true,
    },
    homeVariables: [
      'OPENCODE_CONFIG',
      'OPENCODE_CONFIG_DIR',
      'OPENCODE_DB',
      'XDG_CONFIG_HOME',
      'XDG_DATA_HOME',
      'XDG_STATE_HOME',
    ],
    markers: /^OPENCODE(?:_PID|_RUN_ID|_PROCESS_ROLE|_SESSION_ID|_TERMINAL)?$/,
    accountVariables:
      /^(?:\w+_API_KEY|(?:ANTHROPIC|OPENAI)_BASE_URL|AWS_(?:PROFILE|ACCESS_KEY_ID|BEARER_TOKEN_BEDROCK)|GOOGLE_APPLICATION_CREDENTIALS|GITHUB_TOKEN)$/,
    appName: 'opencode',
    titlePattern: /^OC \| (?!New session - )(.+)/,
    opensConversation,
    resumeCommand: (conversation) => ['opencode', '--session', conversation],
    speaker: 'OpenCode',
    entries: exportEntries,
    conversations,
    planMode: { args: [PLAN_AGENT] },
    metering: null,
    reportsCost: true,
    diagnose,
  },
  restartsOnUp: true,
  closesOnExit: false,
  endsByExit: false,
  prepare,
  takeOver: (port, spec, { bypassesPermissions }) => new OpenCodeDriver(port, spec, bypassesPermissions),
};
