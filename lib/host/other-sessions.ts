import { watch } from 'node:fs';
import { readdir, utimes } from 'node:fs/promises';
import { connect, type Socket } from 'node:net';
import type { Scope } from '../lifetime/scope';
import { Signal } from '../lifetime/signal';
import { FrameReader, messageFrame } from '../protocol/frames';
import type { HostMessage } from '../protocol/messages';
import { isSessionName, type SessionPaths, sessionPaths, sessionsFolder } from '../protocol/paths';
import { OLDEST_PROTOCOL } from '../protocol/version';

const OPENING = { type: 'events', protocol: OLDEST_PROTOCOL, caller: { env: {}, cwd: '/' } };

/** Tells the other hosts that this one listens now, by a change in the folder that they watch. */
export async function announceSession({ folder }: SessionPaths): Promise<void> {
  const now = new Date();
  await utimes(folder, now, now).catch(() => undefined);
}

/** Follows the events of every other session that is up, to count who waits there. Nothing here runs on a tick. */
export class OtherSessions {
  readonly changed = new Signal();
  private readonly followed = new Map<string, { socket: Socket; waiting: Set<string> }>();
  private isWatching = false;

  constructor(
    private readonly paths: SessionPaths,
    private readonly scope: Scope,
  ) {
    scope.defer(() => this.followed.forEach(({ socket }) => socket.destroy()));
  }

  get waiting(): { session: string; count: number }[] {
    const all = [...this.followed].map(([session, { waiting }]) => ({ session, count: waiting.size }));
    return all.filter(({ count }) => count > 0);
  }

  /** Call when a terminal attaches. A host that is too old to announce itself is found only then. */
  async look(): Promise<void> {
    const folder = sessionsFolder(this.paths.home);
    const names = await readdir(folder).catch(() => []);
    if (this.scope.closed) return;
    this.watchFolder(folder);
    for (const name of names)
      if (isSessionName(name) && name !== this.paths.name && !this.followed.has(name)) this.follow(name);
  }

  private watchFolder(folder: string): void {
    if (this.isWatching) return;
    try {
      const watcher = watch(folder, () => void this.look()).on('error', () => watcher.close());
      this.scope.defer(() => watcher.close());
      this.isWatching = true;
    } catch {
      // The system has no watch left to give. The next attach tries again.
    }
  }

  private follow(name: string): void {
    const socket = connect(sessionPaths(this.paths.home, name).socket);
    const waiting = new Set<string>();
    const hear = (message: HostMessage): void => {
      if (message.type === 'hello') socket.write(messageFrame(OPENING));
      if (message.type !== 'event') return;
      const { type, agent } = message.event;
      const before = waiting.size;
      if (type !== 'removed' && agent.status === 'needs-you') waiting.add(agent.id);
      else waiting.delete(agent.id);
      if (waiting.size !== before) this.changed.emit();
    };
    const reader = new FrameReader({ message: (json) => hear(json as HostMessage), bytes: () => undefined });
    this.followed.set(name, { socket, waiting });
    socket.on('error', () => socket.destroy());
    socket.on('data', (chunk) => {
      try {
        reader.feed(chunk);
      } catch {
        socket.destroy();
      }
    });
    socket.on('close', () => {
      this.followed.delete(name);
      if (waiting.size > 0) this.changed.emit();
    });
  }
}
