import { readFileSync } from 'node:fs';
import { readdir, readFile, readlink } from 'node:fs/promises';
import type { ProcessEntry, ProcessTable } from './process-entry';

const nothing = (): null => null;
let bootId: string | undefined;

/** The name in brackets may hold anything, so fields are counted from its end. */
function statFields(stat: string | null): string[] | undefined {
  return stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
}

function parseStat(pid: number, stat: string | null): ProcessEntry | null {
  const fields = statFields(stat);
  if (!fields?.[19] || fields[0] === 'Z' || fields[0] === 'X') return null;
  bootId ??= readOrNull('/proc/sys/kernel/random/boot_id')?.trim() ?? '';
  return { pid, start: `${bootId}/${fields[19]}`, parent: Number(fields[1]), leader: Number(fields[3]) };
}

function readOrNull(file: string): string | null {
  try {
    return readFileSync(file, 'latin1');
  } catch {
    return null;
  }
}

async function readEach(file: string): Promise<[number, string | null][]> {
  const pids = (await readdir('/proc')).map(Number).filter(Number.isInteger);
  const results: [number, string | null][] = [];
  // A few at a time, so that a machine with thousands of processes does not use up our descriptors.
  const reader = async (): Promise<void> => {
    for (let pid; (pid = pids.pop());)
      results.push([pid, await readFile(`/proc/${pid}/${file}`, 'utf8').catch(nothing)]);
  };
  await Promise.all(Array.from({ length: 8 }, reader));
  return results;
}

export const procTable: ProcessTable = {
  one: (pid) => parseStat(pid, readOrNull(`/proc/${pid}/stat`)),
  all: async () => (await readEach('stat')).flatMap(([pid, stat]) => parseStat(pid, stat) ?? []),
  async withVariable(name) {
    const found = new Map<number, string>();
    for (const [pid, environment] of await readEach('environ')) {
      const entry = environment?.split('\0').find((each) => each.startsWith(`${name}=`));
      if (entry) found.set(pid, entry.slice(name.length + 1));
    }
    return found;
  },
  folderOf: (pid) => readlink(`/proc/${pid}/cwd`).catch(nothing),
  foregroundOf: (pid) => Promise.resolve(Number(statFields(readOrNull(`/proc/${pid}/stat`))?.[5]) || null),
};
