import { isFolder } from '../../../system/stalling-paths';
import type { Adapter, Diagnosis, Installation, Launch, LaunchSpec } from '../../adapter';
import { hasFlag, withFlags, withoutFlags } from '../../launch/arguments';
import { diagnoseWithCurl, hookCommands } from '../../launch/layer';
import { argumentsToRepeat, FOLDER, MODEL, opensConversation, runsPromptAndExits } from './arguments';
import { CodexDriver } from './driver';
import { hookFlags, inlineToml } from './hook-flags';
import { conversations } from './listing';
import { readRollout } from './rollout';
import { BYPASS, withPermissions } from './sandbox';
import { settingsInFlags } from './settings';
import { metering } from './usage';

// Codex exits on a hook that it does not know. This is the oldest version that has been run with all of ours.
const OLDEST_VERSION = '0.172.0';
// Longer than the longest wait for a helper.
const TOOL_TIMEOUT_SECONDS = 3600;

function diagnose(installation: Installation): Promise<Diagnosis> {
  return diagnoseWithCurl(installation, OLDEST_VERSION);
}

/** Without a folder, Codex asks which one to use if the conversation began in another. */
async function resumeWords({ cwd, folder }: LaunchSpec, own: string[]): Promise<string[]> {
  if (hasFlag(own, FOLDER)) return ['resume'];
  return ['resume', `--cd=${folder !== null && (await isFolder(folder)) ? folder : cwd}`];
}

async function layerFlags(spec: LaunchSpec, own: string[]): Promise<string[]> {
  const flags = hookFlags((await hookCommands(spec)).prompt, await settingsInFlags(own));
  // With `-c`, Codex does without its shared server in any case, and warns of that.
  return own.includes('--no-daemon') ? flags : [...flags, '--no-daemon'];
}

async function prepare(spec: LaunchSpec): Promise<Launch> {
  const { cwd, env, conversation, prompt, tools } = spec;
  const [file, ...configured] = spec.command;
  const model = spec.argumentsUsed && conversation !== null ? null : spec.model;
  const repeated = argumentsToRepeat(spec);
  const own = await withPermissions(withoutFlags([...configured, ...repeated.args], model === null ? {} : MODEL), spec);
  const carriesPrompt = prompt !== null && runsPromptAndExits(spec.args);
  const operands = [conversation, ...repeated.prompts, carriesPrompt ? prompt : null].filter((word) => word !== null);
  const args = withFlags(own, [
    ...(spec.withoutLayer ? [] : await layerFlags(spec, own)),
    ...(tools ? ['-c', `mcp_servers.nsq=${inlineToml({ ...tools, tool_timeout_sec: TOOL_TIMEOUT_SECONDS })}`] : []),
    ...(model === null ? [] : [`--model=${model}`]),
    ...(conversation === null ? [] : await resumeWords(spec, own)),
    ...(operands.length > 0 ? ['--', ...operands] : []),
  ]);
  return {
    program: { file, args, cwd, env },
    bypassesPermissions: hasFlag(own, BYPASS),
    carriesPrompt,
    drive: (port) => new CodexDriver(port, spec, diagnose(spec)),
  };
}

export const codex: Adapter = {
  title: 'Codex',
  cli: {
    can: {
      statusFrom: ['hooks', 'reports', 'record'],
      answersBy: ['keys'],
      confirmsPrompts: true,
      dangerous: 'next launch',
      countsUsage: true,
    },
    homeVariables: ['CODEX_HOME', 'CODEX_SQLITE_HOME'],
    markers: /^CODEX_(?:THREAD_ID|SESSION_ID|TOOL_CALL_ID|CI|VERSION|SANDBOX\w*|MANAGED_\w+)$/,
    accountVariables:
      /^(?:(?:AZURE_)?OPENAI_\w+|CODEX_(?:API_KEY|ACCESS_TOKEN)|\w+_API_KEY|AWS_(?:PROFILE|ACCESS_KEY_ID))$/,
    appName: 'codex',
    // Between a spinner or a call for attention, and the project's name.
    titlePattern: /^(?:\p{So} |\[ . \] Action Required \| )?(?![\p{So}[])([^|]*[^|\p{So}]) \| [^|]+$/u,
    opensConversation,
    resumeCommand: (conversation) => ['codex', 'resume', conversation],
    speaker: 'Codex',
    entries: readRollout,
    conversations,
    planMode: { command: '/plan' },
    metering,
    reportsCost: false,
    diagnose,
  },
  restartsOnUp: true,
  closesOnExit: false,
  endsByExit: false,
  prepare,
  takeOver: (port, spec) => new CodexDriver(port, spec),
};
