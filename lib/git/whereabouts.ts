// A worktree, its repository and NSQ_HOME are folders that anybody can move or copy, and each names the others by path.
import { dirname, join } from 'node:path';
import { Refusal } from '../errors/refusal';
import { plainLine } from '../text/plain';
import { shellWord } from '../text/shell';
import { exists, realPathOrNull } from './files';
import type { Git } from './git';
import { idOf, type WorktreeRecord, type WorktreeRecords } from './records';
import { adminNamedBy, checkoutOfAdmin } from './repository';

/** For a listing, by the code of the refusal. */
export const TROUBLES: Partial<Record<string, string>> = {
  'worktree-of-another-home': 'of another NSQ_HOME',
  'worktree-unlinked': 'repository moved or gone',
  'worktree-moved': 'folder moved',
  'worktree-gone': 'folder gone',
  'git-timed-out': 'git does not answer',
};

async function refuseIfMoved(git: Git, record: WorktreeRecord): Promise<void> {
  const common = await git.at(record.repository).ask('rev-parse', '--path-format=absolute', '--git-common-dir');
  const now = common === null ? null : await checkoutOfAdmin(join(common, 'worktrees', idOf(record)));
  if (now === null || !(await exists(join(now, '.git')))) return;
  const back = plainLine(`git worktree move ${shellWord(now)} ${shellWord(record.path)}`);
  throw new Refusal(
    'worktree-moved',
    `The worktree of ${record.name} has been moved to ${plainLine(now)}, where nsq leaves it alone. \`${back}\` gives it back.`,
  );
}

/** Refuses a worktree that is not where git and nsq both have it. One whose folder was deleted passes. */
export async function refuseIfAstray(git: Git, records: WorktreeRecords, record: WorktreeRecord): Promise<void> {
  const { name, path, repository, trashed } = record;
  if (!(await exists(join(path, '.git')))) return trashed ? undefined : refuseIfMoved(git, record);
  const admin = await adminNamedBy(path);
  // A copy of the folder shares its HEAD and index with the one that git knows.
  const known = (admin && (await checkoutOfAdmin(admin))) ?? path;
  const original = (await realPathOrNull(known)) ?? path;
  if ((await realPathOrNull(dirname(original))) !== (await realPathOrNull(records.worktrees))) {
    throw new Refusal(
      'worktree-of-another-home',
      `The worktree of ${name} is ${plainLine(original)}, which belongs to the NSQ_HOME that this one was copied from. Work on it from there.`,
    );
  }
  if (admin === null || (await exists(admin))) return;
  throw new Refusal(
    'worktree-unlinked',
    `The worktree of ${name} is in ${plainLine(path)}, and no repository at ${plainLine(repository)} knows it. If the repository has been moved, run \`git worktree repair ${plainLine(shellWord(path))}\` in its new folder.`,
  );
}

/** After NSQ_HOME has moved, git still has the old path, and would in time forget the worktree. */
export async function tellGitOfMove(git: Git, { path }: WorktreeRecord): Promise<void> {
  const admin = await adminNamedBy(path);
  const known = admin === null ? null : await checkoutOfAdmin(admin);
  if (known === null || known === path || ((await realPathOrNull(known)) ?? path) !== path) return;
  await git.at(path).text('worktree', 'repair');
}
