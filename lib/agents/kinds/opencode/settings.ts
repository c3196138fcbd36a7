import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, Refusal } from '../../../errors/refusal';
import type { Environment } from '../../../protocol/program';
import { unlessStalled } from '../../../system/stalling-paths';
import type { LaunchSpec, ToolServer } from '../../adapter';
import { readPart } from '../../files/regular-files';
import { parseJsonWithComments } from '../../files/json-with-comments';
import { writeLayerFile } from '../../launch/layer';
import { anyFields } from '../../transcript/lenient';
import type { PluginOptions } from './plugin';
import pluginSource from './plugin.ts?raw' with { type: 'text' };

const PLUGIN_FOLDER = 'nsq-plugin';

/** OpenCode's settings are JSON with comments. */
function parseSettings(variable: string, text = ''): Record<string, unknown> {
  const json = parseJsonWithComments(text);
  if (json === undefined)
    throw new Refusal('bad-cli-settings', `The settings in ${variable} are not JSON. Correct them, or unset it.`);
  return anyFields.parse(json);
}

/** The plugins of the user, less that of another agent from whose pane this one was started. */
function ownPlugins(list: unknown): unknown[] {
  return Array.isArray(list) ? list.filter((plugin) => !String(plugin).includes(`/${PLUGIN_FOLDER}`)) : [];
}

async function writePlugin(spec: LaunchSpec): Promise<string> {
  const folder = join(spec.layer, PLUGIN_FOLDER);
  const options: PluginOptions = { ...(await spec.listen()), resuming: spec.conversation !== null };
  writeLayerFile(folder, 'plugin.ts', pluginSource);
  writeLayerFile(
    folder,
    'tui.js',
    `import { createPlugin } from './plugin.ts';\nexport default createPlugin(${JSON.stringify(options)});\n`,
  );
  return folder;
}

async function readIfThere(path: string): Promise<string> {
  try {
    const { bytes } = await unlessStalled(path, () => readPart(path));
    return bytes.toString();
  } catch (error) {
    throw new Refusal('bad-cli-settings', `OPENCODE_TUI_CONFIG names a file that cannot be read: ${messageOf(error)}`);
  }
}

/** OpenCode 1 takes one more file of settings. If the user names one, ours is a copy of it with the plugin added. */
export async function pluginVariablesFor1(spec: LaunchSpec): Promise<Environment> {
  const theirs = spec.env.OPENCODE_TUI_CONFIG && resolve(spec.cwd, spec.env.OPENCODE_TUI_CONFIG);
  const settings = parseSettings('OPENCODE_TUI_CONFIG', theirs && (await readIfThere(theirs)));
  const anchored = (plugin: unknown): unknown => {
    if (Array.isArray(plugin)) return plugin.map((item: unknown, index) => (index === 0 ? anchored(item) : item));
    return theirs && typeof plugin === 'string' && plugin.startsWith('.') ? resolve(dirname(theirs), plugin) : plugin;
  };
  const ours = pathToFileURL(join(await writePlugin(spec), 'tui.js')).href;
  const plugin = [...ownPlugins(settings.plugin).map(anchored), ours];
  return { OPENCODE_TUI_CONFIG: writeLayerFile(spec.layer, 'tui.json', JSON.stringify({ ...settings, plugin })) };
}

export async function pluginVariablesFor2(spec: LaunchSpec): Promise<Environment> {
  const settings = parseSettings('OPENCODE_CLI_CONFIG_CONTENT', spec.env.OPENCODE_CLI_CONFIG_CONTENT);
  const plugins = [...ownPlugins(settings.plugins), await writePlugin(spec)];
  return { OPENCODE_CLI_CONFIG_CONTENT: JSON.stringify({ ...settings, plugins }) };
}

/** Settings for this launch alone. */
export function settingsVariables(env: Environment, added: object): Environment {
  const settings = parseSettings('OPENCODE_CONFIG_CONTENT', env.OPENCODE_CONFIG_CONTENT);
  return { OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...settings, ...added }) };
}

export function toolSettings(env: Environment, { command, args, env: environment }: ToolServer): object {
  const own = anyFields.parse(parseSettings('OPENCODE_CONFIG_CONTENT', env.OPENCODE_CONFIG_CONTENT).mcp);
  return { mcp: { ...own, nsq: { type: 'local', command: [command, ...args], environment } } };
}
