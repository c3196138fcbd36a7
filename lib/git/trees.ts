// Comparing, merging and committing trees. Nothing here touches a checkout or a branch.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../errors/refusal';
import { lstatOrNull, pathIn, type RawName, rawNamesIn, toRawName } from './files';
import { complaint, type Git, gitFailure } from './git';
import { nameOfEntry, setIndexEntries, updateIndex, withScratchIndex } from './uncommitted';

export const SUBMODULE_MODE = '160000';
export const NO_MODE = '000000';

// For commits that are never on a branch, so that they need no identity of the user's.
const NSQ_IDENTITY = {
  GIT_AUTHOR_NAME: 'nsq',
  GIT_AUTHOR_EMAIL: 'nsq@localhost',
  GIT_COMMITTER_NAME: 'nsq',
  GIT_COMMITTER_EMAIL: 'nsq@localhost',
};

export interface TreeChange {
  name: RawName;
  oldMode: string;
  newMode: string;
  oldObject: string;
  newObject: string;
}

interface MergedTree {
  /** A file that conflicts has markers in it. */
  tree: string;
  conflicts: RawName[];
  /** The index entries of the sides of each conflict. */
  stages: RawName[];
}

interface Sides {
  ours: string;
  theirs: string;
  /** What both are measured from, if not the last commit that they share. */
  base?: string;
}

export function treeOf(git: Git, commit: string): Promise<string> {
  return git.line('rev-parse', `${commit}^{tree}`);
}

export async function treeChanges(git: Git, from: string, to: string): Promise<TreeChange[]> {
  const output = await git.bytes('diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', from, to);
  return [...output.toString('latin1').matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
    ([, oldMode = '', newMode = '', oldObject = '', newObject = '', name = '']) => ({
      name,
      oldMode,
      newMode,
      oldObject,
      newObject,
    }),
  );
}

export async function changedAmong(git: Git, from: string, to: string, names: Set<RawName>): Promise<boolean> {
  return (await treeChanges(git, from, to)).some(({ name }) => names.has(name));
}

const parentOptions = (parents: string[]): string[] => parents.flatMap((parent) => ['-p', parent]);

/** A commit for nsq's own use, which is never put on a branch. */
export function privateCommit(git: Git, tree: string, parents: string[], message = 'nsq'): Promise<string> {
  return git.with(NSQ_IDENTITY).line('commit-tree', '--no-gpg-sign', '-m', message, ...parentOptions(parents), tree);
}

/** A commit in the user's name, signed if theirs are. It runs no hook. */
export async function userCommit(git: Git, tree: string, parents: string[], message: string): Promise<string> {
  const signing = (await git.isOn('commit.gpgSign')) ? ['--gpg-sign'] : [];
  const result = await git
    .withInput(`${message.trim()}\n`)
    .attempt('commit-tree', ...signing, ...parentOptions(parents), tree);
  if (result.code === 0) return result.stdout.toString().trim();
  throw new Refusal('commit-failed', `git could not make the commit, so nothing was changed.\n${complaint(result)}`);
}

/** git finds the base itself, so another one is imposed by giving each side a commit with that as its only parent. */
async function commitsOf(git: Git, { ours, theirs, base }: Sides): Promise<[string, string]> {
  if (base === undefined) return [ours, theirs];
  return [await privateCommit(git, `${ours}^{tree}`, [base]), await privateCommit(git, `${theirs}^{tree}`, [base])];
}

function merged(tree: string, stages: RawName[]): MergedTree {
  return { tree, stages, conflicts: [...new Set(stages.map(nameOfEntry))] };
}

/** Merges in memory. Null where git cannot, as before 2.38. */
export async function trialMerge(git: Git, sides: Sides): Promise<MergedTree | null> {
  const commits = await commitsOf(git, sides);
  const { code, stdout } = await git.attempt('merge-tree', '--write-tree', '--no-messages', '-z', ...commits);
  const [tree, ...stages] = rawNamesIn(stdout);
  if (code > 1 || tree === undefined) return null;
  // Some conflicts, such as a folder that was split in two, belong to no one file.
  return code === 1 && stages.length === 0 ? { tree, stages, conflicts: ['.'] } : merged(tree, stages);
}

