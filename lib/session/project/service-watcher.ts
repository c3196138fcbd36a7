import { Timer } from '../../lifetime/timer';
import { BLOCK_PORTS } from '../../project/ports';
import { listeningPorts } from '../../system/listening-ports';
import { survey } from '../../system/process-tree';
import type { Agent } from '../agent/agent';

// A server may listen without printing a word, so nsq looks after a launch, with pauses that grow. Then it looks only
// after output, so that a quiet service costs nothing.
const FIRST_PAUSE_MS = 250;
const PAUSE_GROWTH = 1.4;
const LAST_PAUSE_MS = 60_000;
const AFTER_OUTPUT_MS = { searching: 2000, found: 15_000 };

/** A server often has a second port, as for a debugger. One of its own block is the one meant. */
async function listenerOf({ record }: Agent): Promise<number | null> {
  const { process: root } = record.life;
  const first = record.ports.port ?? Infinity;
  const { members } = await survey({ roots: root ? [root] : [], marked: () => false });
  const ports = await listeningPorts(members.map(({ pid }) => pid));
  return ports.find((port) => port >= first && port < first + BLOCK_PORTS) ?? ports[0] ?? null;
}

/** Keeps a service quiet, and keeps track of the port that it listens on. */
export function watchService(agent: Agent, log: (error: unknown) => void): void {
  if (!agent.record.service.service) return;
  const { scope } = agent;
  agent.pane.muted = true;
  const [afterLaunch, afterOutput] = [new Timer(scope), new Timer(scope)];
  const isFound = (): boolean => agent.record.service.listensOn !== null;
  const look = async (): Promise<void> => {
    const { launch } = agent;
    if (!launch) return;
    const port = await listenerOf(agent);
    if (agent.launch === launch && port !== agent.record.service.listensOn)
      agent.apply({ type: 'listener-found', port });
  };
  const search = (pauseMs: number): void => {
    if (!agent.launch || isFound() || pauseMs > LAST_PAUSE_MS) return;
    afterLaunch.set(pauseMs, () => void look().then(() => search(pauseMs * PAUSE_GROWTH), log));
  };
  scope.defer(agent.events.listen(({ type }) => type === 'taken-over' && search(FIRST_PAUSE_MS)));
  scope.defer(
    agent.changed.listen((before) => {
      if (agent.info.pid === null || agent.info.pid === before.pid) return;
      search(FIRST_PAUSE_MS);
      // Its last death is no news once it runs again.
      queueMicrotask(() => agent.launch && agent.info.unread && agent.apply({ type: 'seen' }));
    }),
  );
  scope.defer(
    agent.pane.output.listen(() =>
      afterOutput.setIfIdle(AFTER_OUTPUT_MS[isFound() ? 'found' : 'searching'], () => void look().catch(log)),
    ),
  );
}
