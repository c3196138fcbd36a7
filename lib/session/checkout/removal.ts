// Moving a worktree to the trash, once nothing is lost by it and nobody is in it.
import { Refusal } from '../../errors/refusal';
import { listed } from '../../git/files';
import type { Git } from '../../git/git';
import { describeLosses, lossesOf } from '../../git/losses';
import type { WorktreeRecord } from '../../git/records';
import { rescueOf } from '../../git/rescue';
import { digestOf, refuseIfNotAsShown } from '../../git/shown';
import { refuseIfLocked, type Trashed, trashWorktree } from '../../git/trash';
import { setupMark } from '../../store/survivors';
import type { Agent } from '../agent/agent';
import { currentFolder } from '../agent/shell-folder';
import type { GitAccess, NamedWorktree } from './access';
import { endSetup } from './setup';
import { agentsIn, isInside, processesIn } from './users';

interface Removal extends NamedWorktree {
  /** Null for one that is left over. */
  owner: Agent | null;
  /** All of the session's. */
  agents: Agent[];
  force: boolean;
  /** The `shown` of a preview. Force goes past that, and nothing else. */
  shown?: string;
}

interface Obstacles {
  losses: string[];
  users: string[];
  shown: string;
}

/** What stands in the way of removing a worktree, and would be overridden by force. */
export async function obstaclesTo(
  record: WorktreeRecord,
  { owner, agents }: Pick<Removal, 'owner' | 'agents'>,
  access: GitAccess,
): Promise<Obstacles> {
  const losses = await lossesOf(access.gitIn(record.path), access.records, record);
  const others = await agentsIn(record.path, owner, agents, access.paths);
  // An agent's own processes would only repeat its name.
  const users = others.length > 0 ? others : await processesIn(record.path, owner, access.paths);
  return { losses: describeLosses(losses), users, shown: digestOf([losses, users]) };
}

async function refuseIfInUse(
  { path }: WorktreeRecord,
  { name, owner, agents }: Removal,
  { paths }: GitAccess,
): Promise<void> {
  const others = await agentsIn(path, owner, agents, paths);
  if (others.length > 0) {
    throw new Refusal(
      'worktree-in-use',
      `${listed(others)} ${others.length > 1 ? 'work' : 'works'} in the worktree of ${name} too.`,
    );
  }
  const programs = await processesIn(path, owner, paths);
  if (programs.length > 0)
    throw new Refusal('worktree-has-processes', `These still run in the worktree of ${name}: ${listed(programs)}.`);
}

async function refuseLosses(git: Git, record: WorktreeRecord, { records }: GitAccess): Promise<void> {
  const losses = await lossesOf(git, records, record);
  const lines = describeLosses(losses).map((line) => `  ${line}\n`);
  if (lines.length === 0) return;
  const { mergeHelps, steps } = await rescueOf(git, record, losses);
  lines.push(...steps.map((step) => `${step}\n`));
  const cause = `Removing the worktree of ${record.name} would lose:\n${lines.join('')}Nothing was removed.`;
  throw new Refusal(mergeHelps ? 'work-would-be-lost' : 'files-would-be-lost', cause, { agent: record.name, losses });
}

/** A shell reopens in the folder where it was left, so that has to be one that stays. */
async function moveShellsOut({ path, repository }: WorktreeRecord, agents: Agent[]): Promise<void> {
  for (const agent of agents.filter(({ adapter }) => adapter.closesOnExit)) {
    if (isInside(await currentFolder(agent), path)) agent.apply({ type: 'moved', cwd: repository });
  }
}

/** Stops its agent, and moves the worktree to the trash. */
export function removeWorktree(removal: Removal, access: GitAccess): Promise<Trashed> {
  const { owner, agents, force, shown } = removal;
  return access.changing(removal, async (git, record) => {
    const refuseIfChanged = async (): Promise<void> => {
      if (shown !== undefined)
        refuseIfNotAsShown(record.name, shown, (await obstaclesTo(record, removal, access)).shown);
    };
    await refuseIfLocked(git, record);
    await refuseIfChanged();
    if (!force) {
      await refuseIfInUse(record, removal, access);
      await refuseLosses(git, record, access);
    }
    if (owner) {
      const couldWrite = owner.launch !== null;
      await owner.stop();
      if (couldWrite) await refuseIfChanged();
      if (couldWrite && !force) await refuseLosses(git, record, access);
      await endSetup(setupMark(access.paths, owner.id));
    }
    await moveShellsOut(record, agents);
    return trashWorktree(git, access.records, record);
  });
}
