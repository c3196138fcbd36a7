import type { ProjectSettings } from '../../config/types';
import { usersCheckout } from '../../project/location';
import type { Project } from '../../project/project';
import { isFolder } from '../../system/stalling-paths';
import type { AgentRecord } from '../agent/record';
import { type Step, stepFor, type Wish, wishesOfCheckout, wishesOfWorktree } from './plan';

/** Refuses a file that is missing, has a mistake or is not trusted. */
export function settingsToApply(project: Project): Promise<ProjectSettings> {
  project.refuseIfMissing();
  return project.settings();
}

/** The services of those worktrees of these agents that come from this checkout. */
export async function wishesOfWorktrees(
  settings: ProjectSettings,
  { home, top }: Project,
  records: AgentRecord[],
): Promise<Wish[]> {
  const wishes: Wish[] = [];
  for (const { identity, checkout } of records) {
    const path = checkout.worktree?.path;
    if (path === undefined || !(await isFolder(path)) || (await usersCheckout(home, path)) !== top) continue;
    wishes.push(...wishesOfWorktree(settings, identity.name, path));
  }
  return wishes;
}

/** What applying the file would do. */
export async function previewApply(
  project: Project,
  records: AgentRecord[],
  isDown: (record: AgentRecord) => boolean,
): Promise<Step[]> {
  const settings = await settingsToApply(project);
  const stepOf = (wish: Wish): Step => stepFor(wish, records, isDown);
  const atTop = wishesOfCheckout(settings, project.top);
  const ofNewWorktrees = atTop
    .filter((wish) => wish.worktree && stepOf(wish).action === 'create')
    .flatMap((wish) => wishesOfWorktree(settings, stepOf(wish).name, `${project.top}/new worktree`));
  return [...atTop, ...(await wishesOfWorktrees(settings, project, records)), ...ofNewWorktrees].map(stepOf);
}
