// Gemini CLI takes hooks and MCP servers for one launch only from a file that belongs to root, so nsq adds neither.
import { Refusal } from '../../../errors/refusal';
import { crypto } from '../../../system/crypto';
import { isFolder } from '../../../system/stalling-paths';
import type { Adapter, Diagnosis, Installation, Launch, LaunchSpec } from '../../adapter';
import { FileLane } from '../../files/file-lane';
import { hasFlag, valuesOf, withFlags, withoutFlags } from '../../launch/arguments';
import { isOlder, versionOf } from '../../launch/version';
import {
  argumentsToRepeat,
  BYPASS,
  MODE,
  MODEL,
  opensConversation,
  PLAN_FLAG,
  PLAN_MODE,
  PRINT,
  RESUME,
  SESSION_ID,
  WORKTREE,
} from './arguments';
import { conversations, readChat } from './chats';
import { GeminiDriver } from './driver';
import { readSettings } from './settings';
import { metering } from './usage';

// The oldest whose record has been followed.
const OLDEST_VERSION = '0.72.0';
const NO_TOOLS =
  'Gemini CLI takes no MCP server for one launch, so it can lead only with one in your own settings. Add it with: gemini mcp add --scope user nsq nsq mcp';

async function diagnose(installation: Installation): Promise<Diagnosis> {
  const version = await versionOf(installation);
  const problem = `version ${version} is too old for nsq to follow: update to ${OLDEST_VERSION} or later`;
  return { version, problems: version !== null && isOlder(version, OLDEST_VERSION) ? [problem] : [] };
}

async function checkHasTools(spec: LaunchSpec): Promise<void> {
  const settings = await readSettings(spec, new FileLane());
  if (!settings.some(({ mcpServers }) => 'nsq' in mcpServers)) throw new Refusal('no-tool-server', NO_TOOLS);
}

/** It has one mode at a time, and a plan that was asked for comes before dangerous mode. */
function withPermissions(args: string[], { dangerous, dangerousRevoked, argumentsUsed }: LaunchSpec): string[] {
  if (dangerousRevoked) return withoutFlags(args, BYPASS);
  if (!dangerous || (hasFlag(args, PLAN_MODE) && !argumentsUsed)) return args;
  return withFlags(withoutFlags(args, MODE), ['--approval-mode=yolo']);
}

/** With an id of nsq's choosing, its record cannot be taken for that of another agent in the same folder. */
function conversationFlags({ conversation, withoutLayer }: LaunchSpec, own: string[]): string[] {
  if (conversation !== null) return [`--resume=${conversation}`];
  if (withoutLayer || !opensConversation(own) || hasFlag(own, { ...RESUME, ...SESSION_ID })) return [];
  return [`--session-id=${crypto().randomUUID()}`];
}

async function prepare(spec: LaunchSpec): Promise<Launch> {
  const { conversation, folder, model, prompt, tools } = spec;
  if (tools) await checkHasTools(spec);
  const [file, ...configured] = spec.command;
  const repeated = [...configured, ...argumentsToRepeat(spec)];
  const carriesPrompt = prompt !== null && valuesOf(repeated, PRINT).includes('');
  const replaced = { ...(model !== null && MODEL), ...(carriesPrompt && PRINT) };
  const own = withPermissions(withoutFlags(repeated, replaced), spec);
  const chosen = conversationFlags(spec, repeated);
  const args = withFlags(own, [
    ...(model === null ? [] : [`--model=${model}`]),
    ...chosen,
    ...(carriesPrompt ? [`--prompt=${prompt}`] : []),
  ]);
  // It finds a conversation only from the folder that this was held in.
  const cwd = conversation !== null && folder !== null && (await isFolder(folder)) ? folder : spec.cwd;
  const start = {
    cwd,
    id: conversation ?? valuesOf(args, SESSION_ID)[0] ?? null,
    resumes: hasFlag(args, RESUME),
    makesWorktree: hasFlag(args, WORKTREE),
  };
  return {
    program: { file, args, cwd, env: { ...spec.env, ...tools?.env } },
    bypassesPermissions: hasFlag(own, BYPASS),
    carriesPrompt,
    drive: (port) => new GeminiDriver(port, spec, start, diagnose(spec)),
  };
}

export const gemini: Adapter = {
  title: 'Gemini CLI',
  cli: {
    can: {
      statusFrom: ['record', 'title'],
      answersBy: ['keys'],
      confirmsPrompts: true,
      dangerous: 'next launch',
      countsUsage: true,
    },
    homeVariables: ['GEMINI_CLI_HOME', 'GEMINI_CLI_TRUSTED_FOLDERS_PATH'],
    markers: /^GEMINI_(?:CLI(?:_(?:IN_SHELL|NESTED_SESSION|NO_RELAUNCH|WORKTREE_HANDLED|AUTH_OVERRIDE))?|SESSION_ID)$/,
    accountVariables:
      /^(?:GEMINI_API_KEY|GOOGLE_(?:API_KEY|APPLICATION_CREDENTIALS|CLOUD_(?:PROJECT(?:_ID)?|ACCESS_TOKEN)|GENAI_USE_\w+|\w+_BASE_URL))$/,
    appName: 'gemini',
    opensConversation,
    resumeCommand: (conversation) => ['gemini', '--resume', conversation],
    speaker: 'Gemini',
    entries: readChat,
    conversations,
    planMode: { args: [PLAN_FLAG] },
    metering,
    reportsCost: false,
    diagnose,
  },
  restartsOnUp: true,
  closesOnExit: false,
  endsByExit: false,
  prepare,
  takeOver: (port, spec) => new GeminiDriver(port, spec, null),
};
