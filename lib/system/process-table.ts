import { existsSync } from 'node:fs';
import { codeOf } from '../errors/refusal';
import { whenDescriptorsAllow } from './descriptors';
import { procTable } from './proc-table';
import type { ProcessId, ProcessTable } from './process-entry';
import { psTable } from './ps-table';

export const hasProc = existsSync('/proc/self/stat');
const table = hasProc ? procTable : psTable;

export const processes: ProcessTable = {
  ...table,
  some: (pids) => whenDescriptorsAllow(() => table.some(pids)),
  all: () => whenDescriptorsAllow(() => table.all()),
  variables: (names) => whenDescriptorsAllow(() => table.variables(names)),
};

export async function identify(pid: number): Promise<ProcessId | null> {
  const [entry] = await processes.some([pid]);
  return entry ? { pid, start: entry.start } : null;
}

/** Costs no more than a system call. A zombie counts, and so does another process that has been given the pid. */
export function isPidInUse(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Those that have not ended. */
export async function living(targets: ProcessId[]): Promise<ProcessId[]> {
  const entries = await processes.some(targets.map(({ pid }) => pid).filter(isPidInUse));
  return targets.filter((target) => entries.some(({ pid, start }) => pid === target.pid && start === target.start));
}
