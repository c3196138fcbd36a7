import { connect, type Socket } from 'node:net';
import { codeOf, EXIT, messageOf, Refusal } from '../errors/refusal';
import { FrameReader, messageFrame } from '../protocol/frames';
import type { ClientMessage, Focused, Hello, HostMessage, Refused } from '../protocol/messages';
import type { SessionPaths } from '../protocol/paths';
import { BUILD, NEWEST_PROTOCOL, RELOAD_ADVICE, RESTART_ADVICE, VERSION } from '../protocol/version';
import { checkOwnFolder } from '../system/private-folder';
import { currentCaller } from './caller';
import { adviceFor, sessionFlag } from './session-flag';
import { showProgress, warn } from './output';

// Counted in ticks, not by the clock, so that a client that was suspended does not blame the host.
const TICK_MS = 1000;
const PING_AFTER_TICKS = 4;
const GIVE_UP_AFTER_TICKS = 8;

export function hung(paths: SessionPaths): Refusal {
  const flag = sessionFlag(paths);
  return new Refusal(
    'host-hung',
    `The host of session ${paths.name} does not answer. \`nsq down --force${flag}\` ends it and the agents, and \`nsq${flag}\` then resumes every conversation. To keep them running, \`kill -9\` its pid from \`nsq sessions --json\`: another host takes over.`,
    { exitCode: EXIT.timedOut },
  );
}

/** The host has worded it already. */
export function refusalFrom({ message, exitCode }: Refused): Refusal {
  return new Refusal('refused-by-host', message, { exitCode });
}

/** Null if nothing listens there. */
export function openSocket(paths: SessionPaths): Promise<Socket | null> {
  // Whoever owns these could pose as the host, and be handed the caller's environment.
  if (![paths.home, paths.folder, paths.socketFolder].every(checkOwnFolder)) return Promise.resolve(null);
  return new Promise((resolve, reject) => {
    const socket = connect(paths.socket, () => resolve(socket));
    socket.on('error', (error) => {
      if (['ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'ENOTSOCK', 'EAGAIN'].includes(codeOf(error) ?? '')) resolve(null);
      else
        reject(
          new Refusal(
            'host-unreachable',
            `The host cannot be reached: ${messageOf(error)}. Check the rights on ${paths.socketFolder}.`,
          ),
        );
    });
  });
}

// All that the guard needs to tell an agent's pane from the user.
const PANE_VARIABLES = ['NSQ_AGENT', 'NSQ_KIND', 'NSQ_GUEST', 'NSQ_MCP'];

type Unsigned<Message> = Message extends { protocol: number } ? Omit<Message, 'protocol' | 'caller'> : never;
type Opening = Unsigned<ClientMessage>;

/** The environment holds API keys, so it goes only where the host needs it. A host that does not say needs it always. */
function needsEnvironment(opening: Opening, { environmentFor }: Hello): boolean {
  if (!environmentFor || opening.type === 'attach') return true;
  return opening.type === 'call' && environmentFor.includes(opening.name);
}

function signed(opening: Opening, hello: Hello): ClientMessage {
  const { env, cwd } = currentCaller();
  const ofPane = Object.fromEntries(Object.entries(env).filter(([name]) => PANE_VARIABLES.includes(name)));
  const protocol = Math.min(NEWEST_PROTOCOL, hello.newestProtocol ?? hello.protocol);
  return { ...opening, protocol, caller: { env: needsEnvironment(opening, hello) ? env : ofPane, cwd } };
}

export interface Exchange {
  /** Sent once the host has said who it is. */
  opening: Opening;
  /** It goes on from a host that has ended, so only one that has taken over will do. */
  continues?: boolean;
  /** Hangs up, which cancels the call. */
  signal?: AbortSignal;
  /** The opening is about to be sent. */
  connected?(socket: Socket): void;
  bytes?(bytes: Buffer): void;
  focused?(message: Focused): void;
  event?(message: Extract<HostMessage, { type: 'event' }>): void;
}

/**
 * How an exchange ended. `closing` and `reloaded` mean that nothing was done, `lost` that the host went away in the
 * middle, and `restarted` that the one before it was not taken over.
 */
export type Ending =
  | Extract<HostMessage, { type: 'result' | 'released' | 'closing' | 'reloaded' }>
  | { type: 'lost' }
  | { type: 'restarted' };

let toldOfOtherBuild = false;

function noteBuild({ build, version, canReload }: Hello, paths: SessionPaths): void {
  if (build === BUILD || toldOfOtherBuild) return;
  toldOfOtherBuild = true;
  const which =
    version === VERSION ? `another build of ${VERSION}` : `version ${version}, and this command is ${VERSION}`;
  warn(`The running host is ${which}. ${adviceFor(paths, canReload ? RELOAD_ADVICE : RESTART_ADVICE)}`);
}

function predatesReload({ version }: Hello): Refusal {
  return new Refusal('cannot-reload', `The running host (nsq ${version}) is from before \`reload\`. ${RESTART_ADVICE}`);
}

function isEnding(message: HostMessage): message is Extract<Ending, HostMessage> {
  return ['result', 'released', 'closing', 'reloaded'].includes(message.type);
}

/** Has one exchange with the host. Rejects with its refusal, or if it stops answering. */
export function exchange(socket: Socket, paths: SessionPaths, party: Exchange): Promise<Ending> {
  let silentTicks = 0;
  let greeted = false;
  let watchdog: NodeJS.Timeout;
  return new Promise<Ending>((resolve, reject) => {
    party.signal?.throwIfAborted();
    party.signal?.addEventListener('abort', () => reject(new Refusal('cancelled', 'It was cancelled.')));
    watchdog = setInterval(() => {
      if (++silentTicks === PING_AFTER_TICKS) socket.write(messageFrame({ type: 'ping' }));
      if (silentTicks >= GIVE_UP_AFTER_TICKS) reject(hung(paths));
    }, TICK_MS);
    const reader = new FrameReader({
      bytes: (bytes) => party.bytes?.(bytes),
      message(json) {
        const message = json as HostMessage;
        if (message.type === 'hello') {
          greeted = true;
          const isReload = party.opening.type === 'call' && party.opening.name === 'reload';
          if (party.continues && !message.tookOver) return resolve({ type: 'restarted' });
          if (isReload && message.canReload === undefined) return reject(predatesReload(message));
          if (!isReload && !party.continues) noteBuild(message, paths);
          party.connected?.(socket);
          socket.write(messageFrame(signed(party.opening, message)));
        } else if (message.type === 'progress') showProgress(message.text);
        else if (message.type === 'event') party.event?.(message);
        else if (message.type === 'focused') party.focused?.(message);
        else if (message.type === 'refused') reject(refusalFrom(message));
        else if (isEnding(message)) resolve(message);
      },
    });
    socket.on('data', (chunk) => {
      silentTicks = 0;
      reader.feed(chunk);
    });
    socket.on('close', () => resolve({ type: greeted ? 'lost' : 'closing' }));
  }).finally(() => {
    clearInterval(watchdog);
    socket.destroy();
  });
}
