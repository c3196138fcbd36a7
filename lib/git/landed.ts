// Work that a branch has taken by other commits, as a squash or a rebase does. git sees no link between the two, so it
// would show that work as new, and merge it a second time against whatever has been built on it.
import { fromRawName } from './files';
import type { Git } from './git';
import { INERT_DIFF } from './inert';
import { changedAmong, mergeTrees, treeChanges, treeOf } from './trees';
import { withScratchObjects } from './uncommitted';

// This runs after each turn, so it looks only so far back on each side.
const OWN_COMMITS_COMPARED = 30;
const TARGET_COMMITS_COMPARED = 200;

/** Each line is a commit, alone or with the commit to measure it from. Resolves to pairs of a patch's id and the commit. */
async function patchIds(git: Git, lines: string[]): Promise<string[][]> {
  // With no context, a patch keeps its id where the lines around it differ.
  const patches = await git
    .configured({ 'core.bigFileThreshold': '1m' })
    .withInput(lines.map((line) => `${line}\n`).join(''))
    .bytes('diff-tree', '--stdin', '--patch', '--unified=0', '--full-index', '--no-renames', ...INERT_DIFF);
  return (await git.withInput(patches).lines('patch-id', '--stable')).map((line) => line.split(' '));
}

/** A patch's id overlooks white space and says nothing of earlier commits, so the trees decide. */
async function hasLanded(git: Git, base: string, work: string, twin: string, tip: string): Promise<boolean> {
  const names = new Set((await treeChanges(git, base, work)).map(({ name }) => name));
  const isReverted = !(await changedAmong(git, base, tip, names));
  if (isReverted) return false;
  if (!(await changedAmong(git, twin, work, names))) return true;
  return withScratchObjects(git, async (objects) => {
    const { tree, conflicts } = await mergeTrees(git.with(objects), { ours: twin, theirs: work, base });
    return conflicts.length === 0 && tree === (await treeOf(git, twin));
  });
}

/** The last commit of `head` up to which `tip` has all the work since `base`, and the commit there that completed it. */
export async function findLanded(
  git: Git,
  base: string,
  head: string,
  tip: string,
): Promise<{ work: string; commit: string } | null> {
  if (base === head || base === tip) return null;
  const files = (await treeChanges(git, base, head)).map(({ name }) => fromRawName(name));
  if (files.length === 0) return null;
  const theirs = await git
    .with({ GIT_LITERAL_PATHSPECS: '1' })
    .withInput([tip, `^${head}`, '--', ...files.filter((name) => !name.includes('\n')), ''].join('\n'))
    .lines('rev-list', '--no-merges', `--max-count=${TARGET_COMMITS_COMPARED}`, '--stdin');
  if (theirs.length === 0) return null;
  const own = await git.lines(
    'rev-list',
    '--first-parent',
    `--max-count=${OWN_COMMITS_COMPARED}`,
    head,
    `^${base}`,
    '--',
  );
  const twins = await patchIds(git, theirs);
  // Alone comes first, since git remembers the other commit as its parent.
  const aloneOrSquashed = own.flatMap((commit) => [commit, `${commit} ${base}`]);
  for (const [id, work = ''] of await patchIds(git, aloneOrSquashed)) {
    const [, commit] = twins.find(([twinId]) => twinId === id) ?? [];
    if (commit !== undefined && (await hasLanded(git, base, work, commit, tip))) return { work, commit };
  }
  return null;
}
