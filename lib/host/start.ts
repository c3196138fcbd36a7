import { ConfigFile } from '../config/config-file';
import { configFile, type SessionPaths } from '../protocol/paths';
import type { Caller } from '../protocol/program';
import { BoundedLog } from '../store/bounded-log';
import { recoverState } from '../store/read-state';
import { endSurvivors } from '../store/survivors';
import { balanceReserve } from '../system/descriptors';
import { ControlSocket } from './control-socket';
import { FolderClaim } from './folder-claim';
import type { Handover } from './handover';
import { Host } from './host';
import type { Keeper } from './keeper';
import { announceSession } from './other-sessions';
import { servePeer } from './serve-peer';

const LOG_BYTES = 512 * 1024;
const LOG_ENTRY_CHARS = 4000;

/** Only a stack is logged, never the values around it: those hold environments and secrets. */
export function errorLog(paths: SessionPaths): (error: unknown) => void {
  const file = new BoundedLog(paths.log, LOG_BYTES);
  return (error) => {
    const text = error instanceof Error ? (error.stack ?? error.message) : String(error);
    file.append(
      `${new Date().toISOString()} ${text.slice(0, LOG_ENTRY_CHARS).replace(/\b[0-9a-f]{64}\b/g, '[secret]')}`,
    );
  };
}

interface HostStart {
  paths: SessionPaths;
  starter: Caller;
  /** Null with --foreground. */
  keeper: Keeper | null;
  /** The pid of the host whose lock this one may take. */
  predecessor?: number;
  handover?: Handover;
  /** The session has been rebuilt, and nothing has been read from its panes yet. */
  onBuilt?(host: Host): void;
  onEnded: () => void;
}

/** After an error that nothing has caught, a new host is safer than this one. A second would most likely be the same. */
function onUncaught(host: Host, keeper: Keeper | null): void {
  if (host.closing || !keeper?.isRunning || keeper.crashedLately) return;
  setImmediate(() => host.closing || process.kill(process.pid, 'SIGKILL'));
}

/** Makes this process the host of a session, until `onEnded`. Null if the session has one already. */
export async function startHost(start: HostStart): Promise<Host | null> {
  const { paths, starter, keeper, predecessor, handover = null, onEnded } = start;
  const config = await ConfigFile.read(configFile(paths.home));
  // A mistake that the crashed host was living with must not cost the agents.
  if (config.mistake && handover?.cause !== 'crash') throw config.mistake;
  const log = errorLog(paths);
  const socket = new ControlSocket(paths, (peer) => servePeer(host, peer));
  const claim = new FolderClaim(paths, log);
  // A client sends this when the lock is held and it cannot get through: the socket is gone, or no descriptor is free.
  process.on('SIGUSR2', () => {
    balanceReserve();
    if (claim.held) socket.repair().catch(log);
  });
  if (!(await claim.take(predecessor))) return null;
  await keeper?.announce();

  const loaded = recoverState(paths);
  if (!handover) await endSurvivors(loaded.state, paths);
  const host = new Host({ paths, configFile: config, claim, starter, keeper, handover, log }, loaded);
  start.onBuilt?.(host);
  claim.regained.listen(() => void socket.repair().catch(log));
  await socket.listen();
  void announceSession(paths);

  process.on('uncaughtException', (error) => {
    log(error);
    onUncaught(host, keeper);
  });
  process.on('unhandledRejection', log);
  // A hang-up is the business of the terminal that had it.
  process.on('SIGHUP', () => undefined);
  for (const signal of ['SIGTERM', 'SIGINT'] as const) process.on(signal, () => void host.shutDown({ bySignal: true }));
  // Closing the socket removes its file, which is another host's once the claim is lost.
  host.ended.listen(() => (claim.held ? void socket.close().catch(log).finally(onEnded) : onEnded()));
  return host;
}
