// Hands the session to a new host, and goes on if that fails:
//
//   old   saves, starts the new one, and stands still       exits at "ready", or takes the lock back
//   new   takes the lock, rebuilds the session, "ready"     reads the panes from its next turn of the loop
//
// The old host blocks its thread meanwhile. Nothing else could promise that no timer fires and no byte is read.
import type { ChildProcess } from 'node:child_process';
import { closeSync, readSync, writeSync } from 'node:fs';
import { codeOf, Refusal } from '../errors/refusal';
import type { HostOptions } from '../protocol/launcher';
import type { Environment } from '../protocol/program';
import { startDaemon } from '../system/jobs';
import { descriptorOf } from '../system/stream-handle';
import { plainLine } from '../text/plain';
import { type HandoverContents, planHandover } from './handover';

// Thirty times what a start takes, and less than a command waits for a silent host.
const START_PATIENCE_MS = 7000;
const LOOK_EVERY_MS = 2;
const MAX_CAUSE_CHARS = 500;
const READY = 'ready';

/** The new host's one line to the old. With no `failure`, the session is the new one's. */
export function answerOldHost(fd: number, failure: string | null): void {
  // An old host that has been killed meanwhile needs no answer.
  withoutWaiting(() => writeSync(fd, `${failure === null ? READY : plainLine(failure, MAX_CAUSE_CHARS)}\n`));
  closeSync(fd);
}

/** Null if it would have had to wait. Zero if the other end has gone. */
function withoutWaiting(transfer: () => number): number | null {
  try {
    return transfer();
  } catch (error) {
    return codeOf(error) === 'EAGAIN' ? null : 0;
  }
}

function lastWordsOf({ stderr }: ChildProcess): string {
  const bytes = Buffer.alloc(64 << 10);
  const length = withoutWaiting(() => readSync((stderr && descriptorOf(stderr)) ?? -1, bytes)) ?? 0;
  const said = /^\w*Error\b.*/m.exec(bytes.toString('utf8', 0, length))?.[0];
  return said ? plainLine(said, MAX_CAUSE_CHARS) : 'It ended as it started.';
}

function answerOf(host: ChildProcess, message: Buffer): string {
  const channel = descriptorOf(host.stdio.at(-1) ?? {}) ?? -1;
  const sleeper = new Int32Array(new SharedArrayBuffer(4));
  const answer = Buffer.alloc(4 * MAX_CAUSE_CHARS + 1);
  const deadline = performance.now() + START_PATIENCE_MS;
  for (let sent = 0; performance.now() < deadline; Atomics.wait(sleeper, 0, 0, LOOK_EVERY_MS)) {
    if (sent < message.length) sent += withoutWaiting(() => writeSync(channel, message, sent)) ?? 0;
    const length = withoutWaiting(() => readSync(channel, answer));
    if (length !== null) return length > 0 ? answer.toString('utf8', 0, length).trim() : lastWordsOf(host);
  }
  return `It did not start within ${START_PATIENCE_MS / 1000} seconds.`;
}

export function reloadFailed(cause: string): Refusal {
  return new Refusal('reload-failed', `The new host could not take over, so the old one carries on. ${cause}`);
}

/** `command` starts the new host. Unless there is a `failure`, this process must exit before its loop turns again. */
export function handOver(
  command: string[],
  contents: HandoverContents,
  options: HostOptions,
): { pid: number; failure: Refusal | null } {
  const { argument, stdio, message } = planHandover(contents, { cause: 'reload', crashes: [] }, options);
  const [file = '', ...args] = command;
  const program = { file, args: [...args, argument], cwd: '/', env: process.env as Environment };
  const host = startDaemon(program, stdio.with(0, 'ignore').with(1, 'ignore'));
  host.on('error', () => undefined);
  if (host.pid === undefined) return { pid: 0, failure: reloadFailed(`${plainLine(file)} could not be run.`) };
  const answer = answerOf(host, message);
  if (answer === READY) return { pid: host.pid, failure: null };
  host.kill('SIGKILL');
  for (const stream of host.stdio) stream?.destroy();
  return { pid: host.pid, failure: reloadFailed(answer) };
}
