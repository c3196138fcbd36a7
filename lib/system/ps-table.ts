import { runJob } from './jobs';
import type { ProcessEntry, ProcessTable } from './process-entry';

const COLUMNS = ['pid', 'ppid', 'pgid', 'stat', 'lstart', 'ucomm'].flatMap((column) => ['-o', `${column}=`]);
const LIVING_PROCESS = /^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(.*?:\d\d \d{4}) +(.*\S)/gm;
// A start time must read the same from every shell.
const ENVIRONMENT = { PATH: '/bin:/usr/bin:/usr/sbin', LC_ALL: 'C', TZ: 'UTC' };
// lsof can wait on a mount that has stalled.
const TIMEOUT_MS = 10_000;

async function outputOf(file: string, args: string[]): Promise<string> {
  const { stdout } = await runJob({ file, args, cwd: '/', env: ENVIRONMENT, timeoutMs: TIMEOUT_MS });
  return stdout.toString();
}

async function listProcesses(choice: string[]): Promise<ProcessEntry[]> {
  const output = await outputOf('ps', [...choice, ...COLUMNS]);
  return [...output.matchAll(LIVING_PROCESS)].map(([, pid, parent, group, start = '', name = '']) => ({
    pid: Number(pid),
    name,
    parent: Number(parent),
    group: Number(group),
    leader: Number(group),
    start,
  }));
}

/** For systems with no /proc, such as macOS. */
export const psTable: ProcessTable = {
  some: async (pids) => (pids.length > 0 ? listProcesses(['-p', pids.join(',')]) : []),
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
  async folders() {
    const output = await outputOf('lsof', ['-d', 'cwd', '-Fn']).catch(() => '');
    return new Map(
      [...output.matchAll(/^p(\d+)\n(?:f.*\n)?n(.+)$/gm)].map(([, pid, folder = '']) => [Number(pid), folder]),
    );
  },
  async folderOf(pid) {
    const output = await outputOf('lsof', ['-a', '-d', 'cwd', '-Fn', '-p', `${pid}`]).catch(() => '');
    return /^n(.+)$/m.exec(output)?.[1] ?? null;
  },
};
