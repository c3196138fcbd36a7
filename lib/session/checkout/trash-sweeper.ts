import { isExpired, purgeWorktree } from '../../git/trash';
import type { Scope } from '../../lifetime/scope';
import { Timer } from '../../lifetime/timer';
import type { Environment } from '../../protocol/program';
import type { SessionServices } from '../services';
import { GitAccess } from './access';

// A host can be up for months.
const SWEEP_EVERY_MS = 6 * 60 * 60_000;

async function sweep(access: GitAccess, log: (error: unknown) => void): Promise<void> {
  for (const saved of await access.records.saved()) {
    if (!(await isExpired(saved))) continue;
    const purging = access.changing({ name: saved.name, worktree: saved }, async (git, record) => {
      // It may have been restored while this waited its turn.
      if (await isExpired(record)) await purgeWorktree(git, access.records, record);
    });
    await purging.catch(log);
  }
}

/** Deletes what has been in the trash for its time, now and for as long as the scope lasts. */
export function sweepTrash(services: SessionServices, scope: Scope): void {
  const closing = new AbortController();
  scope.defer(() => closing.abort());
  const caller = { env: process.env as Environment, cwd: '/' };
  const access = new GitAccess(services.paths, { caller, signal: closing.signal, progress: () => undefined });
  const log = (error: unknown): void => {
    if (!scope.closed) services.log(error);
  };
  const timer = new Timer(scope);
  const sweepAndWait = (): void => {
    sweep(access, log).catch(log);
    timer.set(SWEEP_EVERY_MS, sweepAndWait);
  };
  timer.set(0, sweepAndWait);
}
