import { Refusal } from '../errors/refusal';
import type { AgentInfo } from '../protocol/agent-info';
import type { Args, CallName, Result } from '../protocol/calls';
import type { SessionPaths } from '../protocol/paths';
import { PROTOCOL } from '../protocol/version';
import { currentCaller } from './caller';
import { type Ending, exchange, type Exchange, hung, openSocket } from './connection';
import { warn } from './output';
import { sessionFlag } from './session-flag';

// A host that is starting or stopping may first have to end stubborn processes.
const LOCKED_PATIENCE_MS = 12_000;
const RETRY_MS = 20;
// By now a starting host would be listening, so its socket may have been deleted.
const ASK_FOR_SOCKET_AFTER_MS = 1000;

export function hostIsDown(paths: SessionPaths): Refusal {
  const flag = sessionFlag(paths);
  return new Refusal(
    'host-down',
    `Session ${paths.name} is not running. \`nsq up${flag}\` or \`nsq${flag}\` brings it up.`,
  );
}

export function hostWasLost(paths: SessionPaths): Refusal {
  return new Refusal(
    'host-lost',
    `The host of session ${paths.name} has ended. \`nsq${sessionFlag(paths)}\` resumes every conversation.`,
  );
}

/** Has one exchange with the host, waiting for one that is on its way up or down. Null if there is none. */
export async function reachHost(
  paths: SessionPaths,
  party: Exchange,
): Promise<Exclude<Ending, { type: 'closing' }> | null> {
  let askedForSocket = false;
  for (let waitedMs = 0; waitedMs < LOCKED_PATIENCE_MS; waitedMs += RETRY_MS) {
    const socket = await openSocket(paths);
    const ending = socket && (await exchange(socket, paths, party));
    if (ending && ending.type !== 'closing') return ending;
    const holder = (await import('../store/lock')).lockHolder(paths.lock);
    if (!holder) return null;
    if (!socket && !askedForSocket && waitedMs >= ASK_FOR_SOCKET_AFTER_MS) {
      (await import('../system/process-tree')).signalProcess(holder, 'SIGUSR2');
      askedForSocket = true;
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  throw hung(paths);
}

/** Null if the host is down. */
export async function tryCall<Name extends CallName>(
  paths: SessionPaths,
  name: Name,
  args: Args<Name>,
): Promise<{ result: Result<Name> } | null> {
  const ending = await reachHost(paths, {
    opening: { type: 'call', protocol: PROTOCOL, caller: currentCaller(), name, args },
  });
  if (!ending) return null;
  if (ending.type !== 'result') throw hostWasLost(paths);
  if (ending.warning) warn(ending.warning);
  return { result: ending.result as Result<Name> };
}

export async function call<Name extends CallName>(
  paths: SessionPaths,
  name: Name,
  args: Args<Name>,
): Promise<Result<Name>> {
  const reply = await tryCall(paths, name, args);
  if (!reply) throw hostIsDown(paths);
  return reply.result;
}

/** As `call`, and brings the host up if it is down. */
export async function callStarting<Name extends CallName>(
  paths: SessionPaths,
  name: Name,
  args: Args<Name>,
): Promise<Result<Name>> {
  const reply = await tryCall(paths, name, args);
  if (reply) return reply.result;
  await (await import('./launcher')).launchHost(paths);
  return call(paths, name, args);
}

export async function savedAgents(paths: SessionPaths): Promise<AgentInfo[]> {
  const [{ readState }, { savedInfo }] = await Promise.all([
    import('../store/read-state'),
    import('../store/saved-info'),
  ]);
  const { state, warning } = readState(paths);
  if (warning) warn(warning);
  return state.agents.map(savedInfo);
}

/** Never starts a host. */
export async function listAgents(paths: SessionPaths): Promise<AgentInfo[]> {
  return (await tryCall(paths, 'list', {}))?.result ?? savedAgents(paths);
}
