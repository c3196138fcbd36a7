import { existsSync, readFileSync } from 'node:fs';
import { readdir, readFile, readlink } from 'node:fs/promises';

/** A pid is used again, so a process is known by its start too. */
export interface ProcessId {
  pid: number;
  start: string;
}

export interface ProcessEntry extends ProcessId {
  parent: number;
  /** Its session where the system tells that, else its process group. */
  leader: number;
}

/** Living processes only: a zombie has ended. */
export interface ProcessTable {
  one(pid: number): ProcessEntry | null;
  all(): Promise<ProcessEntry[]>;
  /** The value that each process with this variable was started with. */
  withVariable(name: string): Promise<Map<number, string>>;
  folderOf(pid: number): Promise<string | null>;
  /** The process group that has its terminal. */
  foregroundOf(pid: number): Promise<number | null>;
}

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

const PS_COLUMNS = ['-o', 'pid=', '-o', 'ppid=', '-o', 'pgid=', '-o', 'stat=', '-o', 'lstart='];
// A start time must read the same from every shell.
const PS_OPTIONS = {
  env: { PATH: '/bin:/usr/bin:/usr/sbin', LC_ALL: 'C', TZ: 'UTC' },
  encoding: 'utf8',
  maxBuffer: Infinity,
} as const;
const children = (): typeof import('node:child_process') => process.getBuiltinModule('node:child_process');

function outputOf(file: string, args: string[]): Promise<string> {
  return new Promise((resolve) => children().execFile(file, args, PS_OPTIONS, (_error, stdout) => resolve(stdout)));
}

function parsePs(output: string): ProcessEntry[] {
  return [...output.matchAll(/^ *(\d+) +(\d+) +(\d+) +([^Z\s]\S*) +(.*\S)/gm)].map((match) => ({
    pid: Number(match[1]),
    parent: Number(match[2]),
    leader: Number(match[3]),
    start: match[5] ?? '',
  }));
}

/** For systems with no /proc, such as macOS. */
export const psTable: ProcessTable = {
  one: (pid) => parsePs(children().spawnSync('ps', [...PS_COLUMNS, '-p', String(pid)], PS_OPTIONS).stdout)[0] ?? null,
  all: async () => parsePs(await outputOf('ps', ['-A', ...PS_COLUMNS])),
  async withVariable(name) {
    const output = await outputOf('ps', ['axeww', '-o', 'pid=', '-o', 'command=']);
    const matches = output.matchAll(new RegExp(`^ *(\\d+) .* ${name}=(\\S*)`, 'gm'));
    return new Map([...matches].map((match) => [Number(match[1]), match[2] ?? '']));
  },
  foregroundOf: async (pid) => Number(await outputOf('ps', ['-o', 'tpgid=', '-p', `${pid}`])) || null,
  folderOf: async (pid) =>
    /^n(.+)$/m.exec(await outputOf('lsof', ['-a', '-d', 'cwd', '-Fn', '-p', `${pid}`]))?.[1] ?? null,
};

export const processes = existsSync('/proc/self/stat') ? procTable : psTable;

export function identify(pid: number): ProcessId | null {
  const entry = processes.one(pid);
  return entry && { pid, start: entry.start };
}

export function isAlive({ pid, start }: ProcessId): boolean {
  return processes.one(pid)?.start === start;
}
