// Starts every process that is not a pane.
import type { ChildProcess, StdioOptions } from 'node:child_process';
import { openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { setImmediate as nextPoll, setTimeout as delay } from 'node:timers/promises';
import { codeOf, Refusal } from '../errors/refusal';
import type { Release } from '../lifetime/scope';
import { within } from '../lifetime/until';
import type { Program } from '../protocol/program';

// Time for git to take its lock files away, or for a script to run its trap.
const TERMINATE_PATIENCE_MS = 2000;
const KILL_PATIENCE_MS = 1000;
const ENDING_POLL_MS = 15;
const LEFTOVER_POLL_MS = 500;
// How long to wait for the end of the output after the exit. A child that was left behind can hold a pipe open for ever.
const LAST_OUTPUT_MS = 100;
// Far above any output that nsq reads, and below what would take the host's memory.
const MAX_OUTPUT_BYTES = 1024 ** 3;
// Typing and the agents come first.
const NICENESS = 10;

/** The exit code of a job whose program was not found. */
export const NOT_FOUND = 127;

// `spawn` blocks until the child has entered its folder and found its program, and either can be on a mount that has
// stalled. So this shell does both. It gets them as whole arguments, and interprets none.
const ENTER_AND_RUN = 'cd "$0" || exit 126; exec "$@"';

interface Job extends Program {
  timeoutMs: number;
  signal?: AbortSignal;
  input?: string | Uint8Array;
  /** Takes the output as it comes, in place of the result. */
  onOutput?: (bytes: Buffer, stream: 'stdout' | 'stderr') => void;
  lowPriority?: boolean;
  /** What it leaves running when it exits is meant to stay. Otherwise that is ended at the time limit. */
  leavesDaemon?: boolean;
}

interface JobResult {
  /** A signal gives 128 plus its number. */
  code: number;
  stdout: Buffer;
  stderr: Buffer;
}

export class JobTimeout extends Error {}

// Loaded on first use, since the commands that only call the host start no process.
const childProcess = (): typeof import('node:child_process') => process.getBuiltinModule('node:child_process');
const os = (): typeof import('node:os') => process.getBuiltinModule('node:os');

const running = new Map<AbortController, Promise<void>>();
const hiddenDescriptors = new Set<number>();
let nullDevice: number | undefined;

/** For a descriptor that lacks close-on-exec, as a PTY's master does. Node cannot set that, so jobs get /dev/null there. */
export function hideFromJobs(fd: number): Release {
  hiddenDescriptors.add(fd);
  return () => hiddenDescriptors.delete(fd);
}

/** The descriptors at which a child finds /dev/null, unless it is to inherit them. */
export function maskedDescriptors(inherited: ReadonlySet<number>): number[] {
  return [...hiddenDescriptors].filter((fd) => !inherited.has(fd));
}

/** Pipes for the first three. Those that are `inherited` keep their numbers. */
export function childDescriptors(inherited: ReadonlySet<number> = new Set()): ('pipe' | 'ignore' | number)[] {
  const count = Math.max(2, ...hiddenDescriptors, ...inherited) + 1;
  return Array.from({ length: count }, (_, fd) => {
    if (fd <= 2) return 'pipe';
    if (inherited.has(fd)) return fd;
    return hiddenDescriptors.has(fd) ? (nullDevice ??= openSync('/dev/null', 'r')) : 'ignore';
  });
}

/** False if the group is empty. */
function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** False if the signal aborts first. */
async function groupEmpties(group: number, pollMs: number, signal: AbortSignal): Promise<boolean> {
  while (signalGroup(group, 0)) {
    if (signal.aborted) return false;
    await delay(pollMs, undefined, { signal }).catch(() => undefined);
  }
  return true;
}

async function endGroup(group: number): Promise<void> {
  signalGroup(group, 'SIGTERM');
  signalGroup(group, 'SIGCONT');
  if (await groupEmpties(group, ENDING_POLL_MS, AbortSignal.timeout(TERMINATE_PATIENCE_MS))) return;
  signalGroup(group, 'SIGKILL');
  await groupEmpties(group, ENDING_POLL_MS, AbortSignal.timeout(KILL_PATIENCE_MS));
}

function exitCodeOf(child: ChildProcess, signal?: AbortSignal): Promise<number> {
  return new Promise((resolve, reject) => {
    signal?.addEventListener('abort', () => reject(signal.reason as Error));
    child.on('error', reject);
    child.on('exit', (code, name) => resolve(name ? 128 + os().constants.signals[name] : (code ?? 0)));
  });
}

function lowerPriority(pid: number): void {
  try {
    os().setPriority(pid, NICENESS);
  } catch (error) {
    // It has ended already, or its priority is lower still.
    if (codeOf(error) === undefined) throw error;
  }
}

/** Feeds the child and reads it until it exits. */
async function resultOf(child: ChildProcess, job: Job, signal: AbortSignal, tooMuch: () => void): Promise<JobResult> {
  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  let outputBytes = 0;
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream]?.on('data', (bytes: Buffer) => {
      if (job.onOutput) return job.onOutput(bytes, stream);
      outputBytes += bytes.length;
      if (outputBytes > MAX_OUTPUT_BYTES) tooMuch();
      else output[stream].push(bytes);
    });
  }
  // It need not read its input.
  child.stdin?.on('error', () => undefined).end(job.input);
  const outputEnded = new Promise((resolve) => child.once('close', resolve));
  try {
    const code = await exitCodeOf(child, signal);
    await Promise.race([outputEnded, delay(LAST_OUTPUT_MS).then(() => nextPoll())]);
    return { code, stdout: Buffer.concat(output.stdout), stderr: Buffer.concat(output.stderr) };
  } finally {
    // What was left behind may write on, and nobody keeps it.
    for (const pipe of [child.stdout, child.stderr] as (Socket | undefined)[]) pipe?.removeAllListeners('data').unref();
  }
}

