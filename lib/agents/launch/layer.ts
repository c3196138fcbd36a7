import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findExecutable } from '../../system/executables';
import { shellWord } from '../../text/shell';
import type { Diagnosis, Installation, LaunchSpec } from '../adapter';
import hookScript from './hook.sh?raw' with { type: 'text' };
import { diagnoseVersion } from './version';

/** What a hung listener may cost an agent for one hook. */
export const HOOK_TIMEOUT_SECONDS = 3;
// Inside the CLI's own limit, which would print an error in the pane.
const CURL_TIMEOUT_SECONDS = 2.5;

export interface HookCommands {
  prompt: string;
  held: string;
}

/** Returns the file's path. */
export function writeLayerFile(layer: string, name: string, text: string, mode = 0o600): string {
  const path = join(layer, name);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, text, { mode });
  return path;
}

/**
 * Shell commands that post their input to the listener and print its reply. They are silent when it is gone, read the
 * secret from a file, and heed neither a proxy nor the user's curlrc. Only `held` waits for as long as it takes.
 */
export async function hookCommands(spec: Pick<LaunchSpec, 'layer' | 'listen'>): Promise<HookCommands> {
  const { url, secret } = await spec.listen();
  const options = [
    `url = "${url}"`,
    `header = "Authorization: Bearer ${secret}"`,
    // Without this, curl waits for a go-ahead before it sends a large body.
    'header = "Expect:"',
    'noproxy = "*"',
    'data-binary = "@-"',
    'silent',
    'fail',
  ];
  const config = writeLayerFile(spec.layer, 'curl.conf', `${options.join('\n')}\n`);
  const post = `/bin/sh ${shellWord(writeLayerFile(spec.layer, 'hook.sh', hookScript))} ${shellWord(config)}`;
  const quietly = '2>/dev/null || true';
  return { prompt: `${post} -m ${CURL_TIMEOUT_SECONDS} ${quietly}`, held: `${post} ${quietly}` };
}

export async function diagnoseWithCurl(installation: Installation, oldest: string): Promise<Diagnosis> {
  const { version, problems } = await diagnoseVersion(installation, oldest);
  const curl = await findExecutable('curl', installation.env.PATH, installation.cwd);
  return {
    version,
    problems: curl ? problems : [...problems, 'its hooks need curl, which is not on PATH: install curl'],
  };
}
