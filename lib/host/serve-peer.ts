import { EXIT, Refusal, wrongUsage } from '../errors/refusal';
import { type CallName, calls } from '../protocol/calls';
import { FrameReader } from '../protocol/frames';
import { LIMITS } from '../protocol/limits';
import { type ClientMessage, clientMessage } from '../protocol/messages';
import { BUILD, PROTOCOL, RESTART_ADVICE, VERSION } from '../protocol/version';
import { openTty } from '../system/tty-device';
import { plainLine } from '../text/plain';
import type { Host } from './host';
import type { Peer } from './peer';
import { SocketTerminal } from './socket-terminal';
import { TtyTerminal } from './tty-terminal';

// Thousands of events. A reader this far behind has stopped.
const MAX_UNREAD_EVENT_BYTES = 4 * 1024 * 1024;

const isCallName = (name: string): name is CallName => Object.hasOwn(calls, name);

function tooOld(what: string): Refusal {
  return new Refusal(
    'unknown-to-host',
    `The running host is nsq ${VERSION}, which does not know ${plainLine(what, 80)}. ${RESTART_ADVICE}`,
  );
}

function call(
  host: Host,
  peer: Peer,
  { name, args, caller }: Extract<ClientMessage, { type: 'call' }>,
): Promise<unknown> {
  if (!isCallName(name)) throw tooOld(`"${name}"`);
  // An option that was skipped, such as a deadline, could do harm.
  const unknown = Object.keys(args).find((key) => !Object.hasOwn(calls[name].shape, key));
  if (unknown !== undefined) throw tooOld(`"${unknown}" for "${name}"`);
  const parsed = calls[name].safeParse(args);
  if (!parsed.success) {
    throw wrongUsage(`"${name}" was given a bad ${parsed.error.issues[0]?.path.join('.')}. See \`nsq --help\`.`);
  }
  return host.call(name, parsed.data, { caller, gone: peer.gone() });
}

function streamEvents({ session, ended }: Host, peer: Peer): void {
  for (const { info } of session.agents) peer.send({ type: 'event', event: { type: 'snapshot', agent: info } });
  const stop = session.events.listen((event) => {
    if (peer.socket.writableLength <= MAX_UNREAD_EVENT_BYTES) return peer.send({ type: 'event', event });
    stop();
    const message =
      'Events were not read fast enough, so lines were dropped. Run `nsq events` again for a new snapshot.';
    peer.finish({ type: 'refused', message, exitCode: EXIT.failed });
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
  const refuse = (error: unknown): void => {
    if (peer.scope.closed) return;
    const { message, exitCode } = host.asRefusal(error);
    peer.finish({ type: 'refused', message, exitCode });
  };
  const handle = async (message: ClientMessage | undefined): Promise<void> => {
    if (!message) throw tooOld('that message');
    if (message.type === 'ping') return peer.send({ type: 'pong' });
    if (message.type === 'resize') return terminal?.resize(message.size);
    if (host.closing) return peer.finish({ type: 'closing' });
    if (message.type === 'events') return streamEvents(host, peer);
    if (message.type === 'call') {
      const result = await call(host, peer, message);
      return peer.finish({ type: 'result', result, warning: host.takeWarning() });
    }
    terminal = terminalOf(peer, message);
    await host.attach(terminal, message, message.caller, true);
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
  peer.send({ type: 'hello', protocol: PROTOCOL, version: VERSION, build: BUILD, pid: process.pid });
}
