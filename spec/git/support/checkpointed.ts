import { join } from 'node:path';
import type { Checkpoint } from '../../../lib/git/checkpoints/checkpoint';
import { differencesBetween } from '../../../lib/git/checkpoints/differences';
import { FolderIndex } from '../../../lib/git/checkpoints/folder-index';
import { restore } from '../../../lib/git/checkpoints/restore';
import { planRestore } from '../../../lib/git/checkpoints/restore-plan';
import { FolderScanner } from '../../../lib/git/checkpoints/scanner';
import { CheckpointStore } from '../../../lib/git/checkpoints/store';
import { stampsOf } from '../../../lib/git/files';
import { stateOf } from './folder-state';
import { Project } from './project';

/** A repository, and a store for its checkpoints. */
export class Checkpointed extends Project {
  readonly store = new CheckpointStore(join(this.root, 'nsq/checkpoints'), this.env);
  readonly scanner = new FolderScanner({
    store: this.store,
    top: this.home,
    capBytes: () => 2 ** 30,
    newIndex: () =>
      FolderIndex.create(this.store, join(this.store.indexes, 'one'), this.git(), {
        env: this.env,
        nsqHome: join(this.home, 'nsq-home'),
      }),
  });

  get state() {
    return stateOf(this.home);
  }

  async take(): Promise<Checkpoint> {
    return (await this.scanner.take()).checkpoint;
  }

  /** Runs a shell script between two checkpoints. */
  async turn(script: string): Promise<{ before: Checkpoint; after: Checkpoint }> {
    const before = await this.take();
    this.sh(this.home, script);
    return { before, after: await this.take() };
  }

  async changed({ before, after }: { before: Checkpoint; after: Checkpoint }): Promise<string[]> {
    return (await differencesBetween(this.store, before, after)).files.map(({ name }) => name).sort();
  }

  /** How to make, in the folder as it is, the changes that lead from one checkpoint to another. */
  async plan(base: Checkpoint, target: Checkpoint, merged = new Map()) {
    const { files: changes } = await differencesBetween(this.store, base, target);
    const top = this.home;
    const stamps = await stampsOf(
      top,
      changes.map(({ name }) => name),
    );
    const plan = await planRestore(this.store, { top, base, changes, now: await this.take(), merged });
    const carryOut = (steps = plan.steps) => restore(this.store, { top, steps, stamps, foldersMadeSinceMs: 0 });
    return { ...plan, carryOut };
  }

  /** Gives the conflicts, and changes nothing if there are any. */
  async go(base: Checkpoint, target: Checkpoint): Promise<string[]> {
    const { conflicts, carryOut } = await this.plan(base, target);
    if (conflicts.length === 0) await carryOut();
    return conflicts;
  }
}
