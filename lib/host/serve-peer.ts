import { isDeepStrictEqual } from 'node:util';
import { Refusal, wrongUsage } from '../errors/refusal';
import { FrameReader } from '../protocol/frames';
import { LIMITS } from '../protocol/limits';
import { type ClientMessage, clientMessage, refusedMessage } from '../protocol/messages';
import { BUILD, NEWEST_PROTOCOL, OLDEST_PROTOCOL, RELOAD_ADVICE, VERSION } from '../protocol/version';
import { roleOf } from '../session/calls/guard';
import type { Args, CallName } from '../session/calls/types';
import { balanceReserve } from '../system/descriptors';
import { openTty } from '../system/tty-device';
import { plainLine } from '../text/plain';
import { CALLS, isCallName } from './call-runner';
import type { Host } from './host';
import type { Peer } from './peer';
import { SocketTerminal } from './socket-terminal';
import { TtyTerminal } from './tty-terminal';

// Thousands of events, or of lines of progress. A reader this far behind has stopped.
const MAX_UNREAD_BYTES = 4 * 1024 * 1024;

const GREETING = {
  type: 'hello',
  protocol: OLDEST_PROTOCOL,
  newestProtocol: NEWEST_PROTOCOL,
  version: VERSION,
  build: BUILD,
  pid: process.pid,
  environmentFor: Object.entries(CALLS).flatMap(([name, { runsProgram }]) => (runsProgram ? name : [])),
} as const;

function tooOld(what: string): Refusal {
  return new Refusal(
    'unknown-to-host',
    `The running host is nsq ${VERSION}, which does not know ${plainLine(what, 80)}. ${RELOAD_ADVICE}`,
  );
}

function parseArgs(name: CallName, args: Record<string, unknown>): Args<CallName> {
  const { data, error } = CALLS[name].args.safeParse(args);
  if (!error) return data;
  // An option that was skipped, such as a deadline, could do harm.
  const unknown = error.issues.find((issue) => issue.code === 'unrecognized_keys');
  if (unknown) throw tooOld(`"${[...unknown.path, unknown.keys[0]].join('.')}" for "${name}"`);
  throw wrongUsage(`"${name}" was given a bad ${error.issues[0]?.path.join('.')}. See \`nsq --help\`.`);
}

async function call(host: Host, peer: Peer, opening: Extract<ClientMessage, { type: 'call' }>): Promise<unknown> {
  const { name, args, caller, protocol } = opening;
  if (!isCallName(name)) throw tooOld(`"${name}"`);
  const onProgress = (text: string): void => {
    if (protocol > OLDEST_PROTOCOL && peer.socket.writableLength <= MAX_UNREAD_BYTES)
      peer.send({ type: 'progress', text });
  };
  const output = protocol > OLDEST_PROTOCOL ? (bytes: Buffer): Promise<void> => peer.sendBytes(bytes) : undefined;
  const origin = { caller, role: roleOf(caller.env, host.session), signal: peer.gone(), onProgress, output };
  const result = await host.call(name, parseArgs(name, args), { ...origin, frontEnd: 'shell' });
  const message = CALLS[name].message?.(result);
  return message === undefined ? result : Object.assign({ message }, result);
}

function streamEvents({ session, ended }: Host, peer: Peer): void {
  for (const { info } of session.agents) peer.send({ type: 'event', event: { type: 'snapshot', agent: info } });
  const stop = session.events.listen((event) => {
    if (peer.socket.writableLength <= MAX_UNREAD_BYTES) return peer.send({ type: 'event', event });
    stop();
    const message =
      'Events were not read fast enough, so lines were dropped. Run `nsq events` again for a new snapshot.';
    peer.finish(refusedMessage(new Refusal('events-dropped', message)));
  });
  peer.scope.defer(stop);
  peer.scope.defer(ended.listen(() => peer.socket.end()));
}

function terminalOf(
  peer: Peer,
  { tty, size }: Extract<ClientMessage, { type: 'attach' }>,
): SocketTerminal | TtyTerminal {
  const fd = tty ? openTty(tty) : null;
  const released = (message: string): void => peer.finish({ type: 'released', message });
  const terminal = fd === null ? new SocketTerminal(peer.socket, size, released) : new TtyTerminal(fd, size, released);
  peer.scope.defer(() => terminal.release(''));
  return terminal;
}

/** Reads one client's messages, and does what they ask. */
export function servePeer(host: Host, peer: Peer): void {
  let terminal: SocketTerminal | TtyTerminal | undefined;
  let reloadCommand: unknown;
  const refuse = (error: unknown): void => {
    if (peer.scope.closed) return;
    peer.finish(refusedMessage(host.asRefusal(error)));
  };
  const handle = async (message: ClientMessage | undefined): Promise<void> => {
    if (!message) throw tooOld('that message');
    if (message.type === 'ping') return peer.send({ type: 'pong' });
    if (message.type === 'resize') return terminal?.resize(message.size);
    if (message.protocol < OLDEST_PROTOCOL || message.protocol > NEWEST_PROTOCOL)
      throw tooOld(`protocol ${message.protocol}`);
    if (host.closing) return peer.finish({ type: 'closing' });
    if (message.type === 'events') return streamEvents(host, peer);
    if (message.type === 'call') {
      if (message.name === 'reload') reloadCommand = message.args.command;
      const result = await call(host, peer, message);
      return peer.finish({ type: 'result', result, warning: host.warnings.takeForShell() });
    }
    terminal = terminalOf(peer, message);
    await host.attach(terminal, message, message.caller, (focused) => peer.send(focused));
  };
  const reader = new FrameReader(
    {
      message: (json) => void handle(clientMessage.safeParse(json).data).catch(refuse),
      bytes: (bytes) => terminal?.input.emit(bytes),
    },
    LIMITS.messageBytes,
  );
  peer.socket.on('data', (chunk) => {
    if (peer.socket.writableEnded) return;
    try {
      reader.feed(chunk);
    } catch (error) {
      refuse(
        error instanceof SyntaxError
          ? new Refusal('bad-message', 'That message is not JSON. Use the `nsq` command.')
          : error,
      );
    }
  });
  balanceReserve();
  // Whoever has asked for another installation asks the new host again.
  const farewell = (command: string[]): void =>
    peer.finish(
      isDeepStrictEqual(command, reloadCommand)
        ? { type: 'result', result: null, warning: null }
        : { type: 'reloaded' },
    );
  if (host.succession) peer.scope.defer(host.succession.handedOver.listen(farewell));
  peer.send({ ...GREETING, canReload: host.succession !== null, tookOver: host.takeover !== null });
}
