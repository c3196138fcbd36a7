import { readFileSync } from 'node:fs';
import { readdir, readFile, readlink } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import { isOutOfDescriptors } from '../errors/system-errors';
import type { ProcessEntry, ProcessTable } from './process-entry';

// A few at a time, so that a machine with thousands of processes does not use up our descriptors.
const fewAtOnce = pLimit(6);
// About a millisecond of work, after which keys and panes get their turn.
const STATS_AT_A_TIME = 50;
let bootId: string | undefined;

/** The process has ended, or is another user's. For want of a descriptor, nothing is known of it. */
function nullIfGone(error: unknown): null {
  if (isOutOfDescriptors(error)) throw error;
  return null;
}

/** The kernel answers for these files from memory, so they are read at once. */
function readNow(file: string): string | null {
  try {
    return readFileSync(file, 'latin1');
  } catch (error) {
    return nullIfGone(error);
  }
}

/** The name in brackets may hold anything, so fields are counted from its end. */
function statFields(stat: string): string[] {
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

function parseStat(pid: number, stat: string | null): ProcessEntry[] {
  if (stat === null) return [];
  const fields = statFields(stat);
  if (!fields[19] || fields[0] === 'Z' || fields[0] === 'X') return [];
  bootId ??= readNow('/proc/sys/kernel/random/boot_id')?.trim() ?? '';
  const name = stat.slice(stat.indexOf('(') + 1, stat.lastIndexOf(')'));
  const [parent = 0, group = 0, leader = 0] = fields.slice(1, 4).map(Number);
  return [{ pid, name, start: `${bootId}/${fields[19]}`, parent, group, leader }];
}

const allPids = async (): Promise<number[]> => (await readdir('/proc')).map(Number).filter(Number.isInteger);
const folderOf = (pid: number): Promise<string | null> => readlink(`/proc/${pid}/cwd`).catch(() => null);

async function folders(): Promise<Map<number, string>> {
  const found = new Map<number, string>();
  for (const pid of await allPids()) {
    const folder = await folderOf(pid);
    if (folder !== null) found.set(pid, folder);
  }
  return found;
}

const some = (pids: number[]): ProcessEntry[] => pids.flatMap((pid) => parseStat(pid, readNow(`/proc/${pid}/stat`)));

async function all(): Promise<ProcessEntry[]> {
  const pids = await allPids();
  const entries: ProcessEntry[] = [];
  for (let first = 0; first < pids.length; first += STATS_AT_A_TIME) {
    if (first > 0) await setImmediate();
    entries.push(...some(pids.slice(first, first + STATS_AT_A_TIME)));
  }
  return entries;
}

/** An environment lies in its process's own memory, so reading it may have to wait. */
async function variables(names: string[]): ReturnType<ProcessTable['variables']> {
  const read = async (pid: number): Promise<[number, Record<string, string>]> => {
    const environment = await readFile(`/proc/${pid}/environ`, 'utf8').catch(nullIfGone);
    return [pid, pickVariables(environment ?? '', names)];
  };
  return new Map(await Promise.all((await allPids()).map((pid) => fewAtOnce(read, pid))));
}

function pickVariables(environment: string, names: string[]): Record<string, string> {
  const entries = environment.split('\0').flatMap((entry) => {
    const name = names.find((each) => entry.startsWith(`${each}=`));
    return name === undefined ? [] : [[name, entry.slice(name.length + 1)] as const];
  });
  return Object.fromEntries(entries);
}

async function confinementOf(pid: number): Promise<string> {
  const limits = readNow(`/proc/${pid}/status`)?.match(/^(Uid|NoNewPrivs|Seccomp\w*|CapBnd):.*/gm) ?? [];
  const namespaces = ['mnt', 'net', 'user'].map((kind) => readlink(`/proc/${pid}/ns/${kind}`).catch(() => ''));
  return [...limits, ...(await Promise.all(namespaces))].join();
}

function residentBytes(pid: number): number {
  return Number(/^VmRSS:\s+(\d+)/m.exec(readNow(`/proc/${pid}/status`) ?? '')?.[1] ?? 0) * 1024;
}

export const procTable: ProcessTable = {
  some: (pids) => Promise.resolve(some(pids)),
  all,
  variables,
  memoryOf: (pids) => Promise.resolve(new Map(pids.map((pid) => [pid, residentBytes(pid)]))),
  folderOf,
  folders,
  confinementOf,
  foregroundOf: (pid) => Promise.resolve(Number(statFields(readNow(`/proc/${pid}/stat`) ?? '')[5]) || null),
};
