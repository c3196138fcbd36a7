import type { ProcessEntry, ProcessTable } from './process-entry';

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
