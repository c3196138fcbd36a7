// Starting what the project's file names. Nothing is ever stopped or removed here.
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../errors/refusal';
import { panesOf } from '../../panes/layout/tree';
import { Project } from '../../project/project';
import type { Agent } from '../agent/agent';
import type { AgentRecord } from '../agent/record';
import type { Work } from '../services';
import type { Session } from '../session';
import { recordFor, type Step, stepFor, type Wish, wishesOfCheckout } from './plan';
import { settingsToApply, wishesOfWorktrees } from './preview';

const SERVICES_IN_A_TAB = 6;

/** A server's log should not take the room of the agents. */
function tabForService({ panes }: Session): string {
  const isFull = (name: string): boolean =>
    panes.layout.tabs.some((tab) => tab.name === name && panesOf(tab.root).length >= SERVICES_IN_A_TAB);
  let name = 'services';
  for (let number = 2; isFull(name); number++) name = `services ${number}`;
  return name;
}

/** One that is still being added is not down. */
export const isDownIn =
  (session: Session) =>
  ({ identity }: AgentRecord): boolean =>
    session.agents.some(({ id, phase }) => id === identity.id && (phase === 'stopped' || phase === 'exited'));

/** True if the service of the file had another command. */
function followCommand(agent: Agent, { service, args = [] }: Wish): boolean {
  const { record } = agent;
  if (!service || !record.service.declared || isDeepStrictEqual(record.identity.args, args)) return false;
  agent.apply({ type: 'command-changed', args });
  return true;
}

/** It decides and takes the name with no wait between, so two calls at once cannot both create one. */
async function fulfil(wish: Wish, session: Session, work: Work): Promise<Step> {
  work.signal.throwIfAborted();
  const records = session.records();
  const step = stepFor(wish, records, isDownIn(session));
  const agent = session.agents.find(({ record }) => record === recordFor(wish, records));
  const hasNewCommand = agent !== undefined && followCommand(agent, wish);
  try {
    const placement = { tab: wish.service ? tabForService(session) : undefined };
    if (step.action === 'create') await session.add({ ...wish, name: step.name }, placement, work);
    if (step.action === 'start') await agent?.start(work.caller, { keepEnv: true, signal: work.signal });
    return { ...step, outdated: hasNewCommand && step.action === 'none' };
  } catch (error) {
    work.signal.throwIfAborted();
    return { ...step, error: messageOf(error) };
  }
}

async function fulfilAll(wishes: Wish[], session: Session, work: Work): Promise<Step[]> {
  const steps: Step[] = [];
  for (const wish of wishes) steps.push(await fulfil(wish, session, work));
  return steps;
}

/** One that cannot be started does not hold up the rest. */
export async function applyProject(project: Project, session: Session, work: Work): Promise<Step[]> {
  const settings = await settingsToApply(project);
  const atTop = await fulfilAll(wishesOfCheckout(settings, project.top), session, work);
  const wishes = await wishesOfWorktrees(settings, project, session.records());
  return [...atTop, ...(await fulfilAll(wishes, session, work))];
}

/** Starts the services that each worktree has. The agent is at work already, so a failure is only told of. */
export async function startServicesBeside({ record }: Agent, session: Session, work: Work): Promise<void> {
  const { worktree } = record.checkout;
  if (!worktree) return;
  try {
    const project = await Project.at(session.services.paths.home, worktree.path);
    const wishes = await wishesOfWorktrees(await project.settings(), project, [record]);
    for (const { name, error } of await fulfilAll(wishes, session, work)) {
      work.progress(error === null ? `Started the service ${name}.\n` : `${name} could not start: ${error}\n`);
    }
  } catch (error) {
    work.progress(`Its services were not started: ${messageOf(error)}\n`);
  }
}

/** Starts the services that have died. One that the user has stopped stays so. */
export async function reviveServices(session: Session): Promise<void> {
  const dead = session.agents.filter(({ info, phase }) => info.service && phase === 'exited');
  // For one whose own environment this host does not know.
  const caller = { env: process.env as Record<string, string>, cwd: '/' };
  // One that fails says why in its pane.
  await Promise.allSettled(dead.map((service) => service.start(caller, { keepEnv: true })));
}
