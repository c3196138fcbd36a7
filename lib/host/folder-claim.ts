import { type FSWatcher, watch } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, Refusal } from '../errors/refusal';
import { causeOf } from '../errors/system-errors';
import { Scope } from '../lifetime/scope';
import { Serial } from '../lifetime/serial';
import { Signal } from '../lifetime/signal';
import { Timer } from '../lifetime/timer';
import type { SessionPaths } from '../protocol/paths';
import { holdsLock, takeLock } from '../store/lock';
import { makePrivateFolder } from '../system/private-folder';

// Lets an `rm -r` finish, which would fail if the folder came back under it.
const DELETION_SETTLE_MS = 500;

/** This host's hold on its session's folder, which a user can delete at any time. */
export class FolderClaim {
  /** The folder was deleted, and this host has made it again. */
  readonly regained = new Signal();
  /** The folder was deleted, and another host has made it again. */
  readonly lost = new Signal();
  private readonly scope = new Scope();
  private readonly settling = new Timer(this.scope);
  private readonly checks = new Serial();
  private watcher: FSWatcher | undefined;
  private isLost = false;

  constructor(
    private readonly paths: SessionPaths,
    private readonly log: (error: unknown) => void,
  ) {}

  get held(): boolean {
    return !this.isLost;
  }

  /** False if the session has a host already, other than the `predecessor`. */
  async take(predecessor?: number): Promise<boolean> {
    const { home, folder, lock } = this.paths;
    try {
      for (const each of [home, dirname(folder), folder]) makePrivateFolder(each);
      if (!(await takeLock(lock, predecessor))) return false;
    } catch (error) {
      if (codeOf(error) === undefined) throw error;
      throw new Refusal(
        'bad-home',
        `nsq cannot write in ${home}: ${causeOf(error)}. Make room there, or set NSQ_HOME to another folder.`,
      );
    }
    this.watchLock();
    return true;
  }

  /** Whether the folder is still this host's. If it has been deleted and nobody else has taken it, it is made again. */
  confirm(): Promise<boolean> {
    return this.checks.run(async () => {
      if (this.isLost || holdsLock(this.paths.lock)) return this.held;
      this.isLost = !(await this.take());
      (this.isLost ? this.lost : this.regained).emit();
      return this.held;
    });
  }

  /** From a host that was to take over and has failed. */
  async takeBack(from: number): Promise<void> {
    await this.checks.run(() => holdsLock(this.paths.lock) || this.take(from));
  }

  private watchLock(): void {
    const check = (): void => void this.confirm().catch(this.log);
    this.watcher?.close();
    try {
      this.watcher = watch(this.paths.lock, () => this.settling.set(DELETION_SETTLE_MS, check)).on('error', check);
    } catch {
      // The system has no watches left. Each save still confirms the claim first.
    }
  }
}
