import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { processes } from '../../lib/system/process-table';
import { endTree } from '../../lib/system/process-tree';
import type { Multiplexer, Stage } from './multiplexers';
import { BenchTerminal } from './terminal';

const MARK = 'BENCH_RUN';
const MS_A_TICK = 10;
const READY = 'pane-ready';
const PATIENCE_MS = 300_000;

export function procText(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return ''; // A pane's short-lived child.
  }
}

/** One multiplexer on one piece of work, in a folder of its own. */
export class Run implements Stage {
  readonly folder = mkdtempSync('/tmp/nsq-bench-');
  readonly env: Record<string, string> = {
    HOME: this.folder,
    TMPDIR: this.folder,
    PATH: `${this.folder}:/usr/bin:/bin`,
    SHELL: '/bin/sh',
    LANG: 'C.UTF-8',
    TERM: 'xterm-256color',
    COLORTERM: 'truecolor',
    [MARK]: this.folder,
  };
  terminal: BenchTerminal;

  constructor(readonly multiplexer: Multiplexer) {}

  readonly write = (name: string, text: string): string => {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode: 0o700 });
    return path;
  };

  readonly exec = async (file: string, ...args: string[]): Promise<string> =>
    (await promisify(execFile)(file, args, { env: this.env, cwd: this.folder })).stdout;

  /** Starts it with a pane for each shell script, and returns how long the first took to show. */
  async start(scripts: string[], history = 10_000): Promise<number> {
    const panes = scripts.map((script, index) =>
      this.write(
        `pane-${index}`,
        `#!/bin/sh\necho ${READY}-${index}.\n: > started-${index}\ncd '${this.folder}'\n${script}\n`,
      ),
    );
    this.terminal = new BenchTerminal(this.multiplexer.prepare(this, panes, history), this.folder, this.env);
    const firstShownAt = await this.terminal.shows(`${READY}-0.`);
    await this.multiplexer.addRest?.(this, panes);
    await this.untilFiles(scripts.map((_, index) => `started-${index}`));
    await this.terminal.shows(...scripts.slice(0, 4).map((_, index) => `${READY}-${index}.`));
    return firstShownAt - this.terminal.started;
  }

  /** Detaches and attaches, and returns how long it took until the screen had these again. */
  async reattach(...texts: string[]): Promise<number> {
    for (const key of this.multiplexer.detachKeys) {
      this.terminal.type(key);
      // Two keys in one read are a paste to some.
      await delay(100);
    }
    await this.terminal.exited;
    this.terminal = new BenchTerminal(this.multiplexer.attach(this), this.folder, this.env);
    return (await this.terminal.shows(...texts)) - this.terminal.started;
  }

  async untilFiles(names: string[]): Promise<void> {
    for (
      const deadline = Date.now() + PATIENCE_MS;
      !names.every((name) => existsSync(join(this.folder, name)));
      await delay(20)
    ) {
      if (Date.now() > deadline) throw new Error(`A pane never got as far as ${names[0]}:\n${this.terminal.screen()}`);
    }
  }

  /** Until start-up work is over: half a second with no CPU to speak of. */
  async settle(): Promise<void> {
    for (
      let before = -Infinity, now, tries = 0;
      (now = await this.cpuMs()) - before > MS_A_TICK && tries < 60;
      before = now, tries++
    )
      await delay(500);
  }

  /** Of all its processes, its clients included. */
  cpuMs(): Promise<number> {
    return this.sum('stat', (stat) => {
      const [user, system] = stat
        .slice(stat.lastIndexOf(')') + 2)
        .split(' ')
        .slice(11)
        .map(Number);
      return (user + system) * MS_A_TICK;
    });
  }

  memoryMb(): Promise<number> {
    return this.sum('smaps_rollup', (rollup) => Number(/^Pss: +(\d+)/m.exec(rollup)[1]) / 1024);
  }

  async close(): Promise<void> {
    const roots = await processes.some(await this.pids());
    await this.multiplexer.stop(this).catch(() => {});
    this.terminal?.close();
    await endTree({ roots, marked: () => false });
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Those that carry its mark, and their parents that are waiters of nsq, which have no environment. */
  async pids(): Promise<number[]> {
    const variables = await processes.variables([MARK]);
    const marked = [...variables].flatMap(([pid, values]) => (values[MARK] === this.folder ? pid : []));
    const parents = new Set((await processes.some(marked)).map(({ parent }) => parent));
    return [...marked, ...[...parents].filter((pid) => procText(pid, 'cmdline').includes('\0nsq-waiter\0'))];
  }

  private async sum(file: string, read: (text: string) => number): Promise<number> {
    const own = (await this.pids()).filter((pid) => this.multiplexer.owns(procText(pid, 'cmdline')));
    if (own.length < 2)
      throw new Error(`Found ${own.length} processes of ${this.multiplexer.name}, and it has a server and a client.`);
    return own.reduce((total, pid) => total + read(procText(pid, file)), 0);
  }
}
