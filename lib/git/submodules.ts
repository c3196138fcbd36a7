// Repositories inside a worktree. Their commits are not in the project's repository, so they need care of their own.
import { join } from 'node:path';
import { Refusal } from '../errors/refusal';
import { plainLine } from '../text/plain';
import { exists, fromRawName, listed } from './files';
import type { Git } from './git';
import { inert } from './inert';
import { refuseDivergedSubmodules } from './lagging-submodules';
import type { WorktreeRecord } from './records';
import { notWork } from './set-up-files';
import { SUBMODULE_MODE, treeChanges } from './trees';
import { editedFiles, nameOfEntry, untrackedIn } from './uncommitted';

interface Submodule {
  name: string;
  commit: string;
}

const isRepository = (git: Git): Promise<boolean> => exists(join(git.folder, '.git'));
const inside = (git: Git, name: string): Git => git.at(join(git.folder, name));

export async function submodulesOf(git: Git): Promise<Submodule[]> {
  const entries = (await git.names('ls-files', '-z', '--stage')).filter((entry) => entry.startsWith(SUBMODULE_MODE));
  return entries.map((entry) => ({ name: fromRawName(nameOfEntry(entry)), commit: entry.split(' ')[1] ?? '' }));
}

async function cloneSubmodule(source: Git, copy: Git): Promise<void> {
  await source.text('clone', '--quiet', '--no-checkout', '--origin=origin', '--', source.folder, copy.folder);
  // As if it had been cloned from where the user's was: their own branches are not the remote's.
  const remoteBranches = '+refs/remotes/origin/*:refs/remotes/origin/*';
  await copy.attempt('remote', 'set-head', 'origin', '--delete');
  await copy.attempt('fetch', '--quiet', '--prune', '--no-recurse-submodules', 'origin', remoteBranches);
  const url = await source.ask('config', 'remote.origin.url');
  if (url !== null) await copy.text('config', '--', 'remote.origin.url', url);
}

/** Checks out the submodules that `home` has, from its copies, so that it needs no network. Returns those it could not. */
export async function checkOutSubmodules(home: Git, git: Git, submodules: Submodule[]): Promise<string[]> {
  const failed: string[] = [];
  for (const { name, commit } of submodules) {
    const [source, copy] = [inside(home, name), inside(git, name)];
    if (!(await isRepository(copy))) {
      if (!(await isRepository(source))) continue;
      await cloneSubmodule(source, copy);
    }
    for (const remote of [source.folder, 'origin']) {
      if (!(await copy.commitOf(commit)))
        await copy.attempt('fetch', '--quiet', '--no-recurse-submodules', remote, commit);
    }
    if ((await copy.ask('checkout', '--quiet', '--no-overwrite-ignore', '--detach', commit)) === null)
      failed.push(name);
    else
      failed.push(
        ...(await checkOutSubmodules(source, copy, await submodulesOf(copy))).map((each) => `${name}/${each}`),
      );
  }
  return failed;
}

/** The commits under `tips` of an inner repository that are neither on its remotes nor in the user's copy of it. */
export async function commitsOnlyIn(inner: Git, usersCopy: Git, tips: string[]): Promise<string[]> {
  const unpushed = await inner.lines('rev-list', ...tips, '--not', '--remotes', '--');
  if (unpushed.length === 0 || !(await isRepository(usersCopy))) return unpushed;
  const answers = await (
    await inert(usersCopy)
  )
    .withInput(`${unpushed.join('\n')}\n`)
    .lines('cat-file', '--batch-check');
  return answers.filter((answer) => answer.endsWith(' missing')).map((answer) => answer.replace(' missing', ''));
}

async function hasUncommitted(anyGit: Git): Promise<boolean> {
  const git = await inert(anyGit);
  const { files, repositories } = await untrackedIn(git, []);
  if (files.length + repositories.length + (await editedFiles(git)).length > 0) return true;
  for (const { name } of await submodulesOf(git)) {
    if ((await isRepository(inside(git, name))) && (await hasUncommitted(inside(git, name)))) return true;
  }
  return false;
}

/** The inner repositories that `to` points into at a commit that only this worktree has. */
export async function unpushedPointers(git: Git, record: WorktreeRecord, from: string, to: string): Promise<string[]> {
  const names: string[] = [];
  for (const { name: rawName, newMode, newObject } of await treeChanges(git, from, to)) {
    const name = fromRawName(rawName);
    const inner = git.at(join(record.path, name));
    if (newMode !== SUBMODULE_MODE || !(await isRepository(inner))) continue;
    const usersCopy = git.at(join(record.repository, name));
    const only = await commitsOnlyIn(await inert(inner), usersCopy, ['--ignore-missing', newObject]);
    if (only.length > 0) names.push(name);
  }
  return names;
}

/** For a worktree whose folder is gone, with all that only its submodules had. */
export async function refuseDanglingPointers(git: Git, from: string, to: string): Promise<void> {
  for (const { name, newMode, newObject } of await treeChanges(git, from, to)) {
    const usersCopy = inside(git, fromRawName(name));
    if (newMode !== SUBMODULE_MODE || ((await isRepository(usersCopy)) && (await usersCopy.commitOf(newObject))))
      continue;
    throw new Refusal(
      'inner-repository',
      `The branch points to a commit that ${plainLine(usersCopy.folder)} lacks, and that may have gone with the worktree's folder. Nothing was merged. Fetch it there first.`,
    );
  }
}

/** Refuses if part of the work between the two trees is in an inner repository, of which a merge takes only a pointer. */
export async function refuseInnerWork(git: Git, record: WorktreeRecord, from: string, to: string): Promise<void> {
  await refuseDivergedSubmodules(git);
  const { repositories } = await untrackedIn(git, await notWork(record));
  const problems = repositories.map((name) => `${fromRawName(name)} is a repository of its own`);
  for (const { name } of await submodulesOf(git)) {
    const inner = inside(git, name);
    if ((await isRepository(inner)) && (await hasUncommitted(inner))) problems.push(`${name} has uncommitted work`);
  }
  for (const name of await unpushedPointers(git, record, from, to))
    problems.push(`${name} has commits that are not pushed`);
  if (problems.length === 0) return;
  throw new Refusal(
    'inner-repository',
    `Part of the work of ${record.name} would stay behind: ${listed(problems)}. Nothing was merged. Commit and push what is in a submodule. For another repository, move it away, or delete its .git to keep only its files.`,
  );
}
