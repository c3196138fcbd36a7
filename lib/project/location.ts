import { dirname } from 'node:path';
import { exists, realPathOrNull } from '../git/files';
import { WorktreeRecords } from '../git/records';
import { adminNamedBy, repositoryAt, topAbove } from '../git/repository';

/** The top of the checkout or worktree that a folder is in, as a real path. Null outside a repository. */
export async function topOf(folder: string): Promise<string | null> {
  const real = await realPathOrNull(folder);
  return real && topAbove(real);
}

/** The user's own checkout for a top: for a worktree of nsq's, the one that it came from. Agents can edit the others. */
export async function usersCheckout(home: string, top: string): Promise<string> {
  const records = new WorktreeRecords(home);
  const record = await records.read({ path: top });
  if (record?.path === top)
    return (await exists(record.checkout)) ? usersCheckout(home, record.checkout) : record.repository;
  // A worktree of the first release has no record. Its `.git` names REPOSITORY/.git/worktrees/NAME.
  const admin = dirname(top) === (await realPathOrNull(records.worktrees)) ? await adminNamedBy(top) : null;
  return admin === null ? top : repositoryAt(dirname(dirname(admin)));
}
