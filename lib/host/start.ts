import { ConfigFile } from '../config/config-file';
import { configFile, type SessionPaths } from '../protocol/paths';
import type { Caller } from '../protocol/program';
import { BoundedLog } from '../store/bounded-log';
import { recoverState } from '../store/read-state';
import { endSurvivors } from '../store/survivors';
import { balanceReserve } from '../system/descriptors';
import { ControlSocket } from './control-socket';
import { FolderClaim } from './folder-claim';
import { Host } from './host';
import { announceSession } from './other-sessions';
import { servePeer } from './serve-peer';

const LOG_BYTES = 512 * 1024;
const LOG_ENTRY_CHARS = 4000;

/** Only a stack is logged, never the values around it: those hold environments and secrets. */
function errorLog(paths: SessionPaths): (error: unknown) => void {
  const file = new BoundedLog(paths.log, LOG_BYTES);
  return (error) => {
    const text = error instanceof Error ? (error.stack ?? error.message) : String(error);
    file.append(
      `${new Date().toISOString()} ${text.slice(0, LOG_ENTRY_CHARS).replace(/\b[0-9a-f]{64}\b/g, '[secret]')}`,
    );
  };
}

/** Makes this process the host of a session, until `onEnded`. Null if the session has one already. */
export async function startHost(paths: SessionPaths, starter: Caller, onEnded: () => void): Promise<Host | null> {
  const config = await ConfigFile.read(configFile(paths.home));
  if (config.mistake) throw config.mistake;
  const log = errorLog(paths);
  const socket = new ControlSocket(paths, (peer) => servePeer(host, peer));
  const claim = new FolderClaim(paths, log);
  // A client sends this when the lock is held and it cannot get through: the socket is gone, or no descriptor is free.
  process.on('SIGUSR2', () => {
    balanceReserve();
    if (claim.held) socket.repair().catch(log);
  });
  if (!(await claim.take())) return null;

  const loaded = recoverState(paths);
  await endSurvivors(loaded.state, paths);
  const host = new Host({ paths, configFile: config, claim, starter, log }, loaded);
  claim.regained.listen(() => void socket.repair().catch(log));
  await socket.listen();
  void announceSession(paths);

  process.on('uncaughtException', log);
  process.on('unhandledRejection', log);
  // A hang-up is the business of the terminal that had it.
  process.on('SIGHUP', () => undefined);
  for (const signal of ['SIGTERM', 'SIGINT'] as const) process.on(signal, () => void host.shutDown({ bySignal: true }));
  // Closing the socket removes its file, which is another host's once the claim is lost.
  host.ended.listen(() => (claim.held ? void socket.close().catch(log).finally(onEnded) : onEnded()));
  return host;
}
