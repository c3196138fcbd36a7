import { isAbsolute, join } from 'node:path';
import { exists } from './files';
import type { Git } from './git';
import type { WorktreeRecord } from './records';

/**
 * A relative `core.hooksPath` is looked up in each checkout. Where it is an ignored folder that an install makes, as with
 * husky, a worktree lacks it and git would run no hook. The user's checkout then lends its own.
 */
export async function withUsersHooks(git: Git, { checkout, repository }: WorktreeRecord): Promise<Git> {
  const hooks = await git.ask('config', '--type=path', 'core.hooksPath');
  if (!hooks || isAbsolute(hooks) || (await exists(join(git.folder, hooks)))) return git;
  for (const folder of [join(checkout, hooks), join(repository, hooks)])
    if (await exists(folder)) return git.configured({ 'core.hooksPath': folder });
  return git;
}
