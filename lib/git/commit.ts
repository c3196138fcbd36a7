import { Refusal } from '../errors/refusal';
import { plainLine } from '../text/plain';
import { fromRawName } from './files';
import { complaint, type Git } from './git';
import { refuseDivergedSubmodules } from './lagging-submodules';
import { refuseIfBusy } from './repository';
import { stageAll, untrackedIn } from './uncommitted';

// What git's own tools show without cutting.
const SUBJECT_LENGTH = 72;

interface Committed {
  /** Null if there was nothing to commit. */
  commit: string | null;
  branch: string | null;
  subject: string;
  /** Repositories inside the checkout, which a commit cannot hold. */
  leftOut: string[];
}

/** A commit subject from the first line of what the agent was asked. */
export function subjectFor(agent: string, task: string | null): string {
  const line = plainLine(task?.trim().split('\n')[0] ?? '').replace(/^#+\s*/, '');
  if (!line) return `Apply the changes from ${plainLine(agent)}`;
  if (line.length <= SUBJECT_LENGTH) return line;
  return `${line.slice(0, SUBJECT_LENGTH).replace(/\s+\S*$|[\ud800-\udbff]?.$/, '')}…`;
}

/** An ordinary commit of all that is uncommitted, with the user's hooks and signing. It also concludes a merge. */
export async function commitAll(
  git: Git,
  copied: readonly string[],
  message: string | undefined,
  suggested: string,
): Promise<Committed> {
  await refuseIfBusy(git, 'merge');
  await refuseDivergedSubmodules(git);
  await stageAll(git, copied);
  const leftOut = (await untrackedIn(git, copied)).repositories.map(fromRawName);
  const branch = await git.branch();
  const isClean = (await git.ask('diff', '--cached', '--quiet', '--no-ext-diff', '--ignore-submodules=dirty')) !== null;
  const isMerge = (await git.commitOf('MERGE_HEAD')) !== null;
  if (isClean && !isMerge) return { commit: null, branch, subject: '', leftOut };
  // A merge has a message of its own.
  const source =
    isMerge && message === undefined ? ['--no-edit', '--cleanup=strip'] : ['--cleanup=whitespace', '--file=-'];
  const result = await git.withInput(message ?? suggested).attempt('commit', '--quiet', ...source);
  if (result.code !== 0) {
    throw new Refusal(
      'commit-failed',
      `git did not commit. The changes are staged, and no file was lost.\n${complaint(result)}`,
    );
  }
  const [commit = '', subject = ''] = await git.lines('log', '-1', '--no-show-signature', '--format=%H%n%s');
  return { commit, branch, subject, leftOut };
}
