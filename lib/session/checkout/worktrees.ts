import { mkdir, realpath } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { Refusal } from '../../errors/refusal';
import { patchOf } from '../../git/changes';
import { Git } from '../../git/git';
import { mergeWorktree } from '../../git/merge';
import { findCheckout } from '../../git/repository';
import { withRepositoryLock } from '../../git/repository-lock';
import { addWorktree, lossesOf, removeWorktree, type Worktree } from '../../git/worktree';
import type { Caller } from '../../protocol/program';
import { setupMark } from '../../store/survivors';
import { makePrivateFolder } from '../../system/private-folder';
import { isFolder, unlessStalled } from '../../system/stalling-paths';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import type { AgentOrder } from '../agent/new-agent';
import { type AgentRecord, readRecord, savedFormOf } from '../agent/record';
import { inheritedEnvironment } from '../launch/environment';
import type { SessionServices, Work } from '../services';
import { endSetup, runSetup } from './setup';

const slug = (text: string): string => text.replace(/[^\p{L}\p{N}_]+/gu, '-').replace(/^-|-$/g, '') || 'agent';

function gitIn(folder: string, { caller, signal }: Work, { paths }: SessionServices): Git {
  return new Git(folder, caller.env, { signal, scratch: paths.scratch });
}

/** Two changes at once would fight over the repository's locks, and over a free branch name. */
async function aloneInRepository<T>(git: Git, { signal, progress }: Work, change: () => Promise<T>): Promise<T> {
  const repository = (await findCheckout(git))?.repository ?? git.folder;
  const waiting = (): void => progress(`Waiting for other git work in ${plainLine(repository)} to end.\n`);
  return withRepositoryLock(repository, signal, change, waiting);
}

/** Undoes `withWorktree`, or removes a worktree with all that it holds. It is not cancelled half way. */
export async function takeBackWorktree(record: AgentRecord, caller: Caller, services: SessionServices): Promise<void> {
  const { worktree } = record.checkout;
  if (!worktree) return;
  await endSetup(setupMark(services.paths, record.identity.id));
  await removeWorktree(new Git(worktree.checkout, caller.env, { scratch: services.paths.scratch }), worktree);
}

/** The record of a new agent, moved into a branch and a worktree that are made and set up for it. */
export async function withWorktree(
  record: AgentRecord,
  order: NonNullable<AgentOrder['worktree']>,
  work: Work,
  services: SessionServices,
): Promise<AgentRecord> {
  const { paths, config } = services;
  const { id, name, cwd: origin } = record.identity;
  const git = gitIn(origin, work, services);
  const checkout = await findCheckout(git);
  if (!checkout) throw new Refusal('not-a-repository', `${plainLine(origin)} is not in a git repository.`);
  makePrivateFolder(paths.worktrees);
  const path = join(await realpath(paths.worktrees), `${slug(basename(checkout.repository))}-${slug(name)}-${id}`);
  const cwd = join(path, relative(checkout.top, await unlessStalled(origin, () => realpath(origin))));
  const branch = order.branch === undefined ? { suggested: `nsq/${slug(name)}` } : { chosen: order.branch };
  const { copy, setup } = config.worktree;
  const worktree = await aloneInRepository(git, work, () =>
    addWorktree(git.at(checkout.top), { path, base: order.base, branch, copy }),
  );
  const moved = readRecord({ ...savedFormOf(record), cwd, worktree });
  try {
    // The caller's folder may hold no tracked file.
    await mkdir(cwd, { recursive: true });
    if (setup) {
      const [file = '', ...args] = setup;
      const env = { ...inheritedEnvironment(work.caller.env), NSQ_CHECKOUT: checkout.top };
      await runSetup({ file, args, cwd: path, env }, setupMark(paths, id), work);
    }
    return moved;
  } catch (error) {
    await takeBackWorktree(moved, work.caller, services);
    throw error;
  }
}

function worktreeOf({ record, name }: Agent): Worktree {
  if (record.checkout.worktree) return record.checkout.worktree;
  throw new Refusal('no-worktree', `${name} has no worktree: it works in ${plainLine(record.identity.cwd)} itself.`);
}

/** Stops the agent and removes its worktree and branch. Unless forced, it refuses if that would destroy anything. */
export async function removeWorktreeOf(
  agent: Agent,
  force: boolean,
  work: Work,
  services: SessionServices,
): Promise<void> {
  if (force && !agent.record.checkout.worktree) return;
  const worktree = worktreeOf(agent);
  const git = gitIn(worktree.checkout, work, services);
  const checkNothingIsLost = async (): Promise<void> => {
    const losses = force ? [] : await lossesOf(git, worktree);
    if (losses.length === 0) return;
    const list = losses.map((line) => `  ${line}\n`).join('');
    const cause = `Removing the worktree of ${agent.name} would lose:\n${list}Nothing was removed.`;
    throw new Refusal('work-would-be-lost', cause, { agent: agent.name });
  };
  await aloneInRepository(git, work, async () => {
    await checkNothingIsLost();
    await agent.stop();
    // Again, now that it can write no more.
    await checkNothingIsLost();
    await takeBackWorktree(agent.record, work.caller, services);
  });
}

export async function mergeAgent(agent: Agent, work: Work, services: SessionServices): Promise<string> {
  const { name } = agent;
  const worktree = worktreeOf(agent);
  if (agent.adapter.cli && agent.inTurn) {
    throw new Refusal('merge-in-turn', `${name} is in the middle of a turn, so its work may be half done.`, {
      agent: name,
    });
  }
  if (!(await isFolder(worktree.path))) {
    throw new Refusal(
      'worktree-gone',
      `The folder ${plainLine(worktree.path)} does not exist. Its commits are still on the branch ${worktree.branch}.`,
    );
  }
  const git = gitIn(worktree.checkout, work, services);
  return aloneInRepository(git, work, () => mergeWorktree(git, worktree, name));
}

export async function diffAgent({ record, name }: Agent, work: Work, services: SessionServices): Promise<string> {
  const { worktree } = record.checkout;
  const { cwd } = record.identity;
  const git = gitIn(worktree?.path ?? cwd, work, services);
  const checkout = await findCheckout(git);
  if (!checkout) {
    throw new Refusal(
      'no-diff',
      `${name} works in ${plainLine(cwd)}, which is not in a git repository, so there is no diff.`,
    );
  }
  return patchOf(git.at(checkout.top), worktree);
}
