import { connect } from 'node:net';
import { FrameReader, messageFrame } from '../../lib/protocol/frames';
import type { Sandbox } from './sandbox';

/** A call straight to the socket, for where a thousand starts of Node would be all that a spec measured. */
export async function callHost(box: Sandbox, name: string, args: object) {
  const socket = connect(box.paths().socket);
  socket.write(messageFrame({ type: 'call', protocol: 1, caller: { env: box.env, cwd: box.project }, name, args }));
  let reply;
  new FrameReader({ message: (message) => (reply = message), bytes: () => {} }).feed(
    Buffer.concat(await socket.toArray()),
  );
  if (reply.type !== 'result') throw new Error(`${name}: ${reply.message}`);
  return reply.result;
}
