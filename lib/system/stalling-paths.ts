// A path that a user or an agent chose can be on a network mount that has stalled. A file call on it cannot be
// cancelled, and holds one of Node's file threads until the mount is back. So each is given a time limit here, and
// together they never take the threads that saving the session needs.
import type { Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import pLimit from 'p-limit';
import { Refusal } from '../errors/refusal';
import { plainLine } from '../text/plain';
import { FILE_THREADS } from './file-threads';

// Longer than a sleeping disk takes to spin up.
const PATIENCE_MS = 5000;
const RESERVED_THREADS = 4;

const inFreeThread = pLimit(FILE_THREADS - RESERVED_THREADS);
const overdue = new Set<{ path: string }>();

function stalled(path: string): Refusal {
  return new Refusal('path-stalled', `${plainLine(path)} does not answer. Check the disk or mount that it is on.`);
}

export function isStalled(error: unknown): boolean {
  return error instanceof Refusal && error.code === 'path-stalled';
}

export function hasStalledCalls(): boolean {
  return inFreeThread.activeCount > 0;
}

/**
 * Runs `work`, which makes one asynchronous file call at a time on that path. Rejects if it takes too long, and at once
 * while earlier work on the path, or on a folder above it, is still overdue.
 */
export function unlessStalled<T>(path: string, work: () => Promise<T>, patienceMs = PATIENCE_MS): Promise<T> {
  if ([...overdue].some((other) => `${path}/`.startsWith(`${other.path}/`))) return Promise.reject(stalled(path));
  const call = { path };
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      overdue.add(call);
      reject(stalled(path));
    }, patienceMs);
    void inFreeThread(async () => {
      if (!overdue.has(call)) await work().then(resolve);
    })
      .catch(reject)
      .finally(() => {
        clearTimeout(timer);
        overdue.delete(call);
      });
  });
}

/** Null where there is nothing. Rejects if the path has stalled. */
function statOf(path: string): Promise<Stats | null> {
  return unlessStalled(path, () => stat(path).catch(() => null));
}

export async function exists(path: string): Promise<boolean> {
  return (await statOf(path)) !== null;
}

export async function isFolder(path: string): Promise<boolean> {
  return (await statOf(path))?.isDirectory() ?? false;
}
