// Loaded into a command before its own code. It writes down all that passes over each socket that the command opens.
import { appendFileSync } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';

const { connect } = net;
let connections = 0;

net.connect = (...args) => {
  const socket = connect(...args);
  const connection = connections++;
  const tap = (method, direction) => {
    const original = socket[method].bind(socket);
    socket[method] = (bytes, ...rest) => {
      const line = bytes && JSON.stringify({ connection, direction, base64: bytes.toString('base64') });
      if (line) appendFileSync(join(process.env.HOME, 'socket-tap.jsonl'), `${line}\n`);
      return original(bytes, ...rest);
    };
  };
  tap('write', 'sent');
  tap('push', 'received');
  return socket;
};
