// The start of a host that follows another, after a crash or for `reload`.
import { closeSync, existsSync } from 'node:fs';
import { messageOf, Refusal } from '../errors/refusal';
import type { HostOptions } from '../protocol/launcher';
import { type SessionPaths, sessionPaths } from '../protocol/paths';
import type { Caller } from '../protocol/program';
import { RESTART_ADVICE, VERSION } from '../protocol/version';
import { closeDescriptors } from '../session/agent/handover';
import { takeLock } from '../store/lock';
import { readState } from '../store/read-state';
import { endSurvivors } from '../store/survivors';
import { type Handover, HANDOVER_FORMAT, readHandover } from './handover';
import type { Host } from './host';
import { Keeper, recentCrashes } from './keeper';
import { answerOldHost } from './reload';
import { errorLog, startHost } from './start';

// Within a minute. Whatever crashes it is then likely to do so for ever.
const MAX_CRASHES = 3;

interface Successor {
  options: HostOptions;
  paths: SessionPaths;
  starter: Caller;
  handover: Handover;
  onEnded: () => void;
}

async function giveUp({ paths, handover }: Successor): Promise<null> {
  errorLog(paths)(`The host has crashed ${MAX_CRASHES} times in a minute, so no other takes over.`);
  closeDescriptors(handover.descriptors);
  // Clients send this to whoever holds the lock and has no socket.
  process.on('SIGUSR2', () => undefined);
  if (await takeLock(paths.lock, handover.host)) await endSurvivors(readState(paths).state, paths);
  return null;
}

function crashReport({ session, takeover }: Host): string {
  const time = new Date().toTimeString().slice(0, 5);
  const resumed = session.agents
    .filter(({ id, phase }) => phase !== 'asleep' && !takeover?.taken.has(id) && !takeover?.ending.has(id))
    .map(({ name }) => name);
  const outcome =
    resumed.length === 0 ? 'The agents kept running.' : `It could not keep ${resumed.join(', ')} running.`;
  return `nsq crashed at ${time}, and a new host took over. ${outcome}`;
}

async function afterCrash(successor: Successor): Promise<Host | null> {
  const { options, paths, handover } = successor;
  const log = errorLog(paths);
  const crashes = [...recentCrashes(handover.crashes), Date.now()];
  if (crashes.length >= MAX_CRASHES) return giveUp(successor);
  const keeper = new Keeper(options, crashes, paths, log);
  const isReadable = handover.format === HANDOVER_FORMAT;
  if (isReadable) {
    // At once, in case this host crashes too before it has the session.
    keeper.keep({ contents: () => handover, passed: () => undefined });
    keeper.renew();
  } else closeDescriptors(handover.descriptors);
  const onBuilt = (host: Host): void => {
    keeper.renew();
    const report = crashReport(host);
    for (const entry of [report, ...(host.takeover?.errors ?? [])]) log(entry);
    host.warnings.announce(report);
  };
  const usable = isReadable ? handover : { ...handover, hooks: null, agents: {} };
  let host: Host | null = null;
  try {
    host = await startHost({ ...successor, keeper, predecessor: handover.host, handover: usable, onBuilt });
  } catch (error) {
    log(error);
  }
  if (!host) await keeper.dismiss();
  return host;
}

async function forReload(successor: Successor, channel: number): Promise<Host | null> {
  const { options, paths, handover } = successor;
  // Only the old host reads it.
  process.stderr.on('error', () => undefined);
  const keeper = new Keeper(options, [], paths, errorLog(paths));
  let hasAnswered = false;
  const onBuilt = (host: Host): void => {
    const { takeover, session } = host;
    if (takeover?.errors.length) throw takeover.errors[0];
    const dropped = Object.keys(handover.agents).find(
      (id) => handover.agents[id]?.pane.pty && !takeover?.taken.has(id),
    );
    if (dropped)
      throw new Error(`It could not follow ${session.agents.find(({ id }) => id === dropped)?.name ?? dropped}.`);
    keeper.renew();
    host.warnings.announce(`Reloaded: this is nsq ${VERSION}, and the agents kept running.`, 'status line');
    answerOldHost(channel, null);
    hasAnswered = true;
  };
  try {
    if (handover.format !== HANDOVER_FORMAT)
      throw new Refusal('other-format', `The two versions keep running agents in different forms. ${RESTART_ADVICE}`);
    const host = await startHost({ ...successor, keeper, predecessor: handover.host, onBuilt });
    if (!host) throw new Refusal('host-up', 'Another host has the session.');
    return host;
  } catch (error) {
    if (hasAnswered) throw error;
    void keeper.dismiss();
    answerOldHost(channel, messageOf(error));
    // Before its loop turns, and reads what is the old host's.
    process.exit();
  }
}

/** Null if this process is not to be the host after all. */
export async function takeOver(
  options: HostOptions,
  channel: number,
  starter: Caller,
  onEnded: () => void,
): Promise<Host | null> {
  const paths = sessionPaths(options.home, options.session);
  const handover = readHandover(channel);
  const successor = { options, paths, starter, handover, onEnded };
  if (handover.cause === 'reload') return forReload(successor, channel);
  closeSync(channel);
  // Whoever has deleted the session and killed its host wants it gone.
  return existsSync(paths.folder) ? afterCrash(successor) : null;
}
