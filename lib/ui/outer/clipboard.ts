import { spawn } from 'node:child_process';
import type { Caller, Environment } from '../../protocol/program';
import { findExecutable } from '../../system/executables';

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
export function copyByHelper(text: string, { env }: Caller, done: () => void): void {
  for (const [command, ...args] of helpers(env)) {
    const file = findExecutable(command!, env.PATH, '/');
    if (!file) continue;
    const child = spawn(file, args, { env, cwd: '/', stdio: ['pipe', 'ignore', 'ignore'], timeout: HELPER_TIMEOUT_MS });
    child.on('error', () => {}).on('close', done);
    child.stdin?.on('error', () => {}).end(text);
    return;
  }
  done();
}
