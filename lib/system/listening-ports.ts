import { readdir, readFile, readlink } from 'node:fs/promises';
import { runJob } from './jobs';
import { hasProc } from './process-table';

const LISTENING = '0A';
const LSOF_TIMEOUT_MS = 10_000;

async function socketsOf(pid: number): Promise<string[]> {
  const sockets: string[] = [];
  for (const fd of await readdir(`/proc/${pid}/fd`).catch(() => [])) {
    const inode = /^socket:\[(\d+)\]$/.exec(await readlink(`/proc/${pid}/fd/${fd}`).catch(() => ''))?.[1];
    if (inode) sockets.push(inode);
  }
  return sockets;
}

async function fromProc(pids: number[]): Promise<number[]> {
  const sockets = new Set((await Promise.all(pids.map(socketsOf))).flat());
  const tables = await Promise.all(
    ['tcp', 'tcp6'].map((name) => readFile(`/proc/net/${name}`, 'utf8').catch(() => '')),
  );
  return tables
    .flatMap((table) => table.split('\n'))
    .flatMap((row) => {
      const [, address = '', , state, , , , , , inode = ''] = row.trim().split(/\s+/);
      return state === LISTENING && sockets.has(inode) ? parseInt(address.split(':')[1] ?? '', 16) : [];
    });
}

export async function listeningPortsByLsof(pids: number[]): Promise<number[]> {
  const args = ['-a', '-n', '-P', '-iTCP', '-sTCP:LISTEN', '-Fn', '-p', pids.join(',')];
  const env = { PATH: '/bin:/usr/bin:/usr/sbin' };
  const { stdout } = await runJob({ file: 'lsof', args, cwd: '/', env, timeoutMs: LSOF_TIMEOUT_MS });
  return [...stdout.toString().matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => Number(port));
}

/** The TCP ports that these processes listen on, the lowest first. */
export async function listeningPorts(pids: number[]): Promise<number[]> {
  if (pids.length === 0) return [];
  const ports = await (hasProc ? fromProc(pids) : listeningPortsByLsof(pids));
  return ports.sort((a, b) => a - b);
}
