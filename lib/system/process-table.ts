import { existsSync } from 'node:fs';
import { procTable } from './proc-table';
import type { ProcessId } from './process-entry';
import { psTable } from './ps-table';

export const processes = existsSync('/proc/self/stat') ? procTable : psTable;

export function identify(pid: number): ProcessId | null {
  const entry = processes.one(pid);
  return entry && { pid, start: entry.start };
}

export function isAlive({ pid, start }: ProcessId): boolean {
  return processes.one(pid)?.start === start;
}
