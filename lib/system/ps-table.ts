import { setTimeout as delay } from 'node:timers/promises';
import { runJob } from './jobs';
import type { ProcessEntry, ProcessTable } from './process-entry';

const COLUMNS = ['pid', 'ppid', 'pgid', 'tty', 'stat', 'lstart', 'ucomm'].flatMap((column) => ['-o', `${column}=`]);
const LIVING_PROCESS = /^ *(\d+) +(\d+) +(\d+) +(\S+) +([^Z\s]\S*) +(.*?:\d\d \d{4}) +(.*\S)/gm;
// A start time must read the same from every shell.
const ENVIRONMENT = { PATH: '/bin:/usr/bin:/usr/sbin', LC_ALL: 'C', TZ: 'UTC' };
// lsof can wait on a mount that has stalled.
const TIMEOUT_MS = 10_000;
const LSOF_ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

async function outputOf(file: string, args: string[]): Promise<string> {
  const { stdout } = await runJob({ file, args, cwd: '/', env: ENVIRONMENT, timeoutMs: TIMEOUT_MS });
  return stdout.toString();
}

/** The ps of macOS does not tell a process's session. But all that have one terminal are in the session of its leader. */
async function listProcesses(choice: string[]): Promise<ProcessEntry[]> {
  const rows = [...(await outputOf('ps', [...choice, ...COLUMNS])).matchAll(LIVING_PROCESS)];
  const leaders = new Map(
    rows.flatMap(([, pid, , , terminal, state]) =>
      terminal?.startsWith('?') || !state?.includes('s') ? [] : [[terminal, pid]],
    ),
  );
  return rows.map(([, pid, parent, group, terminal, , start = '', name = '']) => ({
    pid: Number(pid),
    name,
    parent: Number(parent),
    group: Number(group),
    leader: Number(leaders.get(terminal) ?? group),
    start,
  }));
}

let nextLook: { pids: Set<number>; entries: Promise<ProcessEntry[]> } | undefined;
let lastLook: Promise<unknown> = Promise.resolve();

/** Starting a process holds the thread for some milliseconds. So one ps runs at a time, for all who have asked meanwhile. */
async function some(pids: number[]): Promise<ProcessEntry[]> {
  if (pids.length === 0) return [];
  if (!nextLook) {
    const asked = new Set<number>();
    const entries = Promise.all([lastLook, delay(0)]).then(() => {
      nextLook = undefined;
      return listProcesses(['-p', [...asked].join(',')]);
    });
    nextLook = { pids: asked, entries };
    lastLook = entries.catch(() => undefined);
  }
  for (const pid of pids) nextLook.pids.add(pid);
  return (await nextLook.entries).filter(({ pid }) => pids.includes(pid));
}

/** In the C locale, lsof writes each byte outside ASCII as \xNN. */
function unescaped(name: string): string {
  const bytes = name.replace(/\\(?:x(\w\w)|(.))/g, (_all, code: string | undefined, letter: string) =>
    code ? String.fromCharCode(parseInt(code, 16)) : (LSOF_ESCAPES[letter] ?? letter),
  );
  return Buffer.from(bytes, 'latin1').toString();
}

async function foldersOf(choice: string[]): Promise<Map<number, string>> {
  const output = await outputOf('lsof', ['-a', '-d', 'cwd', '-Fn', ...choice]).catch(() => '');
  const found = [...output.matchAll(/^p(\d+)\n(?:f.*\n)?n(.+)$/gm)];
  return new Map(found.map(([, pid, folder = '']) => [Number(pid), unescaped(folder)]));
}

/** For systems with no /proc, such as macOS. */
export const psTable: ProcessTable = {
  some,
  all: () => listProcesses(['-A']),
  async variables(names) {
    const lines = (await outputOf('ps', ['axeww', '-o', 'pid=', '-o', 'command='])).split('\n');
    const variable = new RegExp(` (${names.join('|')})=(\\S*)`, 'g');
    const variablesIn = (line: string): Record<string, string> =>
      Object.fromEntries([...line.matchAll(variable)].map(([, name = '', value = '']) => [name, value]));
    return new Map(lines.map((line) => [parseInt(line), variablesIn(line)]));
  },
  async memoryOf(pids) {
    const output = await outputOf('ps', ['-o', 'pid=', '-o', 'rss=', '-p', pids.join(',')]);
    return new Map([...output.matchAll(/(\d+) +(\d+)/g)].map(([, pid, kb]) => [Number(pid), Number(kb) * 1024]));
  },
  confinementOf: () => Promise.resolve(''),
  foregroundOf: async (pid) => Number(await outputOf('ps', ['-o', 'tpgid=', '-p', `${pid}`])) || null,
  folders: () => foldersOf([]),
  folderOf: async (pid) => (await foldersOf(['-p', `${pid}`])).get(pid) ?? null,
};
