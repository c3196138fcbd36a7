import { linkSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../errors/refusal';
import { makePrivateFolder, PRIVATE_FILE } from '../system/private-folder';
import type { ProcessId } from '../system/process-entry';
import { identify, isAlive } from '../system/process-table';

// The lock is a folder of numbered claims, and the highest holds it for as long as its process lives. A stale claim is
// outbid, never deleted first, so two processes that both find it stale cannot both win.

function highestClaim(folder: string): number {
  return Math.max(0, ...readdirSync(folder).map(Number).filter(Number.isInteger));
}

function livingClaimant(folder: string, claim: number): ProcessId | null {
  try {
    const [, pid, start] = /^(\d+) (.+)$/.exec(readFileSync(join(folder, String(claim)), 'utf8')) ?? [];
    const claimant = start === undefined ? null : { pid: Number(pid), start };
    return claimant && isAlive(claimant) ? claimant : null;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    throw error;
  }
}

export function lockHolder(folder: string): ProcessId | null {
  try {
    return livingClaimant(folder, highestClaim(folder));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    throw error;
  }
}

/** Holds the lock until this process ends. False if another holds it. */
export function takeLock(folder: string): boolean {
  makePrivateFolder(folder);
  const last = highestClaim(folder);
  if (livingClaimant(folder, last)) return false;
  const draft = join(folder, `draft-${process.pid}`);
  const claim = String(last + 1);
  try {
    writeFileSync(draft, `${process.pid} ${identify(process.pid)?.start}`, { mode: PRIVATE_FILE });
    linkSync(draft, join(folder, claim));
  } catch (error) {
    // ENOENT: the winner has swept our draft away.
    if (codeOf(error) === 'EEXIST' || codeOf(error) === 'ENOENT') return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  if (highestClaim(folder) !== last + 1) return false;
  for (const name of readdirSync(folder)) if (name !== claim) rmSync(join(folder, name), { force: true });
  return true;
}
