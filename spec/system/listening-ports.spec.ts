import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { listeningPorts, listeningPortsByLsof } from '../../lib/system/listening-ports';
import { needs } from '../support/needs';

async function listen(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return (server.address() as AddressInfo).port;
}

it('finds the port that a process listens on, and gives it to no other', async () => {
  const port = await listen();
  expect(await listeningPorts([process.pid])).toContain(port);
  expect(await listeningPorts([process.ppid])).not.toContain(port);
});

it('finds it with lsof too, as on macOS', async (context) => {
  needs('lsof', context);
  const port = await listen();
  expect(await listeningPortsByLsof([process.pid])).toContain(port);
});
