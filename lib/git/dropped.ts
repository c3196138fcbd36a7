// Commits that a worktree got from its target, and that a reset, an amend or a forced push has since taken off it. They
// are not the agent's work, and must not find their way back through it.
import type { Git } from './git';
import type { WorktreeRecord } from './records';

// Keeps a command line short. A rewrite further back than this is found only if the worktree started on it.
const MOVES_READ = 300;
// How a reflog words a move that makes no commit and merges none.
const PLAIN_MOVE = /^$|^(branch|checkout|reset|nsq update)\b|^[^:]*\((start|finish|abort)\)/i;

/** The target and its upstream, as full refs and as commits. */
interface Source {
  refs: string[];
  tips: string[];
}

async function movesOf(git: Git, ref: string, ...options: string[]): Promise<{ commit: string; move: string }[]> {
  const log = await git.ask('reflog', 'show', '--no-show-signature', '--format=%H %gs', ...options, ref, '--');
  return [...(log ?? '').matchAll(/^(\w+) (.*)$/gm)].map(([, commit = '', move = '']) => ({ commit, move }));
}

/** What was committed in the worktree, or merged into it from anywhere but the target. */
async function ownCommits(git: Git, { branch, path }: WorktreeRecord, { refs }: Source): Promise<Set<string>> {
  const updates = refs.map((ref) => `merge ${ref.replace(/^refs\/\w+\//, '')}:`);
  const moves = await movesOf(git, `refs/heads/${branch}`);
  if (git.folder === path) moves.push(...(await movesOf(git, 'HEAD')));
  const own = moves.filter(({ move }) => !PLAIN_MOVE.test(move) && !updates.some((each) => move.startsWith(each)));
  return new Set(own.map(({ commit }) => commit));
}

/** The last of them on each line that leads to `head`. Work of its own that was merged and then undone is none. */
export async function droppedUnder(git: Git, record: WorktreeRecord, source: Source, head: string): Promise<string[]> {
  const { baseCommit, startedOnTarget, ownsBranch } = record;
  // A start that the target lacked even then, or a branch of the user's, was chosen for what it holds.
  const isChosen = !startedOnTarget || !ownsBranch;
  const former = new Set(isChosen ? [] : [baseCommit]);
  for (const ref of source.refs) for (const { commit } of await movesOf(git, ref, `-${MOVES_READ}`)) former.add(commit);
  const kept = ['--not', ...source.tips, ...(isChosen ? [baseCommit] : []), '--'];
  const gone = new Set(await git.lines('rev-list', '--ignore-missing', ...former, ...kept));
  if (gone.size === 0) return [];

  const own = await ownCommits(git, record, source);
  const dropped = new Set<string>();
  const parentsFirst = await git.lines(
    'rev-list',
    '--ignore-missing',
    '--parents',
    '--topo-order',
    '--reverse',
    head,
    ...kept,
  );
  for (const [commit = '', ...parents] of parentsFirst.map((line) => line.split(' '))) {
    // All that builds on a commit of its own holds that work too.
    if (parents.some((parent) => own.has(parent))) own.add(commit);
    if (own.has(commit) || !gone.has(commit)) continue;
    for (const parent of parents) dropped.delete(parent);
    dropped.add(commit);
  }
  return [...dropped];
}
