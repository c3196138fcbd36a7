import { chmodSync, existsSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import type { SessionPaths } from '../protocol/paths';
import { makePrivateFolder, PRIVATE_FILE } from '../system/private-folder';
import { Peer } from './peer';

// For a terminal to take its last frame, and its client the last message.
const FAREWELL_PATIENCE_MS = 1500;

/** The session's unix socket. Only the holder of the lock may open it. */
export class ControlSocket {
  private server: Server | undefined;
  private readonly peers = new Set<Peer>();

  constructor(
    private readonly paths: SessionPaths,
    private readonly serve: (peer: Peer) => void,
  ) {}

  async listen(): Promise<void> {
    const { socket, socketFolder } = this.paths;
    this.server?.close();
    makePrivateFolder(socketFolder);
    rmSync(socket, { force: true });
    const server = (this.server = createServer((connection) => {
      const peer = new Peer(connection);
      this.peers.add(peer);
      peer.scope.defer(() => this.peers.delete(peer));
      this.serve(peer);
    }));
    await new Promise<void>((resolve, reject) => server.on('error', reject).listen(socket, resolve));
    chmodSync(socket, PRIVATE_FILE);
  }

  /** For when a cleaner of /tmp, or a user, has deleted the file. */
  async repair(): Promise<void> {
    if (this.server?.listening && !existsSync(this.paths.socket)) await this.listen();
  }

  async close(): Promise<void> {
    const { socketFolder, folder, sshAgent } = this.paths;
    this.server?.close();
    await Promise.race([Promise.all([...this.peers].map(({ closed }) => closed)), delay(FAREWELL_PATIENCE_MS)]);
    rmSync(socketFolder === folder ? sshAgent : socketFolder, { recursive: true, force: true });
  }
}
