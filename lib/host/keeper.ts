// The keeper is a shell that holds what must outlive the host: each pane's terminal, journal and waiter, and the hook
// listener. It sleeps on a pipe from the host, and becomes the next host when that closes. No byte passes through it.
import type { ChildProcess } from 'node:child_process';
import type { Writable } from 'node:stream';
import { Scope } from '../lifetime/scope';
import { Timer } from '../lifetime/timer';
import { type HostOptions, TAKE_OVER_FLAG } from '../protocol/launcher';
import type { SessionPaths } from '../protocol/paths';
import type { Environment } from '../protocol/program';
import { nameHeir } from '../store/lock';
import { startDaemon } from '../system/jobs';
import { identify } from '../system/process-table';
import { type HandoverContents, planHandover } from './handover';

// Its words are the host's command: Node, its flags, the script and the options. An upgrade may have deleted Node or the
// script since, and then the nsq that is installed now takes over.
const KEEP = [
  'read -r _',
  'for word; do script=$options; options=$word; done',
  '[ -x "$1" ] && [ -r "$script" ] && exec "$@" </dev/null',
  `exec nsq ${TAKE_OVER_FLAG} "$options" </dev/null`,
].join('; ');
// A shutdown of the system, or `down --force`, ends the keeper just before the host.
const REPLACE_LOST_AFTER_MS = 1000;
const CRASHES_COUNT_FOR_MS = 60_000;

export function recentCrashes(crashes: number[]): number[] {
  return crashes.filter((atMs) => Math.abs(Date.now() - atMs) < CRASHES_COUNT_FOR_MS);
}

interface Kept {
  contents(): HandoverContents;
  /** Its descriptors have been passed to a child. */
  passed(): void;
}

export class Keeper {
  private readonly scope = new Scope();
  private readonly retry = new Timer(this.scope);
  /** The last is the current one. The others go once it has been named the lock's heir. */
  private shells: ChildProcess[] = [];
  private kept: Kept | null = null;
  private isDue = false;

  /** `crashes` are the times at which the hosts before this one crashed. */
  constructor(
    readonly options: HostOptions,
    readonly crashes: number[],
    private readonly paths: SessionPaths,
    private readonly log: (error: unknown) => void,
  ) {
    this.scope.defer(() => this.endAllBut(null));
  }

  get isRunning(): boolean {
    return this.shells.length > 0;
  }

  get crashedLately(): boolean {
    return recentCrashes(this.crashes).length > 0;
  }

  /** Sets what the next keeper holds. */
  keep(kept: Kept): void {
    this.kept = kept;
  }

  /** For all the changes of one moment together. */
  renewSoon(): void {
    if (this.isDue) return;
    this.isDue = true;
    setImmediate(() => this.isDue && this.renew());
  }

  /** A shell cannot be given another descriptor, so a new one takes the place of the last. */
  renew(): void {
    const { kept } = this;
    this.isDue = false;
    if (!kept || this.scope.closed) return;
    try {
      const shell = this.start(kept.contents());
      kept.passed();
      this.shells.push(shell);
      shell.once('exit', () => this.lost(shell));
      void this.announce();
    } catch (error) {
      this.log(error);
      this.retry.set(REPLACE_LOST_AFTER_MS, () => this.renew());
    }
  }

  /** Names it in the lock, so that a command which finds the host dead waits for the next. */
  async announce(): Promise<void> {
    const shell = this.shells.at(-1);
    if (shell?.pid === undefined) return;
    try {
      const heir = await identify(shell.pid);
      if (heir && shell === this.shells.at(-1)) nameHeir(this.paths.lock, heir);
    } catch {
      // On a full disk, where no host could start.
    }
    if (shell === this.shells.at(-1)) this.endAllBut(shell);
  }

  /** No host follows this one. Resolves when the keeper has gone. */
  async dismiss(): Promise<void> {
    const exits = this.shells.map((shell) => new Promise((resolve) => shell.once('exit', resolve)));
    this.scope.close();
    await Promise.all(exits);
  }

  private start(contents: HandoverContents): ChildProcess {
    const { argument, stdio, message } = planHandover(
      contents,
      { cause: 'crash', crashes: this.crashes },
      this.options,
    );
    const host = [process.execPath, ...process.execArgv, process.argv[1] ?? '', argument];
    const program = {
      file: '/bin/sh',
      args: ['-c', KEEP, 'nsq-keeper', ...host],
      cwd: '/',
      env: process.env as Environment,
    };
    const shell = startDaemon(program, stdio.with(1, 'ignore').with(2, 'ignore'));
    shell.on('error', () => undefined);
    if (shell.pid === undefined) throw new Error('The keeper could not be started.');
    // It waits in the socket until the next host reads it.
    (shell.stdio.at(-1) as Writable).on('error', () => undefined).write(message);
    return shell;
  }

  private lost(shell: ChildProcess): void {
    const wasCurrent = shell === this.shells.at(-1);
    this.shells = this.shells.filter((other) => other !== shell);
    for (const stream of shell.stdio) stream?.destroy();
    if (wasCurrent) this.retry.set(REPLACE_LOST_AFTER_MS, () => this.renew());
  }

  private endAllBut(current: ChildProcess | null): void {
    for (const shell of this.shells) if (shell !== current) shell.kill('SIGKILL');
    this.shells = current ? [current] : [];
  }
}
