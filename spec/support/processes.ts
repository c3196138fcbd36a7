import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** By `ps`, and so apart from what nsq itself believes. A zombie has ended. */
export function isRunning(pid: number): boolean {
  return /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout);
}

/** The hosts and keepers whose arguments name that folder, as lines of `ps`. */
export function hostsAndKeepers(home: string): string[] {
  const { stdout } = spawnSync('ps', ['-ww', '-A', '-o', 'pid=,args='], { encoding: 'utf8' });
  return stdout.split('\n').filter((line) => line.includes('start-host.js') && line.includes(`"${home}"`));
}

export function parentOf(pid: number): number {
  return Number(spawnSync('ps', ['-o', 'ppid=', '-p', String(pid)], { encoding: 'utf8' }).stdout);
}

/** The keeper that a lock's folder names, if it runs. */
export function heir(lock: string): { pid: number; start: string } | null {
  const [, pid, start] =
    /^(\d+) (.+)$/.exec(existsSync(join(lock, 'heir')) ? readFileSync(join(lock, 'heir'), 'utf8') : '') ?? [];
  return pid && isRunning(Number(pid)) ? { pid: Number(pid), start } : null;
}

/** The process with the highest claim in a lock's folder, if it runs. */
export function claimant(lock: string): { pid: number; start: string } | null {
  const claim = Math.max(0, ...(existsSync(lock) ? readdirSync(lock) : []).map(Number).filter(Number.isInteger));
  if (claim === 0) return null;
  const [, pid, start] = /^(\d+) (.+)$/.exec(readFileSync(join(lock, String(claim)), 'utf8'));
  return isRunning(Number(pid)) ? { pid: Number(pid), start } : null;
}
