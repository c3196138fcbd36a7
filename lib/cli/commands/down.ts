import { existsSync } from 'node:fs';
import { ConfigFile } from '../../config/config-file';
import { EXIT, Refusal } from '../../errors/refusal';
import { isCliKind } from '../../protocol/agent-info';
import { guardRefusal } from '../../protocol/guard';
import { configFile, type SessionPaths } from '../../protocol/paths';
import { lockHolder, takeLock } from '../../store/lock';
import { readState } from '../../store/read-state';
import { endSurvivors } from '../../store/survivors';
import { checkOwnFolder } from '../../system/private-folder';
import { signalProcess, untilEnded } from '../../system/process-tree';
import { tryCall } from '../client';
import { defineCommand } from '../command';
import { hung } from '../connection';
import { print } from '../output';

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

async function forceDown(paths: SessionPaths): Promise<void> {
  const holder = lockHolder(paths.lock);
  if (!holder) return;
  // A hung host cannot check who asks.
  if (
    isCliKind(process.env.NSQ_KIND) &&
    !new ConfigFile(configFile(paths.home)).config.security.allow.includes('down')
  ) {
    throw guardRefusal('down');
  }
  if ((await askFirst(paths)) && (await untilEnded([holder], FORCE_PATIENCE_MS))) return;
  signalProcess(holder, 'SIGKILL');
  if (!(await untilEnded([holder], EXIT_PATIENCE_MS)))
    throw new Refusal('host-hung', `The system will not end the host, process ${holder.pid}. Check its disk.`);
}

/** After a crash, `down` must still leave nothing running. */
async function endWhatIsLeft(paths: SessionPaths): Promise<void> {
  // Clients send this to whoever holds the lock and has no socket.
  process.on('SIGUSR2', () => undefined);
  if (!existsSync(paths.state) || readState(paths).state.clean || !takeLock(paths.lock)) return;
  await endSurvivors(readState(paths).state, paths);
}

export const down = defineCommand({
  name: 'down',
  summary: 'Save everything, end the agents and stop the host',
  flags: { force: { type: 'boolean', alias: 'f', describe: 'Even if the host hangs, or cannot save' } },
  examples: [['nsq down && nsq up', 'Restart the host, as after an upgrade']],
  async run({ paths, flags }) {
    const holder = [paths.home, paths.folder].every(checkOwnFolder) ? lockHolder(paths.lock) : null;
    if (flags.force) await forceDown(paths);
    else await tryCall(paths, 'down', {});
    if (holder && !(await untilEnded([holder], EXIT_PATIENCE_MS))) throw hung(paths);
    await endWhatIsLeft(paths);
    print(
      holder
        ? `Session ${paths.name} is down. \`nsq\` or \`nsq up\` brings it back.`
        : `Session ${paths.name} is not running.`,
    );
  },
});
