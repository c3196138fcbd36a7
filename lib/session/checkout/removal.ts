// Moving a worktree to the trash, once nothing is lost by it and nobody is in it.
import type { Config } from '../../config/types';
import { messageOf, Refusal } from '../../errors/refusal';
import { exists, listed } from '../../git/files';
import type { Git } from '../../git/git';
import { describeLosses, lossesOf } from '../../git/losses';
import { idOf, type WorktreeRecord } from '../../git/records';
import { rescueOf } from '../../git/rescue';
import { digestOf, refuseIfNotAsShown } from '../../git/shown';
import { refuseIfLocked, type Trashed, trashWorktree } from '../../git/trash';
import { Project } from '../../project/project';
import { setupMark } from '../../store/survivors';
import type { Agent } from '../agent/agent';
import { currentFolder } from '../agent/shell-folder';
import type { Session } from '../session';
import type { GitAccess, NamedWorktree } from './access';
import { endMarked, type Recipe, recipeOf, runTeardown } from './setup';
import { agentsIn, isInside, processesIn, servicesIn } from './users';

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
  const users = others.length > 0 ? others : await processesIn(record.path, owner, agents, access.paths);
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
  const programs = await processesIn(path, owner, agents, paths);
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

/** Null if there is no teardown to run. Refuses one that is not trusted. */
async function teardownFor(record: WorktreeRecord, config: Config, { paths }: GitAccess): Promise<Recipe | null> {
  if (!(await exists(record.path))) return null;
  const project = await Project.at(paths.home, record.path);
  const mayHaveOne = await project.mentions(({ worktree }) => (worktree ?? config.worktree).teardown !== null);
  return mayHaveOne ? recipeOf(project, config) : null;
}

interface Removed extends Trashed {
  /** Why the teardown has failed or was not run, where force went past that. */
  teardownProblem?: string;
}

/** Stops its agent, removes its services, runs the teardown, and moves the worktree to the trash. */
export function removeWorktree(order: Omit<Removal, 'agents'>, session: Session, access: GitAccess): Promise<Removed> {
  const { owner, force, shown } = order;
  const { agents } = session;
  const removal = { ...order, agents };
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
    const notes: Pick<Removed, 'teardownProblem'> = {};
    const unlessForced = (error: unknown): null => {
      if (!force || access.work.signal.aborted) throw error;
      notes.teardownProblem = `It was not torn down: ${messageOf(error)}`;
      return null;
    };
    const recipe = await teardownFor(record, session.services.config, access).catch(unlessForced);
    const services = (await servicesIn(record.path, session.agents)).filter((service) => service !== owner);
    const couldWrite = Boolean(owner?.launch);
    await owner?.stop();
    if (couldWrite) await refuseIfChanged();
    if (couldWrite && !force) await refuseLosses(git, record, access);
    // What a service writes as it ends is in the trash with the rest.
    await Promise.all(services.map((service) => service.stop()));
    const mark = setupMark(access.paths, owner?.id ?? encodeURIComponent(idOf(record)));
    const site = { folder: record.path, checkout: record.checkout, mark };
    if (recipe) await runTeardown(site, recipe, access).catch(unlessForced);
    await endMarked(mark);
    await moveShellsOut(record, agents);
    const trashed = await trashWorktree(git, access.records, record);
    for (const service of services) await session.remove(service);
    return { ...trashed, ...notes };
  });
}
