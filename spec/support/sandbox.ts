import { execFile, spawn, spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { SessionEvent, AgentInfo } from '../../lib/protocol/agent-info';
import { sessionPaths } from '../../lib/protocol/paths';
import { processes } from '../../lib/system/process-table';
import { signalProcesses, untilEnded } from '../../lib/system/process-tree';
import { claimant, heir, hostsAndKeepers } from './processes';
import { type TerminalOptions, UserTerminal } from './user-terminal';

export const NSQ = join(import.meta.dirname, '../../bin/nsq.js');

export const MACOS_PATHS = join(import.meta.dirname, 'macos-paths.cjs');

/** The variable that loads these files into each nsq, with the macOS paths where the whole run is to take them. */
export function preloading(...files: string[]): Record<string, string> {
  const all = new Set([...(process.env.NSQ_SPEC_MACOS_PATHS ? [MACOS_PATHS] : []), ...files]);
  return all.size > 0 ? { NODE_OPTIONS: [...all].map((file) => `--require "${file}"`).join(' ') } : {};
}

interface Ran {
  code: number;
  stdout: string;
  stderr: string;
}

interface RunOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
  input?: string;
  /** Another build's `bin/nsq.js`. */
  build?: string;
}

/** A user of nsq with a scratch HOME and NSQ_HOME, and nothing of the real environment. */
export class Sandbox {
  // Not TMPDIR: on macOS that is too long for a socket, and the usual case is the one to test.
  readonly root = realpathSync(mkdtempSync('/tmp/nsq-spec-'));
  readonly home = join(this.root, 'home');
  readonly project = join(this.root, 'project');
  /** First on PATH. */
  readonly bin = join(this.root, 'bin');
  /** Every command gets this. Change it freely. */
  readonly env: Record<string, string>;
  private readonly cleanups: (() => unknown)[] = [];

  constructor(env: Record<string, string> = {}) {
    for (const folder of [this.home, this.project, this.bin]) mkdirSync(folder);
    this.script('node', `exec '${process.execPath}' "$@"`);
    this.script('nsq', `exec '${process.execPath}' '${NSQ}' "$@"`);
    this.env = {
      HOME: this.home,
      NSQ_HOME: join(this.root, 'nsq'),
      PATH: `${this.bin}:/usr/bin:/bin`,
      SHELL: '/bin/sh',
      PS1: '$ ',
      LANG: 'C.UTF-8',
      TERM: 'xterm-256color',
      COLORTERM: 'truecolor',
      ...preloading(),
      ...env,
    };
  }

  paths(session = 'default') {
    return sessionPaths(this.env.NSQ_HOME, session);
  }

  write(file: string, text: string | Buffer): string {
    const path = file.startsWith('/') ? file : join(this.project, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    return path;
  }

  /** Empty if there is no such file yet. */
  read(file: string): string {
    try {
      return readFileSync(file.startsWith('/') ? file : join(this.project, file), 'utf8');
    } catch {
      return '';
    }
  }

  /** Puts a shell script on PATH. */
  script(name: string, body: string): string {
    const path = this.write(join(this.bin, name), `#!/bin/sh\n${body}\n`);
    chmodSync(path, 0o755);
    return path;
  }

  config(toml: string): void {
    this.write(join(this.env.NSQ_HOME, 'config.toml'), toml);
  }

  /** Runs the built nsq with no terminal, whatever its exit code. */
  try(args: string[], { env, cwd = this.project, input = '', build = NSQ }: RunOptions = {}): Promise<Ran> {
    return new Promise((resolve) => {
      const options = { cwd, env: { ...this.env, ...env }, maxBuffer: Infinity };
      const child = execFile(process.execPath, [build, ...args], options, (error, stdout, stderr) =>
        resolve({ code: error ? Number(error.code ?? -1) : 0, stdout, stderr }),
      );
      child.stdin.on('error', () => {}).end(input);
    });
  }

  /** Its output, trimmed. Throws unless it exits 0. */
  async nsq(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.try(args);
    if (code !== 0) throw new Error(`nsq ${args.join(' ').slice(0, 200)} exited ${code}: ${stderr}${stdout}`);
    return stdout.trimEnd();
  }

  /** `nsq run`, giving the new agent. */
  async run(...args: string[]): Promise<AgentInfo> {
    return JSON.parse(await this.nsq('run', '--json', ...args));
  }

  /** Opens the user's shell in a tab of its own, under this name. */
  async shell(name: string): Promise<void> {
    await this.nsq('up');
    await this.nsq('layout', 'new-tab');
    await this.nsq('set', (await this.agents()).at(-1).name, '--name', name);
  }

  async agents(): Promise<AgentInfo[]> {
    return JSON.parse(await this.nsq('ls', '--json'));
  }

  async agent(name: string): Promise<AgentInfo | undefined> {
    return (await this.agents()).find((agent) => agent.name === name);
  }

  /** Waits until the agent has these fields. */
  async until(name: string, fields: Partial<Record<keyof AgentInfo, unknown>>): Promise<AgentInfo> {
    let agent;
    await expect.poll(async () => (agent = await this.agent(name))).toMatchObject(fields);
    return agent;
  }

  async untilPaneShows(name: string, text: string | RegExp): Promise<void> {
    await expect.poll(() => this.nsq('peek', name)).toMatch(text);
  }

  /** Follows `nsq events`. The host must be up with an agent, whose snapshot this waits for. */
  async events() {
    const child = spawn(process.execPath, [NSQ, 'events'], { env: this.env, stdio: ['ignore', 'pipe', 'ignore'] });
    const exited = new Promise<number | null>((resolve) => child.on('close', resolve));
    this.defer(() => child.kill() && exited);
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (text) => (output += text));
    const all = (): SessionEvent[] =>
      output
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    /** One agent's statuses in order, each change once. */
    const statuses = (name: string) =>
      all()
        .flatMap(({ agent }) => (agent.name === name ? agent.status : []))
        .filter((status, index, list) => status !== list[index - 1]);
    await expect.poll(() => all().length).toBeGreaterThan(0);
    return { all, statuses, exited };
  }

