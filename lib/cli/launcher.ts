import { type ChildProcess, spawn } from 'node:child_process';
import { join } from 'node:path';
import { Refusal } from '../errors/refusal';
import type { Attachment, FromLauncher, HostOptions, ToLauncher } from '../protocol/launcher';
import type { Released } from '../protocol/messages';
import type { SessionPaths } from '../protocol/paths';
import { windowSize } from '../system/window-size';
import { currentCaller } from './caller';

type Ending = Released | { type: 'listening' | 'taken' | 'lost' };

function spawnHost(paths: SessionPaths, attachment: Attachment | null): ChildProcess {
  const { env, cwd } = currentCaller();
  // A host that was started from a pane must not be ended with that pane.
  delete env.NSQ_TREE;
  const options: HostOptions = { home: paths.home, session: paths.name, cwd, attachment };
  return spawn(process.execPath, [join(__dirname, 'start-host.js'), JSON.stringify(options)], {
    cwd: '/',
    env,
    detached: true,
    // The fourth is TERMINAL_FD.
    stdio: ['ignore', 'ignore', 'ignore', attachment ? 0 : 'ignore', 'ipc'],
  });
}

/** Starts a host. With an attachment it draws on this terminal, and this waits until it gives that back. */
export function launchHost(paths: SessionPaths, attachment: Attachment | null = null): Promise<Ending> {
  const host = spawnHost(paths, attachment);
  const forwardSize = (): void =>
    void host.send({ type: 'resize', size: windowSize() } satisfies FromLauncher, () => undefined);
  let listening = false;
  return new Promise<Ending>((resolve, reject) => {
    if (attachment) process.stdout.on('resize', forwardSize);
    host.on('error', reject);
    host.on('message', (message: ToLauncher) => {
      listening ||= message.type === 'listening';
      if (message.type === 'refused') reject(new Refusal(message.message, message.exitCode));
      else if (message.type !== 'listening' || !attachment) resolve(message);
      // A size that was sent before the host had its ears open.
      else forwardSize();
    });
    host.on('disconnect', () => {
      if (listening) resolve({ type: 'lost' });
      else reject(new Refusal('The host ended as it started. `nsq doctor` checks what it needs.'));
    });
  }).finally(() => {
    if (attachment) process.stdout.off('resize', forwardSize);
    if (host.connected) host.disconnect();
    host.unref();
  });
}
