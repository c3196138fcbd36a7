// git checks that the files are unchanged, and then writes them one by one, which a filter can stretch to minutes:
//
//   check, git writes, somebody writes    the edit stays
//   somebody writes, check                git refuses
//   check, somebody writes, git writes    the edit would be in no file and no commit
//
// git deletes a file before it writes the new one, so a hard link to the old one still has such an edit afterwards.
import type { Stats } from 'node:fs';
import { copyFile, link, mkdir, mkdtemp, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Refusal } from '../errors/refusal';
import { unlessStalled } from '../system/stalling-paths';
import { plainLine } from '../text/plain';
import { fromRawName, listed, lstatOrNull, pathIn } from './files';
import type { Git } from './git';
import { isGitsWriting } from './overwriting';
import { NO_MODE, type TreeChange } from './trees';

// An editor may save by putting another file in the old one's place, which then needs a link of its own.
const RELINK_EVERY_MS = 50;
// Time to copy a large file.
const COPY_PATIENCE_MS = 60_000;

/** Copies of edits that git wrote over. They are in `folder`, under their own names. */
export interface LateWrites {
  folder: string;
  files: string[];
}

interface Held {
  change: TreeChange;
  link: string;
  stats: Stats;
  /** It is the file that git checks and means to replace. */
  isOld: boolean;
}

export function describeLateWrites({ folder, files }: LateWrites): string {
  return `These were edited while git was writing them, and git wrote over the edit: ${listed(files)}. The edited files are kept in ${plainLine(folder)}.`;
}

class Links {
  private readonly byInode = new Map<number, Held>();

  constructor(
    private readonly git: Git,
    private readonly folder: string,
  ) {}

  async hold(changes: TreeChange[], isOld: boolean): Promise<void> {
    for (const change of changes) {
      const path = pathIn(this.git.folder, change.name);
      const stats = await lstatOrNull(path).catch(() => null);
      if (!stats?.isFile() || this.byInode.has(stats.ino)) continue;
      const held = { change, stats, isOld, link: join(this.folder, String(this.byInode.size)) };
      this.byInode.set(stats.ino, held);
      // Some file systems have no hard links, and the file may have gone again.
      await unlessStalled(this.git.folder, () => link(path, held.link)).catch(() => undefined);
    }
  }

  async keepOverwritten(): Promise<LateWrites | null> {
    let kept: LateWrites | null = null;
    for (const held of this.byInode.values()) {
      if (!(await this.isOverwrittenEdit(held))) continue;
      kept ??= { folder: await this.newKeepingFolder(), files: [] };
      const name = fromRawName(held.change.name);
      // One that was saved several times has several versions.
      const copy = join(kept.folder, kept.files.includes(name) ? `${name}.${held.stats.ino}` : name);
      await unlessStalled(copy, () => mkdir(dirname(copy), { recursive: true }));
      await unlessStalled(copy, () => copyFile(held.link, copy), COPY_PATIENCE_MS);
      if (!kept.files.includes(name)) kept.files.push(name);
    }
    return kept;
  }

  private async isOverwrittenEdit({ change, link: path, stats, isOld }: Held): Promise<boolean> {
    const now = await lstatOrNull(path);
    if (!now || (await lstatOrNull(pathIn(this.git.folder, change.name)))?.ino === now.ino) return false;
    if (isOld) return now.size !== stats.size || now.mtimeMs !== stats.mtimeMs;
    return !(await isGitsWriting(this.git, change, path));
  }

  /** In the repository, which outlasts a worktree. */
  private async newKeepingFolder(): Promise<string> {
    const common = await this.git.line('rev-parse', '--path-format=absolute', '--git-common-dir');
    return unlessStalled(common, () => mkdtemp(join(common, 'nsq-overwritten-')));
  }
}

/** A hard link stays within one file system. */
function inLinkFolder<T>(git: Git, work: (folder: string) => Promise<T>): Promise<T> {
  return git.inScratchFolder(async (scratch) => {
    if ((await stat(scratch)).dev === (await lstatOrNull(git.folder))?.dev) return work(scratch);
    const folder = await git.ownPath('nsq-links');
    const clear = (): Promise<void> => unlessStalled(folder, () => rm(folder, { recursive: true, force: true }));
    await clear();
    await unlessStalled(folder, () => mkdir(folder));
    return work(folder).finally(clear);
  });
}

/** Runs `write`, which has git make these changes to the checkout, and keeps any edit that git writes over. */
export async function keepingLateWrites(
  anyGit: Git,
  changes: TreeChange[],
  write: (git: Git) => Promise<void>,
): Promise<LateWrites | null> {
  const git = anyGit.uncancellable();
  const linked = inLinkFolder(git, async (folder) => {
    const links = new Links(git, folder);
    await links.hold(
      changes.filter(({ oldMode }) => oldMode !== NO_MODE),
      true,
    );
    // Making a link sets a file's status time, which git would take for a change.
    const writing = Promise.allSettled([write(anyGit.configured({ 'core.trustCtime': 'false' }))]);
    while (!(await Promise.race([writing, delay(RELINK_EVERY_MS)]))) await links.hold(changes, false);
    const [outcome] = await writing;
    const kept = await links.keepOverwritten();
    if (outcome.status === 'fulfilled') return kept;
    const error: unknown = outcome.reason;
    if (!kept || !(error instanceof Refusal)) throw error;
    throw new Refusal(error.code, `${error.message}\n${describeLateWrites(kept)}`, error.details);
  });
  return linked.finally(() => git.attempt('update-index', '-q', '--refresh'));
}
