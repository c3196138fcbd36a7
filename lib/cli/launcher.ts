import type { ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { Refusal } from '../errors/refusal';
import type { Attachment, FromLauncher, HostOptions, ToLauncher } from '../protocol/launcher';
import type { Released } from '../protocol/messages';
import type { SessionPaths } from '../protocol/paths';
import { refuseMusl } from '../system/c-library';
import { startDaemon } from '../system/jobs';
import { HOST_MARK, TREE_VARIABLE } from '../system/tree-mark';
import { windowSize } from '../system/window-size';
import { currentCaller } from './caller';
import { type Exchange, hung, refusalFrom } from './connection';

// Seldom, since an idle session should cost nothing. The user's keys go to the host, so only this can free them from it.
const PING_MS = 5000;
const GIVE_UP_AFTER_PINGS = 3;

// V8 would compact the heap whenever the host falls idle, which costs more CPU than idling and frees next to nothing.
const NODE_FLAGS = ['--no-memory-reducer'];

type Ending = Released | { type: 'listening' | 'taken' | 'lost' };

/** What starts a host of this installation, given its options as one more word. */
export function hostCommand(): [string, ...string[]] {
  return [process.execPath, ...NODE_FLAGS, join(__dirname, 'start-host.js')];
}

function spawnHost(paths: SessionPaths, attachment: Attachment | null): ChildProcess {
  refuseMusl();
  const { env, cwd } = currentCaller();
  const options: HostOptions = { home: paths.home, session: paths.name, cwd, attachment };
  const [file, ...args] = [...hostCommand(), JSON.stringify(options)] as const;
  return startDaemon(
    { file, args, cwd: '/', env: { ...env, [TREE_VARIABLE]: HOST_MARK } },
    // The fourth is TERMINAL_FD.
    ['ignore', 'ignore', 'ignore', attachment ? 0 : 'ignore', 'ipc'],
  );
}

/** Starts a host. With an attachment it draws on this terminal, and this waits until it gives that back. */
export function launchHost(
  paths: SessionPaths,
  attachment: Attachment | null = null,
  focused?: Exchange['focused'],
): Promise<Ending> {
  const host = spawnHost(paths, attachment);
  const tell = (message: FromLauncher): void => void host.send(message, () => undefined);
  const forwardSize = (): void => tell({ type: 'resize', size: windowSize() });
  let listening = false;
  let unanswered = 0;
  let watchdog: NodeJS.Timeout;
  return new Promise<Ending>((resolve, reject) => {
    if (attachment) process.stdout.on('resize', forwardSize);
    watchdog = setInterval(
      () => (++unanswered < GIVE_UP_AFTER_PINGS ? tell({ type: 'ping' }) : reject(hung(paths))),
      PING_MS,
    );
    host.on('error', reject);
    host.on('message', (message: ToLauncher) => {
      unanswered = 0;
      if (message.type === 'pong') return;
      if (message.type === 'focused') return focused?.(message);
      listening ||= message.type === 'listening';
      if (message.type === 'refused') reject(refusalFrom(message));
      else if (message.type !== 'listening' || !attachment) resolve(message);
      // A size that was sent before the host had its ears open.
      else forwardSize();
    });
    host.on('disconnect', () => {
      if (listening) resolve({ type: 'lost' });
      else reject(new Refusal('host-failed', 'The host ended as it started. `nsq doctor` checks what it needs.'));
    });
  }).finally(() => {
    clearInterval(watchdog);
    if (attachment) process.stdout.off('resize', forwardSize);
    if (host.connected) host.disconnect();
    host.unref();
  });
}
