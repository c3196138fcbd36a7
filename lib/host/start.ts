import { dirname } from 'node:path';
import { ConfigFile } from '../config/config-file';
import { codeOf, messageOf, Refusal } from '../errors/refusal';
import { configFile, type SessionPaths } from '../protocol/paths';
import type { Caller } from '../protocol/program';
import { BoundedLog } from '../store/bounded-log';
import { takeLock } from '../store/lock';
import { recoverState } from '../store/read-state';
import { endSurvivors } from '../store/survivors';
import { makePrivateFolder } from '../system/private-folder';
import { ControlSocket } from './control-socket';
import { Host } from './host';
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

function claim(paths: SessionPaths): boolean {
  try {
    for (const folder of [paths.home, dirname(paths.folder), paths.folder]) makePrivateFolder(folder);
    return takeLock(paths.lock);
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    throw new Refusal(
      'bad-home',
      `nsq cannot write in ${paths.home}: ${messageOf(error)}. Make room there, or set NSQ_HOME to another folder.`,
    );
  }
}

/** Makes this process the host of a session, until `onEnded`. Null if the session has one already. */
export async function startHost(paths: SessionPaths, starter: Caller, onEnded: () => void): Promise<Host | null> {
  const config = new ConfigFile(configFile(paths.home));
  if (config.mistake) throw config.mistake;
  const log = errorLog(paths);
  const socket = new ControlSocket(paths, (peer) => servePeer(host, peer));
  // A client sends this when the lock is held and the socket is gone.
  process.on('SIGUSR2', () => void socket.repair().catch(log));
  if (!claim(paths)) return null;

  const loaded = recoverState(paths);
  await endSurvivors(loaded.state, paths);
  const host = new Host(paths, config, loaded, starter, log);
  await socket.listen();

  process.on('uncaughtException', log);
  process.on('unhandledRejection', log);
  // A hang-up is the business of the terminal that had it.
  process.on('SIGHUP', () => undefined);
  for (const signal of ['SIGTERM', 'SIGINT'] as const) process.on(signal, () => void host.shutDown({ bySignal: true }));
  host.ended.listen(() => void socket.close().catch(log).finally(onEnded));
  return host;
}
