// Which folder an agent's checkpoints are of, and the scanner of each.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../../errors/refusal';
import type { Checkpoint } from '../../git/checkpoints/checkpoint';
import { FolderIndex } from '../../git/checkpoints/folder-index';
import { FolderScanner } from '../../git/checkpoints/scanner';
import type { CheckpointStore } from '../../git/checkpoints/store';
import { realPathOrNull } from '../../git/files';
import { Git } from '../../git/git';
import { findCheckout } from '../../git/repository';
import type { Environment } from '../../protocol/program';
import { sha256 } from '../../system/crypto';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import { currentFolder } from '../agent/shell-folder';
import { isInside } from '../checkout/users';
import type { SessionServices } from '../services';

const noCheckpoints = (cause: string): Refusal => new Refusal('no-checkpoints', cause);

export class Folders {
  private readonly scanners = new Map<string, FolderScanner>();

  constructor(
    private readonly store: CheckpointStore,
    private readonly services: SessionServices,
    private readonly signal: AbortSignal,
  ) {}

  get capBytes(): number {
    return this.services.config.checkpoints.max_mb * 2 ** 20;
  }

  /** What their indexes name. */
  get latest(): Checkpoint[] {
    return [...this.scanners.values()].flatMap(({ latest }) => latest ?? []);
  }

  /** The top of the checkout that the agent works in, or a refusal that says why it gets no checkpoints. */
  async topOf(agent: Agent): Promise<string> {
    if (!this.services.config.checkpoints.enabled) throw noCheckpoints('Checkpoints are switched off in the config.');
    const folder = (agent.cli && agent.record.guest.guest?.cwd) ?? (await currentFolder(agent));
    const movedTo = agent.record.conversation.folder;
    const [own, other] = await Promise.all([
      findCheckout(this.userGit(folder)),
      movedTo === null ? null : findCheckout(this.userGit(movedTo)),
    ]);
    // A CLI that has gone into an inner repository is still in its checkout. One that has gone into a worktree is not.
    const isInner = own && other && other.repository !== own.repository && isInside(other.top, own.top);
    const checkout = isInner ? own : (other ?? own);
    if (!checkout) throw noCheckpoints(`${plainLine(folder)} is not in a git repository, so it has no checkpoints.`);
    const { top } = checkout;
    const home = await realPathOrNull(process.env.HOME ?? '/');
    if (top === '/' || (home !== null && isInside(home, top))) {
      throw noCheckpoints(`The repository at ${plainLine(top)} holds your home folder, so it has no checkpoints.`);
    }
    return top;
  }

  scannerOf(top: string): FolderScanner {
    const { store, services } = this;
    const newIndex = async (): Promise<FolderIndex> => {
      const nsqHome = (await realPathOrNull(services.paths.home)) ?? services.paths.home;
      return FolderIndex.create(store, this.indexFolder(top), this.userGit(top), { env: process.env, nsqHome });
    };
    const capBytes = (): number => this.capBytes;
    const scanner = this.scanners.get(top) ?? new FolderScanner({ store, top, newIndex, capBytes });
    this.scanners.set(top, scanner);
    return scanner;
  }

  /** Resolves to whether there were others. */
  async forgetAllBut(tops: ReadonlySet<string | null>): Promise<boolean> {
    const unused = [...this.scanners.values()].filter(({ top, busy }) => !tops.has(top) && !busy);
    for (const { top } of unused) this.scanners.delete(top);
    await Promise.all(unused.map(({ top }) => rm(this.indexFolder(top), { recursive: true, force: true })));
    return unused.length > 0;
  }

  private indexFolder(top: string): string {
    return join(this.store.indexes, sha256(top).slice(0, 24));
  }

  private userGit(folder: string): Git {
    return new Git(folder, process.env as Environment, { signal: this.signal, urgent: true });
  }
}
