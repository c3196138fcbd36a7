// What only a worktree has, and would go with it.
import { readlink } from 'node:fs/promises';
import { join } from 'node:path';
import type { Losses } from '../protocol/agent-info';
import { counted } from '../text/count';
import {
  exists,
  filesBelow,
  foldersOf,
  fromRawName,
  listed,
  lstatOrNull,
  pathIn,
  type RawName,
  readOrNull,
  stampsOf,
  toRawName,
} from './files';
import type { Git } from './git';
import { inert } from './inert';
import type { Prepared, WorktreeRecord, WorktreeRecords } from './records';
import { checkoutOf } from './repository';
import { commitsOnlyIn } from './submodules';
import { baseOf, endsInLandedWork, findTarget, followRename, tipsOf } from './target';
import { hasChangesOf, treeChanges } from './trees';
import { editedFiles, untrackedIn, withScratchObjects } from './uncommitted';
import { adminFolderOf } from './worktree';

// A copy that is compared with the user's is a settings file. Anything larger is not worth reading twice.
const COMPARED_BYTES = 16 * 1024 * 1024;
// More ignored files than this in one folder are named by the folder.
const FILES_NAMED_IN_FOLDER = 3;

// What tools make again by themselves. A service or a check fills these in any worktree, and the trash still keeps them.
const CACHES =
  /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.(next|nuxt|svelte-kit|turbo|parcel-cache)|node_modules\/\.(cache|vite|vite-temp))\//;

/** A line for each kind. None if nothing would be lost. */
export function describeLosses({ uncommitted, commits, ignored, repositories }: Losses): string[] {
  const kinds: [string, string[]][] = [
    ['uncommitted', uncommitted],
    [counted(commits.length, 'unmerged commit'), commits],
    ['ignored by git', ignored],
    ['commits in a repository or submodule inside it', repositories],
  ];
  return kinds.filter(([, names]) => names.length > 0).map(([kind, names]) => `${kind}: ${listed(names)}`);
}

async function isSameFile(here: Buffer, there: Buffer): Promise<boolean> {
  const [ours, theirs] = await Promise.all([lstatOrNull(here), lstatOrNull(there)]);
  if (!ours || ours.size !== theirs?.size || ours.size > COMPARED_BYTES) return false;
  if (ours.isSymbolicLink() && theirs.isSymbolicLink()) return (await readlink(here)) === (await readlink(there));
  if (!ours.isFile() || !theirs.isFile()) return false;
  const [one, other] = await Promise.all([readOrNull(here), readOrNull(there)]);
  return one !== null && other !== null && one.equals(other);
}

export async function unchangedAmong(top: string, stamps: Map<RawName, string | null>): Promise<RawName[]> {
  const now = await stampsOf(top, [...stamps.keys()]);
  return [...now].filter(([name, stamp]) => stamp === stamps.get(name)).map(([name]) => name);
}