/** Older git merges only in a checkout, so it gets an empty one, where it writes just the files that change. */
function mergeInScratchFolder(git: Git, ours: string, theirs: string): Promise<MergedTree> {
  return git.inScratchFolder(async (folder) => {
    const files = join(folder, 'files');
    await mkdir(files);
    const bases = await git.ask('merge-base', '--all', ours, theirs);
    if (bases === null) throw new Refusal('merge-unrelated', 'The two branches have no commit in common.');
    const GIT_DIR = await git.line('rev-parse', '--absolute-git-dir');
    const scratch = git
      .with({ GIT_DIR, GIT_WORK_TREE: files, GIT_INDEX_FILE: join(folder, 'index') })
      .configured({
        'core.sparseCheckout': 'false',
        'core.splitIndex': 'false',
        'core.fsmonitor': '',
        'core.hooksPath': '/dev/null',
      })
      .movedTo(files);
    await scratch.text('read-tree', ours);
    const args = ['merge-recursive', ...bases.split('\n'), '--', ours, theirs];
    const result = await scratch.run(args);
    const stages = await scratch.names('ls-files', '-z', '--unmerged');
    if (result.code !== 0 && stages.length === 0) throw gitFailure(args, result);
    for (const name of new Set(stages.map(nameOfEntry))) {
      const stats = await lstatOrNull(pathIn(files, name));
      const ourSide = stages.find((entry) => entry.endsWith(` 2\t${name}`));
      if (stats && !stats.isDirectory()) await updateIndex(scratch, ['--add'], [name]);
      else if (ourSide && !stats) await setIndexEntries(scratch, [ourSide.replace(' 2\t', ' 0\t')]);
      else await updateIndex(scratch, ['--force-remove'], [name]);
    }
    return merged(await scratch.line('write-tree'), stages);
  });
}

/** Merges on any git. */
export async function mergeTrees(git: Git, sides: Sides): Promise<MergedTree> {
  return (await trialMerge(git, sides)) ?? mergeInScratchFolder(git, ...(await commitsOf(git, sides)));
}

/** git labels markers, and a file that a folder has pushed aside, with the ids of the commits, which tell a reader nothing. */
export async function withNamedSides(git: Git, result: MergedTree, ours: string, theirs: string): Promise<MergedTree> {
  if (result.conflicts.length === 0) return result;
  const label = (_line: string, marker: string): string =>
    `${marker} ${toRawName(marker.startsWith('<') ? ours : theirs)}`;
  const renamed = (entry: RawName): RawName => {
    const isOurs = result.stages.some((stage) => stage.endsWith(` 2\t${nameOfEntry(entry)}`));
    return entry.replace(/~[0-9a-f]{40,}$/, () => `~${toRawName(isOurs ? ours : theirs).replaceAll('/', '_')}`);
  };
  const conflicts = new Set(result.conflicts);
  const named: RawName[] = [];
  for (const entry of await git.names('ls-tree', '-r', '-z', result.tree)) {
    const [mode, type, object = ''] = entry.split(/[ \t]/);
    if (type !== 'blob' || !conflicts.has(nameOfEntry(entry))) continue;
    const text = (await git.bytes('cat-file', 'blob', object)).toString('latin1');
    const bytes = Buffer.from(text.replace(/^(<{7,}|>{7,}) [0-9a-f]{40,}/gm, label), 'latin1');
    named.push(`${mode} ${await git.withInput(bytes).line('hash-object', '-w', '--stdin')}\t${nameOfEntry(entry)}`);
  }
  return withScratchIndex(git, async (scratch) => {
    await scratch.text('read-tree', '--reset', result.tree);
    await updateIndex(scratch, ['--force-remove'], named.map(nameOfEntry));
    await setIndexEntries(scratch, named.map(renamed));
    const tree = await scratch.line('write-tree');
    return result.stages.length > 0 ? merged(tree, result.stages.map(renamed)) : { ...result, tree };
  });
}

/**
 * Whether `branch` has what `work` changed since `base`, by other commits: squashed, rebased or picked. Either merging
 * would change nothing, or one commit there has the whole patch, or each commit has its twin there.
 */
export async function hasChangesOf(git: Git, branch: string, work: string, base: string): Promise<boolean> {
  const names = new Set((await treeChanges(git, base, work)).map(({ name }) => name));
  if (!(await changedAmong(git, branch, work, names))) return true;
  // It never came, or was reverted. Without a trial merge, its twin would be found below.
  if (!(await changedAmong(git, base, branch, names))) return false;
  const trial = await trialMerge(git, { ours: branch, theirs: work, base });
  // A clean merge that changes something means that the work is not there, or was reverted.
  if (trial?.conflicts.length === 0) return trial.tree === (await treeOf(git, branch));
  for (const tip of [await privateCommit(git, `${work}^{tree}`, [base]), work]) {
    const missing = await git.line(
      'rev-list',
      '--count',
      '--right-only',
      '--cherry-pick',
      `${branch}...${tip}`,
      `^${base}`,
    );
    if (missing === '0') return true;
  }
  return false;
}