/**
 * Runs a program with no terminal, in a process group of its own, and resolves when it exits. After the time limit, or
 * when the signal aborts, the whole group is ended, and then this rejects with a `JobTimeout` or the signal's reason.
 */
export function runJob(job: Job): Promise<JobResult> {
  const { file, args, cwd, env, timeoutMs } = job;
  const stopper = new AbortController();
  const late = (): Error => new JobTimeout(`${file} did not end within ${timeoutMs / 1000} seconds`);
  const tooMuch = (): void => stopper.abort(new Error(`${file} printed over ${MAX_OUTPUT_BYTES} bytes`));

  return new Promise((resolve, reject) => {
    const supervise = async (signal: AbortSignal): Promise<void> => {
      signal.throwIfAborted();
      const options = { cwd: '/', env, detached: true, stdio: childDescriptors() };
      const child = childProcess().spawn('/bin/sh', ['-c', ENTER_AND_RUN, cwd, file, ...args], options);
      const group = child.pid;
      if (group === undefined) return void (await exitCodeOf(child));
      try {
        if (job.lowPriority) lowerPriority(group);
        resolve(await resultOf(child, job, signal, tooMuch));
        if (!job.leavesDaemon) await groupEmpties(group, LEFTOVER_POLL_MS, signal);
      } finally {
        if (signal.aborted) await endGroup(group);
      }
    };
    const stop = (): void => stopper.abort(job.signal?.reason);
    if (job.signal?.aborted) stop();
    job.signal?.addEventListener('abort', stop);
    const ended = within(timeoutMs, late, stopper.signal, supervise)
      .catch(reject)
      .finally(() => {
        job.signal?.removeEventListener('abort', stop);
        running.delete(stopper);
      });
    running.set(stopper, ended);
  });
}

/** Cancels every job, and resolves when their processes are gone. */
export async function endAllJobs(): Promise<void> {
  for (const stopper of running.keys()) stopper.abort(new Refusal('shutting-down', 'nsq is shutting down.'));
  await Promise.all(running.values());
}

/** Runs a program for the user, such as their pager, on this process's terminal and for as long as they like. */
export function runOnTerminal({ file, args, cwd, env }: Program, input: string | Uint8Array): Promise<number> {
  const child = childProcess().spawn(file, args, { cwd, env, stdio: ['pipe', 'inherit', 'inherit'] });
  child.stdin.on('error', () => undefined).end(input);
  return exitCodeOf(child);
}

/** Starts a process that is meant to outlive this one. */
export function startDaemon({ file, args, cwd, env }: Program, stdio: StdioOptions): ChildProcess {
  return childProcess().spawn(file, args, { cwd, env, stdio, detached: true });
}
