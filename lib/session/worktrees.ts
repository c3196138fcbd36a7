import { mkdirSync, realpathSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { Refusal } from '../errors/refusal';
import { patchOf } from '../git/changes';
import { Git } from '../git/git';
import { mergeWorktree } from '../git/merge';
import { findCheckout } from '../git/repository';
import { addWorktree, lossesOf, removeWorktree, type Worktree } from '../git/worktree';
import { Serial } from '../lifetime/serial';
import type { Args } from '../protocol/calls';
import type { Caller, Environment } from '../protocol/program';
import type { SavedAgent } from '../store/state';
import { makePrivateFolder } from '../system/private-folder';
import { plainLine, plainText } from '../text/plain';
import type { Agent } from './agent';
import { inheritedEnvironment } from './environment';
import { checkFolder } from './installation';
import type { Surroundings } from './surroundings';

// Time for a large install.
const SETUP_TIMEOUT_MS = 15 * 60_000;
// Two of these at once would fight over the repository's locks, and over a free branch name.
const repositoryChanges = new Serial();

const slug = (text: string): string => text.replace(/[^\p{L}\p{N}_]+/gu, '-').replace(/^-|-$/g, '') || 'agent';

function runSetup([file = '', ...args]: string[], cwd: string, env: Environment): Promise<void> {
  const { execFile } = process.getBuiltinModule('node:child_process');
  return new Promise((resolve, reject) => {
    const options = { cwd, env, timeout: SETUP_TIMEOUT_MS, maxBuffer: 64 * 1024 * 1024 };
    const child = execFile(file, args, options, (error, stdout, stderr) => {
      if (!error) return resolve();
      const output = plainText(`${stdout}${stderr}`.trim().slice(-1000));
      const cause = error.killed ? 'took too long' : `failed (${error.code})`;
      reject(
        new Refusal(
          'refused',
          `The set-up command ${cause}, so nothing was kept. Fix \`setup\` under [worktree] in config.toml.\n${output}`.trim(),
        ),
      );
    });
    child.stdin?.end();
  });
}

/** Makes a branch and a worktree for a new agent, and moves its folder there. */
export async function giveWorktree(
  saved: SavedAgent,
  order: NonNullable<Args<'run'>['worktree']>,
  caller: Caller,
  { paths, config }: Surroundings,
): Promise<void> {
  const git = new Git(saved.cwd, caller.env);
  const checkout = await findCheckout(git);
  if (!checkout)
    throw new Refusal(
      'git-failed',
      `${plainLine(saved.cwd)} is not in a git repository. Use --cwd to name one, or leave out --worktree.`,
    );
  makePrivateFolder(paths.worktrees);
  const path = join(
    realpathSync(paths.worktrees),
    `${slug(basename(checkout.repository))}-${slug(saved.name)}-${saved.id}`,
  );
  const branch = order.branch === undefined ? { suggested: `nsq/${slug(saved.name)}` } : { chosen: order.branch };
  const { copy, setup } = config.worktree;
  saved.worktree = await repositoryChanges.run(() =>
    addWorktree(git.at(checkout.top), { path, base: order.base, branch, copy }),
  );
  saved.cwd = join(path, relative(checkout.top, realpathSync(saved.cwd)));
  // The caller's folder may hold no tracked file.
  mkdirSync(saved.cwd, { recursive: true });
  if (setup)
    await runSetup(setup, path, { ...inheritedEnvironment(caller.env), PWD: path, NSQ_CHECKOUT: checkout.top });
}

export async function takeBackWorktree({ worktree }: SavedAgent, caller: Caller): Promise<void> {
  if (worktree) await repositoryChanges.run(() => removeWorktree(new Git(worktree.checkout, caller.env), worktree));
}

function worktreeOf({ saved, name }: Agent): Worktree {
  if (saved.worktree) return saved.worktree;
  throw new Refusal(
    'refused',
    `${name} has no worktree: it works in ${plainLine(saved.cwd)} itself. \`nsq run --worktree\` gives an agent one.`,
  );
}

/** Refuses if removing its worktree would destroy anything. */
export async function checkNothingIsLost(agent: Agent, caller: Caller): Promise<void> {
  const worktree = worktreeOf(agent);
  const losses = await lossesOf(new Git(worktree.checkout, caller.env), worktree);
  if (losses.length === 0) return;
  throw new Refusal(
    'refused',
    `Removing the worktree of ${agent.name} would lose:\n${losses.map((line) => `  ${line}\n`).join('')}` +
      `Nothing was removed. Bring it home with \`nsq merge ${agent.name}\`, or discard it with --force.`,
  );
}

export async function mergeAgent(agent: Agent, caller: Caller): Promise<string> {
  const worktree = worktreeOf(agent);
  if (agent.saved.inTurn && agent.launch) {
    throw new Refusal(
      'refused',
      `${agent.name} is in the middle of a turn, so its work may be half done. \`nsq wait ${agent.name}\` first.`,
    );
  }
  checkFolder(worktree.path, `Its commits are still on the branch ${worktree.branch}.`);
  return repositoryChanges.run(() => mergeWorktree(new Git(worktree.checkout, caller.env), worktree, agent.name));
}

export async function diffAgent({ saved, name }: Agent, caller: Caller): Promise<string> {
  const git = new Git(saved.worktree?.path ?? saved.cwd, caller.env);
  const checkout = await findCheckout(git);
  if (!checkout)
    throw new Refusal(
      'git-failed',
      `${name} works in ${plainLine(saved.cwd)}, which is not in a git repository, so there is no diff.`,
    );
  return patchOf(git.at(checkout.top), saved.worktree);
}
