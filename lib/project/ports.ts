// A block of ports for each checkout in each session. All sessions share one list, so no two get the same block.
import { createServer } from 'node:net';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { codeOf, Refusal } from '../errors/refusal';
import { exists } from '../git/files';
import { readJson, writeJson } from '../git/records';
import { digestOf } from '../git/shown';
import { Serial } from '../lifetime/serial';
import type { SessionPaths } from '../protocol/paths';
import { withLock } from '../store/waiting-lock';

export const BLOCK_PORTS = 10;
// Above the ports that servers take by default, and below those that the system hands to outgoing connections.
const FIRST_PORT = 20_000;
const BLOCKS = 1000;
// Another host holds the list for milliseconds, unless it has been suspended.
const LOCK_PATIENCE_MS = 5000;

const claimsSchema = z.array(z.looseObject({ port: z.int(), session: z.string(), folder: z.string() }));
type Claim = z.infer<typeof claimsSchema>[number];

const claiming = new Serial();

function isFreeAt(host: string, port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    // Any other error says that the machine has no such address.
    server.once('error', (error) => resolve(codeOf(error) !== 'EADDRINUSE'));
    server.listen({ host, port }, () => server.close(() => resolve(true)));
  });
}

async function isBlockFree(first: number): Promise<boolean> {
  for (let port = first; port < first + BLOCK_PORTS; port++) {
    if (!(await isFreeAt('127.0.0.1', port)) || !(await isFreeAt('::1', port))) return false;
  }
  return true;
}

/** A folder that is gone keeps its block while there are plenty, since a worktree can come back from the trash. */
async function claimsToKeep(claims: Claim[]): Promise<Claim[]> {
  if (claims.length < BLOCKS / 2) return claims;
  const areThere = await Promise.all(claims.map(({ folder }) => exists(folder).catch(() => true)));
  return claims.filter((_, index) => areThere[index]);
}

/** The search begins at a place of the folder's own, so that other users of nsq on the machine seldom meet it. */
async function freeBlock(claims: Claim[], seed: string[]): Promise<number> {
  const start = parseInt(digestOf(seed).slice(0, 8), 16);
  for (let step = 0; step < BLOCKS; step++) {
    const port = FIRST_PORT + ((start + step) % BLOCKS) * BLOCK_PORTS;
    if (!claims.some((claim) => claim.port === port) && (await isBlockFree(port))) return port;
  }
  throw new Refusal('no-free-ports', `All ${BLOCKS} blocks of ports are taken. Remove some worktrees.`);
}

/** The first port of the block of a folder, which is a real path. */
export async function portOf({ home, name: session }: SessionPaths, folder: string): Promise<number> {
  const file = join(home, 'ports', 'blocks.json');
  const read = async (): Promise<Claim[]> => (await readJson(file, claimsSchema)) ?? [];
  const portIn = (claims: Claim[]): number | undefined =>
    claims.find((claim) => claim.session === session && claim.folder === folder)?.port;
  const claim = async (): Promise<number> => {
    const claims = await read();
    const known = portIn(claims);
    if (known !== undefined) return known;
    const kept = await claimsToKeep(claims);
    const port = await freeBlock(kept, [home, session, folder]);
    await writeJson(file, [...kept, { port, session, folder }]);
    return port;
  };
  const lock = join(home, 'ports', 'lock');
  return portIn(await read()) ?? claiming.run(() => withLock(lock, AbortSignal.timeout(LOCK_PATIENCE_MS), claim));
}
