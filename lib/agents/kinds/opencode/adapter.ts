import type { Adapter, Diagnosis, Installation, Launch, LaunchSpec } from '../../adapter';
import { type Flags, hasFlag, userArguments, withoutFlags } from '../../launch/arguments';
import { diagnoseVersion, isOlder, versionOf } from '../../launch/version';
import { OpenCodeDriver } from './driver';
import { exportHistory } from './export';
import { modelVariables, pluginVariablesFor1, pluginVariablesFor2 } from './settings';

// The first whose terminal interface takes plugins.
const OLDEST_VERSION = '1.3.4';
const BYPASS: Flags = { '--auto': 'switch', '--yolo': 'switch', '--dangerously-skip-permissions': 'switch' };
const CHOICE_OF_SERVER: Flags = { '--standalone': 'switch', '--server': 'value' };
const CHOICE_OF_CONVERSATION: Flags = {
  '-c': 'switch',
  '--continue': 'switch',
  '--fork': 'switch',
  '-s': 'value',
  '--session': 'value',
  '--prompt': 'value',
};

async function isOpenCode2(installation: Installation): Promise<boolean> {
  const version = await versionOf(installation);
  return version !== null && !isOlder(version, '2.0.0');
}

function diagnose(installation: Installation): Promise<Diagnosis> {
  return diagnoseVersion(installation, OLDEST_VERSION);
}

async function prepare(spec: LaunchSpec): Promise<Launch> {
  const { command, cwd, conversation, model, withoutLayer } = spec;
  const second = await isOpenCode2(spec);
  const given = userArguments(spec, (args) => withoutFlags(args, CHOICE_OF_CONVERSATION));
  const own = withoutFlags(given, spec.dangerous || spec.dangerousRevoked ? BYPASS : {});
  // OpenCode 2's shared server would run every pane's tools in the environment of the first, and end with that pane.
  const standalone = second && !withoutLayer && !hasFlag(own, CHOICE_OF_SERVER);
  const args = [
    ...own,
    ...(standalone ? ['--standalone'] : []),
    ...(spec.dangerous ? ['--auto'] : []),
    ...(model === null || second ? [] : [`--model=${model}`]),
    ...(conversation === null ? [] : [`--session=${conversation}`]),
  ];
  const env = {
    ...spec.env,
    ...(model !== null && second && modelVariables(spec.env, model)),
    ...(!withoutLayer && (await (second ? pluginVariablesFor2 : pluginVariablesFor1)(spec))),
  };
  const bypassesPermissions = hasFlag(args, BYPASS);
  return {
    program: { file: command[0], args, cwd, env },
    bypassesPermissions,
    drive: (port) => new OpenCodeDriver(port, spec, bypassesPermissions).diagnosedBy(diagnose(spec)),
  };
}

export const opencode: Adapter = {
  title: 'OpenCode',
  cli: {
    homeVariables: [
      'OPENCODE_CONFIG',
      'OPENCODE_CONFIG_DIR',
      'OPENCODE_DB',
      'XDG_CONFIG_HOME',
      'XDG_DATA_HOME',
      'XDG_STATE_HOME',
    ],
    markers: /^OPENCODE(?:_PID|_RUN_ID|_PROCESS_ROLE|_SESSION_ID|_TERMINAL)?$/,
    liveDangerous: false,
    resumeCommand: (conversation) => ['opencode', '--session', conversation],
    async history(installation, conversation) {
      const words = (await isOpenCode2(installation)) ? ['session', 'export', '--standalone'] : ['export'];
      return exportHistory(installation, [...words, conversation]);
    },
    diagnose,
  },
  restartsOnUp: true,
  closesOnExit: false,
  endsByExit: false,
  prepare,
};
