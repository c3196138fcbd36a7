import type { Environment } from '../protocol/program';
import { findExecutable } from '../system/executables';
import { runJob } from '../system/jobs';

// A notifier that hangs must not hold up the next.
const TIMEOUT_MS = 10_000;

/** Resolves when the program has ended, and rejects if it failed. */
export async function runNotifier([file = '', ...args]: string[], env: Environment, input = ''): Promise<void> {
  const job = { file, args, cwd: env.HOME ?? '/', env, input, timeoutMs: TIMEOUT_MS, onOutput: () => undefined };
  const { code } = await runJob(job);
  if (code !== 0) throw new Error(`The notifier ${file} ended with ${code}.`);
}

/** The command for a desktop notification, with the texts as arguments of their own. Null where there is none. */
export async function desktopCommand(title: string, body: string, env: Environment): Promise<string[] | null> {
  if (process.platform === 'darwin') {
    const script = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run'];
    return ['/usr/bin/osascript', ...script.flatMap((line) => ['-e', line]), '--', title, body];
  }
  const notifySend = await findExecutable('notify-send', env.PATH, '/');
  // It reads backslash escapes in the body, and the desktop then reads that as markup.
  const text = body.replaceAll('\\', '\\\\').replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return notifySend ? [notifySend, '--app-name=nsq', '--', title, text] : null;
}
