// Who would lose their folder if a worktree went.
import { realPathOrNull } from '../../git/files';
import type { SessionPaths } from '../../protocol/paths';
import { setupMark, treeMark } from '../../store/survivors';
import { processes } from '../../system/process-table';
import { survey } from '../../system/process-tree';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import { currentFolder } from '../agent/shell-folder';
import { agentsEverywhere } from './inventory';

// nsq's own looks at the folder, and git's daemons, which end with it.
const GIT_PROGRAM = /^git(-|$)/;

export const isInside = (path: string, folder: string): boolean => `${path}/`.startsWith(`${folder}/`);

async function isIn(folder: string, cwd: string): Promise<boolean> {
  return isInside((await realPathOrNull(cwd).catch(() => null)) ?? cwd, folder);
}

/** They end with the worktree, so they are not in the way of its removal. */
export async function servicesIn(folder: string, agents: Agent[]): Promise<Agent[]> {
  const found: Agent[] = [];
  for (const agent of agents) if (agent.info.service && (await isIn(folder, agent.info.cwd))) found.push(agent);
  return found;
}

/** The agents other than its owner and its services that work in the folder, or would reopen there. */
export async function agentsIn(
  folder: string,
  owner: Agent | null,
  agents: Agent[],
  paths: SessionPaths,
): Promise<string[]> {
  const isThere = (cwd: string): Promise<boolean> => isIn(folder, cwd);
  const names: string[] = [];
  for (const agent of agents)
    if (agent !== owner && !agent.info.service && (await isThere(await currentFolder(agent)))) names.push(agent.name);
  for (const { session, record } of await agentsEverywhere(paths, [])) {
    if (await isThere(record.identity.cwd)) names.push(`${plainLine(record.identity.name)} of session ${session}`);
  }
  return names;
}

/** The processes in the folder that would outlive its owner and its services. */
export async function processesIn(
  folder: string,
  owner: Agent | null,
  agents: Agent[],
  paths: SessionPaths,
): Promise<string[]> {
  const inside = [...(await processes.folders())].filter(([, cwd]) => isInside(cwd, folder)).map(([pid]) => pid);
  if (inside.length === 0) return [];
  const ending = [...(owner ? [owner] : []), ...(await servicesIn(folder, agents))];
  const marks = ending.flatMap(({ id }) => [treeMark(paths, id), setupMark(paths, id)]);
  const roots = ending.flatMap(({ record }) => record.life.process ?? []);
  const { members, daemons } = await survey({ roots, marked: (mark) => marks.includes(mark) });
  const harmless = new Set([process.pid, ...[...members, ...daemons].map(({ pid }) => pid)]);
  const others = await processes.some(inside.filter((pid) => !harmless.has(pid)));
  return others
    .filter(({ name }) => !GIT_PROGRAM.test(name))
    .map(({ name, pid }) => `${plainLine(name)} (process ${pid})`);
}
