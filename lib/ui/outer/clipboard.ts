import type { Caller, Environment } from '../../protocol/program';
import { findExecutable } from '../../system/executables';
import { runJob } from '../../system/jobs';

const HELPER_TIMEOUT_MS = 5000;

function helpers(env: Environment): string[][] {
  // By default tmux ignores OSC 52 from its panes, but it will send one of its own.
  if (env.TMUX) return [['tmux', 'load-buffer', '-w', '-']];
  if (env.SSH_CONNECTION || env.SSH_TTY) return [];
  if (process.platform === 'darwin') return [['pbcopy']];
  return [
    ...(env.WAYLAND_DISPLAY ? [['wl-copy']] : []),
    ...(env.DISPLAY
      ? [
          ['xclip', '-selection', 'clipboard'],
          ['xsel', '--clipboard', '--input'],
        ]
      : []),
  ];
}

/** For terminals that take no OSC 52, such as Terminal.app and GNOME's. It is one try of two, so it fails quietly. */
export async function copyByHelper(text: string, { env }: Caller): Promise<void> {
  for (const [command = '', ...args] of helpers(env)) {
    const file = await findExecutable(command, env.PATH, '/');
    if (!file) continue;
    // On X11 and Wayland the clipboard lasts only as long as the helper's background process.
    const job = { file, args, cwd: '/', env, input: text, timeoutMs: HELPER_TIMEOUT_MS, leavesDaemon: true };
    await runJob(job).catch(() => undefined);
    return;
  }
}
