// A bundle of its own, for what a command does with nsq.toml and no host. Starting one would resume every agent.
import { topOf } from '../../project/location';
import { notInRepository, Project } from '../../project/project';
import { writeProjectFile } from '../../project/template';
import { isCliKind } from '../../protocol/clis';
import type { SessionPaths } from '../../protocol/paths';
import type { Caller } from '../../protocol/program';
import { agentCannotTrust } from '../../protocol/sentences';
import { readState } from '../../store/read-state';
import { readRecord } from '../agent/record';
import type { Step } from './plan';
import { previewApply } from './preview';

/** In a worktree it writes there, so that the file is a part of that work. */
export async function initHere({ cwd }: Caller): ReturnType<typeof writeProjectFile> {
  const top = await topOf(cwd);
  if (top === null) throw notInRepository(cwd);
  return writeProjectFile(top);
}

export async function trustWithoutHost({ home }: SessionPaths, { cwd, env }: Caller): ReturnType<Project['trust']> {
  if (isCliKind(env.NSQ_KIND) || env.NSQ_GUEST) throw agentCannotTrust();
  return (await Project.around(home, cwd)).trust();
}

export async function previewWithoutHost(paths: SessionPaths, { cwd }: Caller): Promise<Step[]> {
  const records = readState(paths).state.agents.map(readRecord);
  return previewApply(await Project.around(paths.home, cwd), records, () => true);
}
