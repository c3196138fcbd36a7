import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** By `ps`, and so apart from what nsq itself believes. A zombie has ended. */
export function isRunning(pid: number): boolean {
  return /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout);
}

/** The process with the highest claim in a lock's folder, if it runs. */
export function claimant(lock: string): { pid: number; start: string } | null {
  const claim = Math.max(0, ...(existsSync(lock) ? readdirSync(lock) : []).map(Number).filter(Number.isInteger));
  if (claim === 0) return null;
  const [, pid, start] = /^(\d+) (.+)$/.exec(readFileSync(join(lock, String(claim)), 'utf8'));
  return isRunning(Number(pid)) ? { pid: Number(pid), start } : null;
}
