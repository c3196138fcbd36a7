import { crypto } from '../../../system/crypto';
import type { Adapter, Diagnosis, Installation, Launch, LaunchSpec } from '../../adapter';
import { hasFlag, withFlags, withoutFlags } from '../../launch/arguments';
import { diagnoseWithCurl, writeLayerFile } from '../../launch/layer';
import {
  ALLOW_EVERYTHING,
  ANY_ALLOWANCE,
  argumentsToRepeat,
  BYPASS,
  MODEL,
  opensConversation,
  takesNewId,
} from './arguments';
import { CopilotDriver } from './driver';
import { readEvents } from './events';
import { writePlugin } from './hooks';
import { conversations } from './listing';
import { metering } from './usage';

// The oldest whose record and dialogs nsq has been run with.
const OLDEST_VERSION = '1.0.102';
// Longer than the longest wait for a helper.
const TOOL_TIMEOUT_MS = 3_600_000;
const SWITCHED_ON = /^\s*(?:true|1|yes|on|y)\s*$/i;

function diagnose(installation: Installation): Promise<Diagnosis> {
  return diagnoseWithCurl(installation, OLDEST_VERSION);
}

function toolFlags({ tools, layer }: LaunchSpec): string[] {
  if (!tools) return [];
  const mcpServers = { nsq: { type: 'local', ...tools, tools: ['*'], timeout: TOOL_TIMEOUT_MS } };
  return [`--additional-mcp-config=@${writeLayerFile(layer, 'mcp.json', JSON.stringify({ mcpServers }))}`];
}

async function prepare(spec: LaunchSpec): Promise<Launch> {
  const { cwd, conversation, model, dangerous, dangerousRevoked } = spec;
  const [file, ...configured] = spec.command;
  const own = withoutFlags([...configured, ...argumentsToRepeat(spec)], {
    ...((dangerous || dangerousRevoked) && ANY_ALLOWANCE),
    ...(model !== null && MODEL),
  });
  // With its id known from the start, a new conversation can be followed even if no hook ever comes.
  const newId = conversation === null && takesNewId(own) ? crypto().randomUUID() : null;
  const args = withFlags(own, [
    ...(spec.withoutLayer ? [] : ['--plugin-dir', await writePlugin(spec)]),
    ...toolFlags(spec),
    ...(dangerous ? ALLOW_EVERYTHING : []),
    ...(model === null ? [] : [`--model=${model}`]),
    ...(conversation === null ? [] : [`--resume=${conversation}`]),
    ...(newId === null ? [] : [`--session-id=${newId}`]),
  ]);
  const isAllowedByVariable = SWITCHED_ON.test(spec.env.COPILOT_ALLOW_ALL ?? '');
  const env = dangerousRevoked && isAllowedByVariable ? { ...spec.env, COPILOT_ALLOW_ALL: 'false' } : spec.env;
  return {
    program: { file, args, cwd, env },
    bypassesPermissions: hasFlag(args, BYPASS) || (isAllowedByVariable && !dangerousRevoked),
    drive: (port) => new CopilotDriver(port, spec, { diagnosis: diagnose(spec), conversation: conversation ?? newId }),
  };
}

export const copilot: Adapter = {
  title: 'Copilot CLI',
  cli: {
    can: {
      statusFrom: ['hooks', 'record'],
      answersBy: ['keys'],
      confirmsPrompts: true,
      dangerous: 'next launch',
      countsUsage: true,
    },
    homeVariables: ['COPILOT_HOME'],
    markers: /^COPILOT_(?:CLI(?:_BINARY_VERSION|_RESOLVED_DIST_DIR)?|AGENT_SESSION_ID|LOADER_PID)$/,
    accountVariables:
      /^(?:(?:COPILOT_)?(?:GITHUB_TOKEN|GH_HOST)|GH_TOKEN|COPILOT_PROVIDER_(?:BASE_URL|API_KEY(?:_COMMAND)?|BEARER_TOKEN))$/,
    appName: 'copilot',
    // Before what it is doing, if it says.
    titlePattern: /^(.+?) - (?:.+ - )?GitHub Copilot$/,
    opensConversation,
    resumeCommand: (conversation) => ['copilot', `--resume=${conversation}`],
    speaker: 'Copilot',
    entries: readEvents,
    conversations,
    planMode: { args: ['--plan'] },
    metering,
    reportsCost: false,
    diagnose,
  },
  restartsOnUp: true,
  closesOnExit: false,
  endsByExit: false,
  prepare,
  takeOver: (port, spec) => new CopilotDriver(port, spec),
};
