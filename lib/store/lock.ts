// The lock is a folder of numbered claims, and the highest holds it for as long as its process lives. A stale claim is
// outbid, never deleted first, so two processes that both find it stale cannot both win.
//
// Beside its claim, a process writes which folder it made that in. So a claim that was copied with NSQ_HOME holds
// nothing in the copy.
//
// The holder can name an heir, the process that follows it when it dies. Nobody else takes the lock while that lives.
import {
  linkSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../errors/refusal';
import { makePrivateFolder, PRIVATE_FILE } from '../system/private-folder';
import type { ProcessId } from '../system/process-entry';
import { identify, living } from '../system/process-table';

const HEIR = 'heir';
const originName = (pid: number): string => `origin-${pid}`;

function unlessMissing<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    throw error;
  }
}

function highestClaim(folder: string): number {
  const names = unlessMissing(() => readdirSync(folder)) ?? [];
  return Math.max(0, ...names.map(Number).filter(Number.isInteger));
}

function wasCopied(folder: string, { pid }: ProcessId): boolean {
  const origin = unlessMissing(() => readFileSync(join(folder, originName(pid)), 'utf8'));
  if (origin === null || origin === folder) return false;
  // One folder can have several paths.
  const [here, there] = [folder, origin].map((path) => statSync(path, { throwIfNoEntry: false }));
  return here?.dev !== there?.dev || here?.ino !== there?.ino;
}

function processIn(file: string): ProcessId | null {
  const [, pid, start] = /^(\d+) (.+)$/.exec(unlessMissing(() => readFileSync(file, 'utf8')) ?? '') ?? [];
  return start === undefined ? null : { pid: Number(pid), start };
}

/** Who made that claim here, alive or not. */
function claimant(folder: string, claim: number): ProcessId | null {
  const found = processIn(join(folder, String(claim)));
  return found && !wasCopied(folder, found) ? found : null;
}

async function livingClaimant(folder: string, claim: number): Promise<ProcessId | null> {
  const found = claimant(folder, claim);
  return found && ((await living([found]))[0] ?? null);
}

export function lockHolder(folder: string): Promise<ProcessId | null> {
  return livingClaimant(folder, highestClaim(folder));
}

/** Ask this before `lockHolder`: an heir that takes the lock stops being one. */
export async function lockHeir(folder: string): Promise<ProcessId | null> {
  const heir = claimant(folder, highestClaim(folder)) && processIn(join(folder, HEIR));
  return heir && ((await living([heir]))[0] ?? null);
}

/** An heir whose holder has died is the same process as the next holder. */
export async function holderOrHeir(folder: string): Promise<ProcessId | null> {
  const heir = await lockHeir(folder);
  return (await lockHolder(folder)) ?? heir;
}

export function nameHeir(folder: string, { pid, start }: ProcessId): void {
  if (!holdsLock(folder)) return;
  const draft = join(folder, `draft-${process.pid}`);
  writeFileSync(draft, `${pid} ${start}`, { mode: PRIVATE_FILE });
  renameSync(draft, join(folder, HEIR));
}

/** Whether the claim that this process made is still there, and the highest. */
export function holdsLock(folder: string): boolean {
  return claimant(folder, highestClaim(folder))?.pid === process.pid;
}

/** The claim is emptied and stays, so that the next one still has to outbid it. */
export function releaseLock(folder: string): void {
  if (holdsLock(folder)) truncateSync(join(folder, String(highestClaim(folder))));
}

/** Holds the lock until it is released or this process ends. False if another holds it, other than the `predecessor`. */
export async function takeLock(folder: string, predecessor?: number): Promise<boolean> {
  const own = await identify(process.pid);
  makePrivateFolder(folder);
  const last = highestClaim(folder);
  const succeeds = predecessor !== undefined && claimant(folder, last)?.pid === predecessor;
  if (!succeeds && ((await lockHeir(folder)) ?? (await livingClaimant(folder, last)))) return false;
  const draft = join(folder, `draft-${process.pid}`);
  const [claim, origin] = [String(last + 1), originName(process.pid)];
  try {
    writeFileSync(join(folder, origin), folder, { mode: PRIVATE_FILE });
    writeFileSync(draft, `${process.pid} ${own?.start}`, { mode: PRIVATE_FILE });
    linkSync(draft, join(folder, claim));
  } catch (error) {
    // ENOENT: the winner has swept our draft away.
    if (codeOf(error) === 'EEXIST' || codeOf(error) === 'ENOENT') return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  if (highestClaim(folder) !== last + 1) return false;
  for (const name of readdirSync(folder)) {
    if (name !== claim && name !== origin) rmSync(join(folder, name), { force: true });
  }
  return true;
}
