import type { Environment } from '../protocol/program';
import { findExecutable } from '../system/executables';

// A notifier that hangs must not hold up the next.
const TIMEOUT_MS = 10_000;

/** Resolves when the program has ended, and rejects if it failed. */
export function runNotifier([file = '', ...args]: string[], env: Environment, input = ''): Promise<void> {
  const { spawn } = process.getBuiltinModule('node:child_process');
  return new Promise((resolve, reject) => {
    const child = spawn(file, args, {
      env,
      cwd: env.HOME,
      stdio: ['pipe', 'ignore', 'ignore'],
      timeout: TIMEOUT_MS,
      killSignal: 'SIGKILL',
    });
    child.on('error', (error) => reject(new Error(`The notifier ${file} could not start: ${error.message}`)));
    child.on('exit', (code, signal) =>
      code === 0 ? resolve() : reject(new Error(`The notifier ${file} ended with ${signal ?? code}.`)),
    );
    // It need not read its input.
    child.stdin.on('error', () => undefined).end(input);
  });
}

/** The command for a desktop notification, with the texts as arguments of their own. Null where there is none. */
export function desktopCommand(title: string, body: string, env: Environment): string[] | null {
  if (process.platform === 'darwin') {
    const script = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run'];
    return ['/usr/bin/osascript', ...script.flatMap((line) => ['-e', line]), '--', title, body];
  }
  const notifySend = findExecutable('notify-send', env.PATH, '/');
  // It reads backslash escapes in the body, and the desktop then reads that as markup.
  const text = body.replaceAll('\\', '\\\\').replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return notifySend ? [notifySend, '--app-name=nsq', '--', title, text] : null;
}
