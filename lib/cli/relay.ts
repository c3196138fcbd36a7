import type { Socket } from 'node:net';
import { Scope } from '../lifetime/scope';
import { bytesFrame, messageFrame } from '../protocol/frames';
import type { Attachment } from '../protocol/launcher';
import type { SessionPaths } from '../protocol/paths';
import { ownTty } from '../system/tty-device';
import { windowSize } from '../system/window-size';
import { reachHost } from './client';
import type { Exchange } from './connection';
import { write } from './output';

function forwardInput(socket: Socket, scope: Scope, hangUp: () => void): void {
  const { stdin } = process;
  const forward = (bytes: Buffer): void => {
    if (!socket.write(bytesFrame(bytes))) stdin.pause();
  };
  stdin.on('data', forward).on('end', hangUp).on('error', hangUp).resume();
  scope.defer(() => stdin.off('error', hangUp));
  socket.on('drain', () => stdin.resume());
  scope.defer(() => stdin.off('data', forward).off('end', hangUp).pause());
}

/**
 * Lends this terminal to a running host until either lets go. Null if there is no host. A host that can open the
 * terminal itself does, which saves each key two trips; else the bytes pass through here.
 */
export async function relay(
  paths: SessionPaths,
  attachment: Attachment,
  { beforeDrawing, focused, continues }: Pick<Exchange, 'focused' | 'continues'> & { beforeDrawing: () => void },
): ReturnType<typeof reachHost> {
  const scope = new Scope();
  let host: Socket;
  let forwarding = false;
  let hasHungUp = false;
  const hangUp = (): void => {
    hasHungUp = true;
    host.destroy();
  };
  const forwardSize = (): void => void host.write(messageFrame({ type: 'resize', size: windowSize() }));
  try {
    const ending = await reachHost(paths, {
      continues,
      focused,
      opening: { type: 'attach', tty: ownTty(), ...attachment },
      connected(socket) {
        host = socket;
        beforeDrawing();
        process.stdout.on('resize', forwardSize);
        scope.defer(() => process.stdout.off('resize', forwardSize));
      },
      bytes(bytes) {
        write(bytes);
        if (!forwarding) forwardInput(host, scope, hangUp);
        forwarding = true;
      },
    });
    return hasHungUp ? { type: 'released', message: '' } : ending;
  } finally {
    scope.close();
  }
}
