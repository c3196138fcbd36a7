import { execFile, spawn } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { SessionEvent, AgentInfo } from '../../lib/protocol/agent-info';
import { sessionPaths } from '../../lib/protocol/paths';
import { signalProcesses, untilEnded } from '../../lib/system/process-tree';
import { claimant } from './processes';
import { type TerminalOptions, UserTerminal } from './user-terminal';

export const NSQ = join(import.meta.dirname, '../../bin/nsq.js');

interface Ran {
  code: number;
  stdout: string;
  stderr: string;
}

interface RunOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
  input?: string;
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
  try(args: string[], { env, cwd = this.project, input = '' }: RunOptions = {}): Promise<Ran> {
    return new Promise((resolve) => {
      const options = { cwd, env: { ...this.env, ...env }, maxBuffer: Infinity };
      const child = execFile(process.execPath, [NSQ, ...args], options, (error, stdout, stderr) =>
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

  /** `kill -9` of the host. */
  async crash(): Promise<void> {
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
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** A sandbox that ends with the test, with all that runs in it. */
export function sandbox(env?: Record<string, string>): Sandbox {
  const box = new Sandbox(env);
  onTestFinished(() => box.close());
  return box;
}
