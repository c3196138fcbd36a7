import { dirname } from 'node:path';
import { isFolder } from '../../../system/stalling-paths';
import type { Adapter, Diagnosis, Installation, Launch, LaunchSpec } from '../../adapter';
import { hasFlag, withFlags, withoutFlags } from '../../launch/arguments';
import { diagnoseWithCurl } from '../../launch/layer';
import {
  argumentsToRepeat,
  BYPASS,
  MODEL,
  NO_HOOKS,
  opensConversation,
  SIDE_CHANNEL,
  withoutBypass,
} from './arguments';
import { writeDefaults } from './defaults-file';
import { QwenDriver } from './driver';
import { conversations } from './listing';
import { chatsOf, readSettings } from './settings';
import { sideChannelFlags } from './side-channel';
import { readTranscript } from './transcript';
import { metering } from './usage';

// The oldest that has been run with nsq's hooks.
const OLDEST_VERSION = '0.24.4';
const HOOKS_ARE_OFF = 'hooks are off: its status is from its title, and dangerous mode needs its own --yolo';

async function hooksAreOff(installation: Installation, args: string[]): Promise<boolean> {
  return hasFlag(args, NO_HOOKS) || (await readSettings(installation)).hooksAreOff;
}

async function diagnose(installation: Installation, args: string[] = []): Promise<Diagnosis> {
  const { version, problems } = await diagnoseWithCurl(installation, OLDEST_VERSION);
  return { version, problems: (await hooksAreOff(installation, args)) ? [...problems, HOOKS_ARE_OFF] : problems };
}

/** Qwen Code finds a conversation only from the folder that it was begun in, which may be a worktree of its own. */
async function folderToStartIn({ cwd, folder, conversation, transcript }: LaunchSpec): Promise<string> {
  if (conversation === null || folder === null || transcript === null) return cwd;
  return dirname(transcript).endsWith(`/${chatsOf(folder)}`) && (await isFolder(folder)) ? folder : cwd;
}

async function prepare(spec: LaunchSpec): Promise<Launch> {
  const { conversation, model } = spec;
  const [file, ...configured] = spec.command;
  const repeated = argumentsToRepeat(spec);
  const given = withoutFlags([...configured, ...repeated], model === null ? {} : MODEL);
  const own = spec.dangerousRevoked ? withoutBypass(given) : given;
  const isInteractive = opensConversation(repeated);
  const args = withFlags(own, [
    ...(isInteractive && !spec.withoutLayer && !hasFlag(own, SIDE_CHANNEL) ? sideChannelFlags(spec.layer) : []),
    ...(model === null ? [] : [`--model=${model}`]),
    ...(conversation === null ? [] : [`--resume=${conversation}`]),
  ]);
  const env = { ...spec.env, QWEN_CODE_SYSTEM_DEFAULTS_PATH: await writeDefaults(spec) };
  const hasHooks = !spec.withoutLayer && !(await hooksAreOff(spec, own));
  return {
    program: { file, args, cwd: await folderToStartIn(spec), env },
    bypassesPermissions: hasFlag(own, BYPASS),
    drive: (port) => new QwenDriver(port, spec, { hasHooks, diagnosis: diagnose(spec, own) }),
  };
}

export const qwen: Adapter = {
  title: 'Qwen Code',
  cli: {
    can: {
      statusFrom: ['hooks', 'title', 'record'],
      answersBy: ['id', 'keys'],
      confirmsPrompts: true,
      dangerous: 'live',
      countsUsage: true,
    },
    homeVariables: ['QWEN_HOME', 'QWEN_RUNTIME_DIR'],
    markers:
      /^QWEN_(?:PROJECT_DIR|CODE(?:_(?:AGENT_ID|CLI|LAUNCHER_PID|MANAGED_NPM_\w+|MODEL(?:_IDENTITY)?|NO_RELAUNCH|PROJECT_DIR|PROMPT_ID|SESSION_ID|STARTUP_VERSION))?)$/,
    accountVariables: /^(?:\w+_API_KEY|(?:OPENAI|ANTHROPIC|QWEN)_BASE_URL|GOOGLE_APPLICATION_CREDENTIALS)$/,
    appName: 'qwen-code',
    // After the mark of its status, if there is one. With no name, the title is that of its folder.
    titlePattern: /^(?:[◐✳]\ufe0e? )?(?![◐✳]|Qwen - )(.*\S)/u,
    opensConversation,
    resumeCommand: (conversation) => ['qwen', '--resume', conversation],
    speaker: 'Qwen',
    entries: readTranscript,
    conversations,
    planMode: { args: ['--approval-mode=plan'] },
    metering,
    reportsCost: false,
    diagnose,
  },
  restartsOnUp: true,
  closesOnExit: false,
  endsByExit: false,
  prepare,
  takeOver: (port, spec) => new QwenDriver(port, spec),
};
