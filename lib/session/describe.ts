import type { AgentInfo } from '../protocol/agent-info';
import type { Status } from '../status/types';
import { savedInfo } from '../store/saved-info';
import type { Agent } from './agent';
import { grantsPermissions, restartNeeded } from './dangerous';

export type Phase = 'starting' | 'running' | 'stopping' | 'stopped' | 'exited';
export type GitInfo = Pick<AgentInfo, 'repository' | 'branch' | 'changes' | 'collisions'>;

function liveInfo(agent: Agent): Partial<AgentInfo> & { status: Status } {
  const { launch, phase, note, saved } = agent;
  if (phase === 'exited') return { status: 'exited', detail: note, exitCode: saved.exitCode };
  if (phase === 'stopped') return { status: 'stopped', detail: note };
  if (!launch) return { status: 'idle', detail: note, heard: agent.adapter.cli === null };
  const { status, detail, requests, heard, notice, guest } = launch.summary;
  return {
    status,
    detail: status === 'idle' ? (note ?? detail) : detail,
    requests,
    heard,
    notice,
    guest,
    pid: launch.pid,
    dangerous: launch.bypassesPermissions || grantsPermissions(agent),
    restartNeeded: restartNeeded(agent),
  };
}

/** The agent as users and scripts see it. */
export function describe(agent: Agent, before: AgentInfo | null): AgentInfo {
  const live = liveInfo(agent);
  const changedAt = before === null ? agent.saved.since : new Date().toISOString();
  return {
    ...savedInfo(agent.saved),
    ...agent.git,
    ...live,
    since: before?.status === live.status ? before.since : changedAt,
  };
}
