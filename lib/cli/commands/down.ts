import { existsSync } from 'node:fs';
import { ConfigFile } from '../../config/config-file';
import { codeOf, EXIT, Refusal } from '../../errors/refusal';
import { isCliKind } from '../../protocol/clis';
import { configFile, type SessionPaths } from '../../protocol/paths';
import { guardRefusal, sessionIsDown } from '../../protocol/sentences';
import { holderOrHeir, holdsLock, lockHeir, lockHolder, takeLock } from '../../store/lock';
import { readState } from '../../store/read-state';
import { endSessionProcesses, endSurvivors } from '../../store/survivors';
import { checkOwnFolder } from '../../system/private-folder';
import type { ProcessEntry, ProcessId } from '../../system/process-entry';
import { processes } from '../../system/process-table';
import { signalProcesses, untilEnded } from '../../system/process-tree';
import { HOST_MARK, TREE_VARIABLE } from '../../system/tree-mark';
import { tryCall } from '../client';
import { defineCommand } from '../command';
import { hung } from '../connection';
import { print } from '../output';
import { adviceFor } from '../session-flag';

const EXIT_PATIENCE_MS = 10_000;
// A host that works answers a ping in far less.
const FORCE_PATIENCE_MS = 2000;

/** False if the host does not answer. A refusal of its own stands. */
async function askFirst(paths: SessionPaths): Promise<boolean> {
  const answers = await Promise.race([
    tryCall(paths, 'list', {}).then(Boolean, () => false),
    new Promise<false>((resolve) => setTimeout(resolve, FORCE_PATIENCE_MS, false)),
  ]);
  try {
    return answers && (await tryCall(paths, 'down', { force: true })) !== null;
  } catch (error) {
    if (error instanceof Refusal && error.exitCode === EXIT.timedOut) return false;
    throw error;
  }
}

/** A hung host cannot check who asks. */
async function checkMayShutDown(paths: SessionPaths): Promise<void> {
  if (!isCliKind(process.env.NSQ_KIND)) return;
  const { config } = await ConfigFile.read(configFile(paths.home));
  if (!config.security.allow.includes('down')) throw guardRefusal('down');
}

async function forceDown(paths: SessionPaths, holder: ProcessId): Promise<void> {
  await checkMayShutDown(paths);
  if ((await askFirst(paths)) && (await untilEnded([holder], FORCE_PATIENCE_MS))) return;
  // Stopped first, so that it starts no keeper in place of the one that goes with it.
  await signalProcesses([holder], 'SIGSTOP');
  // The state may not name them all, since a host that hangs or has no room cannot save.
  const children = (await processes.all()).filter(({ parent }) => parent === holder.pid);
  const variables = await processes.variables([TREE_VARIABLE]);
  const heir = await lockHeir(paths.lock);
  // With no room, the lock does not name the keeper either.
  const isKeeper = ({ pid, name }: ProcessEntry): boolean =>
    pid === heir?.pid || (name.endsWith('sh') && variables.get(pid)?.[TREE_VARIABLE] === HOST_MARK);
  const keepers = children.filter(isKeeper);
  await signalProcesses([...keepers, holder], 'SIGKILL');
  if (!(await untilEnded([...keepers, holder], EXIT_PATIENCE_MS))) {
    throw new Refusal('host-hung', `The system will not end the host, process ${holder.pid}. Check its disk.`);
  }
  if (await holdSession(paths)) await endSessionProcesses(paths, children);
}

/** Keeps a new host from starting while processes are being ended. False if one has started. */
async function holdSession({ lock }: SessionPaths): Promise<boolean> {
  try {
    return holdsLock(lock) || (await takeLock(lock));
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    // Where nothing can be written, as on a full disk, no host can start either.
    return (await lockHolder(lock)) === null;
  }
}

/** Resolves to whether there was a host. One that crashes meanwhile may have been taken over, so this asks again. */
async function endHost(paths: SessionPaths, force: boolean): Promise<boolean> {
  const holder = [paths.home, paths.folder].every(checkOwnFolder) ? await holderOrHeir(paths.lock) : null;
  try {
    if (!force) await tryCall(paths, 'down', {});
    else if (holder) await forceDown(paths, holder);
  } catch (error) {
    if (!(error instanceof Refusal && error.code === 'host-lost')) throw error;
    await endHost(paths, force);
  }
  if (holder && !(await untilEnded([holder], EXIT_PATIENCE_MS))) throw hung(paths);
  return holder !== null;
}

/** After a crash, `down` must still leave nothing running. */
async function endWhatIsLeft(paths: SessionPaths): Promise<void> {
  if (!existsSync(paths.state) || readState(paths).state.clean) return;
  if (await holdSession(paths)) await endSurvivors(readState(paths).state, paths);
}

export const down = defineCommand({
  name: 'down',
  summary: 'Save everything, end the agents and stop the host',
  flags: { force: { type: 'boolean', alias: 'f', describe: 'Even if the host hangs, or cannot save' } },
  examples: [['nsq down && nsq up', 'Restart the host and every agent']],
  async run({ paths, flags }) {
    // Clients send this to whoever holds the lock and has no socket, as this command may in a moment.
    process.on('SIGUSR2', () => undefined);
    const wasUp = await endHost(paths, flags.force ?? false);
    await endWhatIsLeft(paths);
    print(wasUp ? adviceFor(paths, sessionIsDown(paths.name)) : `Session ${paths.name} is not running.`);
  },
});
