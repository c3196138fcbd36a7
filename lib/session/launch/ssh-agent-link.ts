import { readlink, rename, rm, stat, symlink } from 'node:fs/promises';
import { connect } from 'node:net';
import type { Scope } from '../../lifetime/scope';
import { Serial } from '../../lifetime/serial';
import { Timer } from '../../lifetime/timer';
import type { Environment } from '../../protocol/program';
import { unlessStalled } from '../../system/stalling-paths';

// Nothing tells of a logout. It is looked for only while there is another login to fall back on.
const LOOK_EVERY_MS = 2000;
// More logins than anyone has at once.
const SOCKETS_KEPT = 16;

async function isSocket(path: string): Promise<boolean> {
  const stats = await unlessStalled(path, () => stat(path)).catch(() => null);
  return stats?.isSocket() ?? false;
}

/** An agent that was killed leaves its socket behind. */
async function isListening(path: string): Promise<boolean> {
  if (!(await isSocket(path))) return false;
  return new Promise((resolve) => {
    const socket = connect(path, () => resolve(Boolean(socket.destroy())));
    socket.on('error', () => resolve(false));
  });
}

/** The link that panes have as their SSH_AUTH_SOCK. It leads to the SSH agent of the latest login that is alive. */
export class SshAgentLink {
  /** The best first. */
  private sockets: string[] = [];
  private readonly changes = new Serial();
  private readonly timer: Timer;

  constructor(
    private readonly link: string,
    private readonly scope: Scope,
  ) {
    this.timer = new Timer(scope);
  }

  /** The user has just done something from this login. */
  prefer({ SSH_AUTH_SOCK: socket }: Environment): Promise<void> {
    if (!socket || socket === this.link) return Promise.resolve();
    return this.reorder((known) => [socket, ...known.filter((other) => other !== socket)]);
  }

  /** Its terminal has detached, so its logout may follow. */
  demote({ SSH_AUTH_SOCK: socket }: Environment): Promise<void> {
    return this.reorder((known) => known.toSorted((one, other) => Number(one === socket) - Number(other === socket)));
  }

  private reorder(change: (known: string[]) => string[]): Promise<void> {
    const relinked = this.changes.run(async () => {
      const current = await readlink(this.link).catch(() => null);
      const known = current === null || this.sockets.includes(current) ? this.sockets : [current, ...this.sockets];
      const sockets = change(known).slice(0, SOCKETS_KEPT);
      while (sockets[0] !== undefined && !(await isListening(sockets[0]))) sockets.shift();
      this.sockets = sockets;
      if (sockets.length > 1) this.timer.set(LOOK_EVERY_MS, () => void this.look());
      if (sockets[0] === undefined || sockets[0] === current || this.scope.closed) return;
      const draft = `${this.link}.tmp`;
      await rm(draft, { force: true });
      await symlink(sockets[0], draft);
      await rename(draft, this.link);
    });
    // On a full disk the link stays as it is, which is no reason to refuse a launch or an attach.
    return relinked.catch(() => undefined);
  }

  private async look(): Promise<void> {
    const [current, fallback] = this.sockets;
    if (current === undefined || fallback === undefined) return;
    if (await isSocket(current)) this.timer.set(LOOK_EVERY_MS, () => void this.look());
    else await this.reorder((known) => known);
  }
}
