import { existsSync } from 'node:fs';
import { whenDescriptorsAllow } from './descriptors';
import { procTable } from './proc-table';
import type { ProcessId, ProcessTable } from './process-entry';
import { psTable } from './ps-table';

const table = existsSync('/proc/self/stat') ? procTable : psTable;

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

/** Those that have not ended. */
export async function living(targets: ProcessId[]): Promise<ProcessId[]> {
  const entries = await processes.some(targets.map(({ pid }) => pid));
  return targets.filter((target) => entries.some(({ pid, start }) => pid === target.pid && start === target.start));
}
