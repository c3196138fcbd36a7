import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod/mini';
import type { Environment } from '../../../protocol/program';
import { unlessStalled } from '../../../system/stalling-paths';
import type { Installation } from '../../adapter';
import { readPart } from '../../files/regular-files';
import { valuesOf } from '../../launch/arguments';
import { anyText, lenient } from '../../transcript/lenient';
import { CONFIG, FOLDER } from './arguments';

const SYSTEM_SETTINGS = '/etc/codex/config.toml';

const Settings = z.object({
  approval_policy: anyText,
  sandbox_mode: anyText,
  /** A profile of permissions, which takes the place of `sandbox_mode` and can say more than a flag. */
  default_permissions: anyText,
  projects: lenient(z.record(z.string(), z.object({ trust_level: anyText }))),
});
type Settings = z.infer<typeof Settings>;

export function homeOf(env: Environment): string {
  return env.CODEX_HOME ?? join(env.HOME ?? homedir(), '.codex');
}

/** Each `-c KEY=VALUE` as a table. Codex takes a value that is no TOML as a string. */
export async function settingsInFlags(args: readonly string[]): Promise<Record<string, unknown>[]> {
  const settings = valuesOf(args, CONFIG);
  if (settings.length === 0) return [];
  const { parse } = await import('smol-toml');
  return settings.map((setting) => {
    try {
      return parse(setting);
    } catch {
      const [key = '', ...value] = setting.split('=');
      return { [key.trim()]: value.join('=').trim() };
    }
  });
}

/** One that cannot be read counts as the strictest. Codex itself reports what is wrong with it. */
async function settingsInFile(path: string): Promise<Settings> {
  const { parse } = await import('smol-toml');
  return unlessStalled(path, () => readPart(path))
    .then(({ bytes }) => Settings.parse(parse(new TextDecoder().decode(bytes))))
    .catch(() => Settings.parse({ sandbox_mode: 'read-only' }));
}

function withParents(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...withParents(dirname(folder))];
}

function isReadOnly({ sandbox_mode, default_permissions }: Settings): boolean | undefined {
  if (default_permissions !== undefined) return true;
  return sandbox_mode === undefined ? undefined : sandbox_mode === 'read-only';
}

/** The approval policy and the sandbox that the user has when nothing is bypassed. */
export async function settingsWithoutBypass(
  { env, cwd }: Installation,
  args: readonly string[],
): Promise<{ approval: string; sandbox: string }> {
  const home = homeOf(env);
  const folders = withParents(resolve(cwd, valuesOf(args, FOLDER).at(-1) ?? '.'));
  const profiles = valuesOf(args, { '-p': 'value', '--profile': 'value' }).map((name) => `${name}.config.toml`);
  const files = [...[...profiles, 'config.toml'].map((name) => join(home, name)), SYSTEM_SETTINGS];
  // The first that has a setting decides it.
  const layers = [
    ...(await settingsInFlags(args)).reverse().map((table) => Settings.parse(table)),
    ...(await Promise.all(files.map(settingsInFile))),
  ];
  // Codex heeds a project's own file only if it trusts the project, so here that file can only narrow.
  const projectHomes = folders.map((folder) => join(folder, '.codex')).filter((folder) => folder !== home);
  const ofProject = await Promise.all(projectHomes.map((folder) => settingsInFile(join(folder, 'config.toml'))));

  const trustLevels = folders.flatMap((folder) => layers.flatMap(({ projects }) => projects?.[folder] ?? []));
  const trusted = trustLevels[0]?.trust_level === 'trusted';
  const readOnly = layers.map(isReadOnly).find((setting) => setting !== undefined) ?? !trusted;
  const policies = [layers.find(({ approval_policy }) => approval_policy !== undefined), ...ofProject];
  return {
    approval: policies.some((layer) => layer?.approval_policy === 'untrusted') ? 'untrusted' : 'on-request',
    sandbox: readOnly || ofProject.some(isReadOnly) ? 'read-only' : 'workspace-write',
  };
}
