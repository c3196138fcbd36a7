import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Environment } from '../../../protocol/program';
import { unlessStalled } from '../../../system/stalling-paths';
import type { Installation } from '../../adapter';
import { readPart } from '../../files/regular-files';
import { anyText, lenient } from '../../transcript/lenient';

const Settings = z.object({
  approval_policy: anyText,
  sandbox_mode: anyText,
  projects: lenient(z.record(z.string(), z.object({ trust_level: anyText }))),
});

export function homeOf(env: Environment): string {
  return env.CODEX_HOME ?? join(env.HOME ?? homedir(), '.codex');
}

/** The approval policy and the sandbox that the user has when nothing is bypassed. */
export async function settingsWithoutBypass({
  env,
  cwd,
}: Installation): Promise<{ approval: string; sandbox: string }> {
  const { parse } = await import('smol-toml');
  const path = join(homeOf(env), 'config.toml');
  // Codex itself reports a file that it cannot read.
  const toml = await unlessStalled(path, () => readPart(path))
    .then(({ bytes }) => parse(bytes.toString()))
    .catch(() => ({}));
  const { approval_policy: approval, sandbox_mode: sandbox, projects = {} } = Settings.parse(toml);
  const trusted = Object.entries(projects).some(
    ([folder, { trust_level }]) => trust_level === 'trusted' && `${cwd}/`.startsWith(`${folder}/`),
  );
  return {
    approval: approval === 'untrusted' ? approval : 'on-request',
    sandbox: sandbox === 'read-only' || (sandbox === undefined && !trusted) ? 'read-only' : 'workspace-write',
  };
}