function byFolder(names: RawName[]): RawName[] {
  const counts = new Map<RawName, number>();
  for (const folder of names.flatMap(foldersOf)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  const shortened = names.map((name) => {
    const crowded = foldersOf(name).filter((folder) => (counts.get(folder) ?? 0) > FILES_NAMED_IN_FOLDER);
    // The deepest folder that still holds all of them.
    const folder = crowded.findLast((each) => counts.get(each) === counts.get(crowded[0] ?? ''));
    return folder === undefined ? name : `${folder}/`;
  });
  return [...new Set(shortened)];
}

/** The commits that were left behind on a detached HEAD. Those that an amend, a reset or a rebase replaced do not count. */
async function abandonedCommits(git: Git): Promise<string[]> {
  const reflog = (await git.ask('reflog', 'show', '--format=%gs', 'HEAD')) ?? '';
  return [...reflog.matchAll(/^checkout: moving from ([0-9a-f]{40,}) to /gm)].map(([, commit = '']) => commit);
}

/** Walks the folder itself, since git is blind to a repository in a tracked folder and to files in an empty submodule. */
async function fileLosses(git: Git, record: WorktreeRecord, prepared: Prepared): Promise<Omit<Losses, 'commits'>> {
  const stamps = new Map([...prepared.kept, ...prepared.disposable]);
  const unchanged = new Set(await unchangedAmong(record.path, stamps));
  const files = (await filesBelow(record.path)).filter((name) => !unchanged.has(name));
  const isGitsOwn = (name: RawName): boolean => /\/\.git(\/|$)/.test(name);
  const innerTops = new Set(files.filter(isGitsOwn).map((name) => name.replace(/\/\.git(\/.*)?$/s, '')));

  const tracked = new Set<RawName>();
  const edited: RawName[] = [];
  const untracked = new Set<RawName>();
  const repositories: RawName[] = [];
  for (const top of ['', ...innerTops]) {
    const fromTop = (name: RawName): RawName => (top ? `${top}/${name}` : name);
    const checkout = top ? await inert(git.at(join(record.path, fromRawName(top)))) : git;
    if (top && (await checkout.ask('rev-parse', '--show-toplevel')) !== checkout.folder) {
      repositories.push(top);
      continue;
    }
    for (const name of await checkout.names('ls-files', '-z')) tracked.add(fromTop(name));
    for (const name of await editedFiles(checkout)) edited.push(fromTop(name));
    for (const name of (await untrackedIn(checkout, [])).files) untracked.add(fromTop(name));
    if (!top) continue;
    const tips = ['--ignore-missing', '--all', ...(await abandonedCommits(checkout))];
    const usersCopy = git.at(join(record.repository, fromRawName(top)));
    if ((await commitsOnlyIn(checkout, usersCopy, tips)).length > 0) repositories.push(top);
  }

  const copied = new Set(record.copied.map(toRawName));
  const uncommitted = edited.filter((name) => !unchanged.has(name));
  const ignored: RawName[] = [];
  for (const name of files.filter((each) => !tracked.has(each) && !isGitsOwn(each))) {
    if (!untracked.has(name) && CACHES.test(name)) continue;
    const mayBeCopy = !untracked.has(name) || copied.has(name);
    if (mayBeCopy && (await isSameFile(pathIn(record.path, name), pathIn(record.checkout, name)))) continue;
    (untracked.has(name) ? uncommitted : ignored).push(name);
  }
  return {
    uncommitted: [...new Set(uncommitted)].map(fromRawName),
    ignored: byFolder(ignored).map(fromRawName),
    repositories: repositories.map(fromRawName),
  };
}

/** git for a worktree's HEAD, index and reflog, which outlast its folder. */
export function gitForAdmin(git: Git, admin: string): Git {
  return git.at(admin).with({ GIT_DIR: admin });
}

/** Commits that only this worktree points to, beside HEAD: its own refs, and what a stopped merge or rebase put aside. */
export async function privateTips(own: Git): Promise<string[]> {
  const stashFiles = ['rebase-merge/autostash', 'rebase-apply/autostash', 'MERGE_AUTOSTASH'];
  const stashes = await Promise.all(stashFiles.map((file) => readOrNull(join(own.folder, file))));
  const refs = await own.lines('for-each-ref', '--format=%(objectname)', 'refs/worktree');
  return [...refs, ...stashes.flatMap((stash) => stash?.toString().match(/^[0-9a-f]{40,}/) ?? [])];
}

/** Whether removal deletes the branch. */
export async function branchGoesToo(home: Git, { ownsBranch, branch, path }: WorktreeRecord): Promise<boolean> {
  return ownsBranch && ((await checkoutOf(home, branch)) ?? path) === path;
}

async function commitLosses(git: Git, record: WorktreeRecord, admin: string | null): Promise<string[]> {
  const home = git.at(record.repository);
  const own = admin === null ? null : gitForAdmin(git, admin);
  const goes = await branchGoesToo(home, record);
  const branchTip = await home.commitOf(`refs/heads/${record.branch}`);
  const tips = [goes ? branchTip : null];
  if (own) tips.push(await own.commitOf('HEAD'), ...(await abandonedCommits(own)), ...(await privateTips(own)));

  const elsewhere = [...(goes ? [`--exclude=${record.branch}`] : []), '--branches', '--remotes', '--tags', 'HEAD'];
  const only = (...args: string[]): Promise<string[]> =>
    home.list(
      'log',
      '-z',
      '--no-show-signature',
      '--format=%h %s',
      '--ignore-missing',
      ...args,
      '--not',
      ...elsewhere,
      '--',
    );
  const { squash } = record;
  if (squash && (await home.commitOf(squash.commit)) && (await only(squash.commit)).length === 0)
    elsewhere.push(squash.work);

  const target = await findTarget(home, record);
  const targets = new Set(tipsOf(target));
  const lost: string[] = [];
  for (const tip of new Set(tips)) {
    const commits = tip === null ? [] : await only(tip);
    if (tip === null || commits.length === 0) continue;
    const addsNothing = (await treeChanges(home, await baseOf(home, record, target, tip), tip)).length === 0;
    if (addsNothing && (await endsInLandedWork(home, record, target, tip))) continue;
    // What was picked from a detached HEAD onto the branch shares the branch's fate.
    const holders = branchTip === null || tip === branchTip ? [...targets] : [...targets, branchTip];
    if (!(await isLandedOtherwise(home, tip, holders))) lost.push(...commits);
  }
  return [...new Set(lost)];
}

function isLandedOtherwise(home: Git, tip: string, branches: string[]): Promise<boolean> {
  return withScratchObjects(home, async (objects) => {
    for (const branch of branches) {
      const base = await home.ask('merge-base', tip, branch);
      // Commits that undo each other change nothing, and yet no branch has them.
      if (base === null || (await treeChanges(home, base, tip)).length === 0) continue;
      if (await hasChangesOf(home.with(objects), branch, tip, base)) return true;
    }
    return false;
  });
}

/** The record with the name that its branch has now. */
export async function withCurrentBranch(
  git: Git,
  record: WorktreeRecord,
  admin: string | null,
): Promise<WorktreeRecord> {
  return admin === null ? record : followRename(gitForAdmin(git, admin), record);
}

export async function lossesOf(git: Git, records: WorktreeRecords, saved: WorktreeRecord): Promise<Losses> {
  const admin = await adminFolderOf(git, saved);
  const record = await withCurrentBranch(git, saved, admin);
  const commits = (await exists(record.repository)) ? await commitLosses(git, record, admin) : [];
  if (admin !== null && (await exists(join(record.path, '.git')))) {
    return { ...(await fileLosses(git.at(record.path), record, await records.prepared(record))), commits };
  }
  // git no longer knows the folder, so any file in it may be the only copy.
  return {
    uncommitted: byFolder(await filesBelow(record.path)).map(fromRawName),
    commits,
    ignored: [],
    repositories: [],
  };
}
