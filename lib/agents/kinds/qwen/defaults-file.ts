// Qwen Code takes hooks for one launch only in its file of system defaults, which a variable can name. nsq's file stands in
// for the machine's own, so it holds all of that too.
import { join, resolve } from 'node:path';
import { Refusal } from '../../../errors/refusal';
import { shellWord } from '../../../text/shell';
import type { LaunchSpec } from '../../adapter';
import { FileLane } from '../../files/file-lane';
import { parseJsonWithComments } from '../../files/json-with-comments';
import { settingsText } from '../../files/settings-text';
import { hookCommands, writeLayerFile } from '../../launch/layer';
import { anyFields } from '../../transcript/lenient';
import { HOOK_EVENTS } from './hooks';
import ownProcess from './own-process.sh?raw' with { type: 'text' };
import { usualDefaultsPath } from './settings';

const FILE_NAME = 'nsq-defaults.json';
const SETTINGS_VERSION = 4;
// Its clock also runs while Qwen Code is busy drawing. The command gives up on a hung listener much sooner by itself.
const HOOK_TIMEOUT_SECONDS = 15;
// Longer than the longest wait for a helper.
const TOOL_TIMEOUT_MS = 3_600_000;

type Fields = Record<string, unknown>;

/** One that is inherited from another agent's pane may have gone with that launch. */
async function machineDefaults({ cwd, env }: LaunchSpec): Promise<Fields> {
  const files = new FileLane();
  const path = resolve(cwd, env.QWEN_CODE_SYSTEM_DEFAULTS_PATH || usualDefaultsPath(env));
  const isInherited = path.endsWith(`/${FILE_NAME}`);
  const text =
    (await settingsText(files, path)) || (isInherited ? await settingsText(files, usualDefaultsPath(env)) : '');
  const json = parseJsonWithComments(text);
  if (json === undefined) throw new Refusal('bad-cli-settings', `The settings in ${path} are not JSON. Correct them.`);
  const defaults = anyFields.parse(json);
  return isInherited
    ? { ...defaults, mcpServers: { ...anyFields.parse(defaults.mcpServers), nsq: undefined } }
    : defaults;
}

async function withHooks(spec: LaunchSpec, hooks: Fields): Promise<Fields> {
  const { layer } = spec;
  const { prompt: post } = await hookCommands(spec);
  const guard = [writeLayerFile(layer, 'own-process.sh', ownProcess), join(layer, 'owner')].map(shellWord).join(' ');
  const groupsFor = (event: string): unknown[] => {
    // This one runs under a process of its own. The driver tells whose it is by its conversation.
    const command = event === 'StopFailure' ? post : `. ${guard}; ${post}`;
    const groups: unknown[] = Array.isArray(hooks[event]) ? hooks[event] : [];
    const own = groups.filter((group) => !JSON.stringify(group).includes('"name":"nsq"'));
    return [...own, { hooks: [{ type: 'command', name: 'nsq', command, timeout: HOOK_TIMEOUT_SECONDS }] }];
  };
  return { ...hooks, ...Object.fromEntries(HOOK_EVENTS.map((event) => [event, groupsFor(event)])) };
}

/** Returns its path. */
export async function writeDefaults(spec: LaunchSpec): Promise<string> {
  const defaults = await machineDefaults(spec);
  const { tools } = spec;
  const settings = {
    ...(Object.keys(defaults).length === 0 && { $version: SETTINGS_VERSION }),
    ...defaults,
    ...(!spec.withoutLayer && { hooks: await withHooks(spec, anyFields.parse(defaults.hooks)) }),
    ...(tools && {
      mcpServers: { ...anyFields.parse(defaults.mcpServers), nsq: { ...tools, timeout: TOOL_TIMEOUT_MS } },
    }),
  };
  return writeLayerFile(spec.layer, FILE_NAME, JSON.stringify(settings));
}
