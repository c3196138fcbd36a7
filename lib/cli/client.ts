import { EXIT, Refusal } from '../errors/refusal';
import type { AgentInfo } from '../protocol/agent-info';
import type { SessionPaths } from '../protocol/paths';
import type { Args, CallName, Reply } from '../session/calls/types';
import { type Ending, exchange, type Exchange, hung, openSocket } from './connection';
import { warn } from './output';
import { adviceFor, sessionFlag } from './session-flag';

// A host that is starting or stopping may first have to end stubborn processes.
const LOCKED_PATIENCE_MS = 12_000;
const RETRY_MS = 20;
// By now a starting host would answer, so its socket may have been deleted, or it may have no descriptor free.
const ASK_FOR_SOCKET_AFTER_MS = 1000;

// With Node's own start, that makes under 200 ms. In ticks, so that a client that gets no processor does not blame the host.
const PROMPT_TICK_MS = 10;
const PROMPT_TICKS = 10;

// Any other call may have been done already, or may be what crashed the host.
const REPEATED_AFTER_CRASH = new Set<CallName>(['wait', 'list', 'measure']);

type CallOptions = Pick<Exchange, 'bytes' | 'signal'>;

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
    const { lockHeir, lockHolder } = await import('../store/lock');
    const heir = await lockHeir(paths.lock);
    const holder = await lockHolder(paths.lock);
    if (!holder && !heir) return null;
    if (holder && !askedForSocket && waitedMs >= ASK_FOR_SOCKET_AFTER_MS) {
      await (await import('../system/process-tree')).signalProcesses([holder], 'SIGUSR2');
      askedForSocket = true;
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  throw hung(paths);
}

/** As `reachHost`, and again with each host that takes over. After a crash, that needs `repeatsAfterCrash`. */
export async function followHosts(
  paths: SessionPaths,
  party: Exchange,
  repeatsAfterCrash: boolean,
): ReturnType<typeof reachHost> {
  let ending = await reachHost(paths, party);
  while (ending?.type === 'reloaded' || (ending?.type === 'lost' && repeatsAfterCrash)) {
    ending = (await reachHost(paths, { ...party, continues: true })) ?? { type: 'restarted' };
  }
  return ending;
}

/** For a call that a crash has cut off. */
async function lossOf(paths: SessionPaths): Promise<Refusal> {
  const { holderOrHeir } = await import('../store/lock');
  if (!(await holderOrHeir(paths.lock))) return hostWasLost(paths);
  return new Refusal(
    'host-lost',
    `The host of session ${paths.name} has ended before it answered, and another takes over. See with \`nsq ls${sessionFlag(paths)}\` whether this was done.`,
  );
}

/** Null if the host is down. */
export async function tryCall<Name extends CallName>(
  paths: SessionPaths,
  name: Name,
  args: Args<Name>,
  options?: CallOptions,
): Promise<{ result: Reply<Name> } | null> {
  const ending = await followHosts(
    paths,
    { opening: { type: 'call', name, args }, ...options },
    REPEATED_AFTER_CRASH.has(name),
  );
  if (!ending) return null;
  if (ending.type === 'lost') throw await lossOf(paths);
  if (ending.type !== 'result') throw hostWasLost(paths);
  if (ending.warning) warn(adviceFor(paths, ending.warning));
  const result = ending.result as { message?: unknown } | null;
  // The message of an answer quotes the agent's request.
  if (typeof result?.message === 'string' && name !== 'answer') result.message = adviceFor(paths, result.message);
  return { result: result as Reply<Name> };
}

export async function call<Name extends CallName>(
  paths: SessionPaths,
  name: Name,
  args: Args<Name>,
  options?: CallOptions,
): Promise<Reply<Name>> {
  const reply = await tryCall(paths, name, args, options);
  if (!reply) throw hostIsDown(paths);
  return reply.result;
}

/** As `call`, and brings the host up if it is down. */
export async function callStarting<Name extends CallName>(
  paths: SessionPaths,
  name: Name,
  args: Args<Name>,
  options?: CallOptions,
): Promise<Reply<Name>> {
  const reply = await tryCall(paths, name, args, options);
  if (reply) return reply.result;
  await (await import('./launcher')).launchHost(paths);
  return call(paths, name, args, options);
}

export async function savedAgents(paths: SessionPaths): Promise<AgentInfo[]> {
  const { agents, warning } = (await import('../session/saved-agents')).readSavedAgents(paths);
  if (warning) warn(warning);
  return agents;
}

/** It may only be busy or taking over, so ending it would be bad advice. */
function notAtOnce(paths: SessionPaths): Refusal {
  const message = `The host of session ${paths.name} does not answer at once. \`nsq ls${sessionFlag(paths)}\` waits for it.`;
  return new Refusal('host-hung', message, { exitCode: EXIT.timedOut });
}

/** For what a shell prompt or a Tab waits on: rejects almost at once if the host does not answer. */
export async function promptly<T>(paths: SessionPaths, exchange: Promise<T>): Promise<T> {
  let ticks = 0;
  let watchdog: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_resolve, reject) => {
    watchdog = setInterval(() => ++ticks >= PROMPT_TICKS && reject(notAtOnce(paths)), PROMPT_TICK_MS);
  });
  try {
    return await Promise.race([exchange, late]);
  } finally {
    clearInterval(watchdog);
  }
}

/** Never starts a host. */
export async function listAgents(paths: SessionPaths): Promise<AgentInfo[]> {
  return (await tryCall(paths, 'list', {}))?.result ?? savedAgents(paths);
}

/** As `listAgents`, with their memory if the host is new enough to measure that. */
export async function measuredAgents(paths: SessionPaths): Promise<AgentInfo[]> {
  try {
    return (await tryCall(paths, 'measure', {}))?.result ?? (await savedAgents(paths));
  } catch (error) {
    // The first release gives its refusals no code.
    if (error instanceof Refusal && error.message.includes('does not know "measure"')) return listAgents(paths);
    throw error;
  }
}
