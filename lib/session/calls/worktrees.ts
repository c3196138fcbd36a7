// The worktrees themselves, whether or not an agent still has them.
import * as z from 'zod/mini';
import { Refusal } from '../../errors/refusal';
import { idOf, type WorktreeRecord } from '../../git/records';
import { findMovedRepository, restoreWorktree as restoreFromTrash } from '../../git/trash';
import { TROUBLES } from '../../git/whereabouts';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import type { AgentRecord } from '../agent/record';
import { GitAccess, type NamedWorktree, worktreeOf } from '../checkout/access';
import {
  entriesNamed,
  type Entry,
  findLeftOver,
  listWorktrees,
  standingOrTrouble,
  takeInventory,
} from '../checkout/inventory';
import { removeWorktree } from '../checkout/removal';
import type { Work } from '../services';
import { type CallContext, defineCall, noArgs, nothingGuarded } from './call';

type Context = CallContext & Work;

const NOT_MERGED = 'Its work is not merged.';

export const accessFor = (context: Context): GitAccess => new GitAccess(context.session.services.paths, context);

const recordsIn = ({ session }: Context): AgentRecord[] => session.agents.map(({ record }) => record);
const inventoryFor = (context: Context): Promise<Entry[]> => takeInventory(accessFor(context), recordsIn(context));
const named = (worktree: WorktreeRecord): NamedWorktree => ({ name: worktree.name, worktree });

/** Null if an agent has that name, which comes first, or if no left-over worktree has. */
export async function leftOverNamed(wanted: string, context: Context): Promise<NamedWorktree | null> {
  if (context.session.agents.some(({ id, name }) => id === wanted || name === wanted)) return null;
  const record = findLeftOver(await inventoryFor(context), wanted);
  return record && named(record);
}

/** An agent's worktree, or one that is left over. */
export async function findWorktree(wanted: string, context: Context): Promise<NamedWorktree & { owner: Agent | null }> {
  const leftOver = await leftOverNamed(wanted, context);
  if (leftOver) return { ...leftOver, owner: null };
  const owner = context.session.find(wanted);
  return { ...worktreeOf(owner), owner };
}

export const worktrees = defineCall({
  args: noArgs,
  effect: 'reads',
  runsProgram: true,
  needs: nothingGuarded,
  run: (_args, context) => listWorktrees(accessFor(context), recordsIn(context)),
});

/** Resolves to why it stays, or to null once it is removed. */
async function pruneOne(record: WorktreeRecord, context: Context): Promise<string | null> {
  const access = accessFor(context);
  const { landing, trouble } = await standingOrTrouble(access, access.gitIn(record.path), record);
  if (trouble === TROUBLES['git-timed-out']) return 'git does not answer in it.';
  const isUnmerged = landing !== null && landing.state !== 'merged' && landing.state !== 'empty';
  // With no commit, its changes may be only those of the set-up command, which the removal can tell.
  if (isUnmerged && landing.ahead > 0) return NOT_MERGED;
  try {
    await removeWorktree({ ...named(record), owner: null, force: false }, context.session, access);
    return null;
  } catch (error) {
    if (!(error instanceof Refusal) || context.signal.aborted) throw error;
    return isUnmerged && error.code === 'work-would-be-lost' ? NOT_MERGED : error.message;
  }
}

/** Moves the left-over worktrees that are merged to the trash. */
export const pruneWorktrees = defineCall({
  args: noArgs,
  effect: 'changes',
  runsProgram: true,
  needs: () => ['rm'],
  async run(_args, context) {
    const removed: { id: string; name: string }[] = [];
    const kept: { id: string; name: string; reason: string }[] = [];
    for (const { record, state } of await inventoryFor(context)) {
      if (state !== 'left-over') continue;
      const reason = await pruneOne(record, context);
      const which = { id: idOf(record), name: record.name };
      if (reason === null) removed.push(which);
      else kept.push({ ...which, reason });
    }
    return { removed, kept };
  },
  message({ removed, kept }) {
    const lines = [
      ...removed.map(({ name }) => `Removed the worktree of ${name}.`),
      ...kept.map(({ name, reason }) => `Kept ${name}. ${reason}`),
    ];
    return lines.join('\n') || 'No worktree is left over.';
  },
});

/** Of several by one name, the one that was removed last comes back. */
export const restoreWorktree = defineCall({
  args: z.strictObject({ name: z.string() }),
  effect: 'changes',
  runsProgram: true,
  needs: () => ['rm'],
  async run({ name: wanted }, context) {
    const removedAt = ({ trashed }: WorktreeRecord): number => Date.parse(trashed?.at ?? '');
    const [latest] = entriesNamed(await inventoryFor(context), 'trash', wanted).sort(
      (a, b) => removedAt(b) - removedAt(a),
    );
    if (!latest) throw new Refusal('not-in-trash', `The trash has no worktree named "${plainLine(wanted, 80)}".`);
    const access = accessFor(context);
    await findMovedRepository(access.gitIn(context.caller.cwd), access.records, latest);
    const { name, path, branch } = await access.changing(named(latest), (git, record) =>
      restoreFromTrash(git, access.records, record),
    );
    return { id: idOf(latest), name, path, branch };
  },
  message: ({ path }) => path,
});
