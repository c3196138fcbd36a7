import { existsSync } from 'node:fs';
import { procTable } from './proc-table';
import type { ProcessId } from './process-entry';
import { psTable } from './ps-table';

export const processes = existsSync('/proc/self/stat') ? procTable : psTable;

export async function identify(pid: number): Promise<ProcessId | null> {
  const [entry] = await processes.some([pid]);
  return entry ? { pid, start: entry.start } : null;
}

/** Those that have not ended. */
export async function living(targets: ProcessId[]): Promise<ProcessId[]> {
  const entries = await processes.some(targets.map(({ pid }) => pid));
  return targets.filter((target) => entries.some(({ pid, start }) => pid === target.pid && start === target.start));
}
