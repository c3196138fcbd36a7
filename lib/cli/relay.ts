import { Scope } from '../lifetime/scope';
import { bytesFrame, messageFrame } from '../protocol/frames';
import type { Attachment } from '../protocol/launcher';
import type { SessionPaths } from '../protocol/paths';
import { PROTOCOL } from '../protocol/version';
import { windowSize } from '../system/window-size';
import { currentCaller } from './caller';
import { reachHost } from './client';
import { write } from './output';

/** Carries bytes between this terminal and a running host until either lets go. Null if there is no host. */
export async function relay(
  paths: SessionPaths,
  attachment: Attachment,
  beforeDrawing: () => void,
): ReturnType<typeof reachHost> {
  const scope = new Scope();
  try {
    return await reachHost(paths, {
      opening: { type: 'attach', protocol: PROTOCOL, caller: currentCaller(), ...attachment },
      bytes: write,
      opened(socket) {
        beforeDrawing();
        const { stdin, stdout } = process;
        const forwardInput = (bytes: Buffer): void => {
          if (!socket.write(bytesFrame(bytes))) stdin.pause();
        };
        const forwardSize = (): void => void socket.write(messageFrame({ type: 'resize', size: windowSize() }));
        const hangUp = (): void => void socket.destroy();
        stdin.on('data', forwardInput).on('end', hangUp).on('error', hangUp).resume();
        stdout.on('resize', forwardSize);
        socket.on('drain', () => stdin.resume());
        const stop = (): void => {
          stdin.off('data', forwardInput).pause();
          stdout.off('resize', forwardSize);
        };
        socket.once('close', stop);
        scope.defer(stop);
      },
    });
  } finally {
    scope.close();
  }
}
