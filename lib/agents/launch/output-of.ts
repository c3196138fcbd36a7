import { runJob } from '../../system/jobs';
import type { Installation } from '../adapter';

// A cold CLI on a loaded machine.
const TIMEOUT_MS = 30_000;

/** Runs a CLI outside any pane. Rejects if it fails. */
export async function outputOf({ command: [file, ...words], cwd, env }: Installation, args: string[]): Promise<string> {
  const { code, stdout, stderr } = await runJob({ file, args: [...words, ...args], cwd, env, timeoutMs: TIMEOUT_MS });
  if (code !== 0) throw new Error(stderr.toString().trim() || `${file} ended with ${code}`);
  return stdout.toString();
}