  /** Runs nsq in a real PTY. */
  open(args: string[] = [], options: Partial<TerminalOptions> = {}): UserTerminal {
    return this.terminal([process.execPath, NSQ, ...args], options);
  }

  /** Runs any program in a real PTY: a shell, to type `nsq` at. */
  terminal(command: string[], options: Partial<TerminalOptions> = {}): UserTerminal {
    const env = { ...this.env, ...options.env };
    const terminal = new UserTerminal(command, { cols: 120, rows: 36, cwd: this.project, ...options, env });
    this.defer(() => terminal.close());
    return terminal;
  }

  host(session = 'default') {
    return claimant(this.paths(session).lock);
  }

  keeper(session = 'default') {
    return heir(this.paths(session).lock);
  }

  /** `kill -9` of the host and its keeper, so that no host takes over, as after a reboot. */
  async crash(): Promise<void> {
    const host = this.host();
    if (!host) throw new Error('There is no host to kill.');
    await signalProcesses([host], 'SIGSTOP');
    // By their arguments, since the lock may not name a keeper that has only just started.
    const listed = spawnSync('ps', ['-ww', '-A', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' }).stdout;
    const pids = [...listed.matchAll(new RegExp(`^ *(\\d+) +${host.pid} .* nsq-keeper `, 'gm'))].map(([, pid]) =>
      Number(pid),
    );
    const victims = [...(await processes.some(pids)), host];
    await signalProcesses(victims, 'SIGKILL');
    await untilEnded(victims, 30_000);
  }

  /** `kill -9` of the host alone. Its keeper becomes the next. */
  async killHost(): Promise<void> {
    const host = this.host();
    if (!host) throw new Error('There is no host to kill.');
    await signalProcesses([host], 'SIGKILL');
    await untilEnded([host], 30_000);
  }

  /** Runs before the hosts are stopped, the latest first. */
  defer(cleanup: () => unknown): void {
    this.cleanups.push(cleanup);
  }

  async close(): Promise<void> {
    for (const cleanup of this.cleanups.splice(0).reverse()) await cleanup();
    const { stdout } = await this.try(['sessions', '--json'], { cwd: '/' });
    for (const { name } of JSON.parse(stdout || '[]')) await this.try(['down', '--force', '-s', name], { cwd: '/' });
    // A host that `sessions` did not list, as in a folder that a spec has moved or deleted.
    const strays = await processes.some(hostsAndKeepers(this.env.NSQ_HOME).map((line) => parseInt(line)));
    await signalProcesses(strays, 'SIGTERM');
    await untilEnded(strays, 30_000);
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** A sandbox that ends with the test, with all that runs in it. */
export function sandbox(env?: Record<string, string>): Sandbox {
  const box = new Sandbox(env);
  onTestFinished(() => box.close());
  return box;
}
