import type { AgentInfo } from '../protocol/agent-info';
import type { Status } from '../status/types';
import { savedInfo } from '../store/saved-info';
import { type AgentCore, grantsPermissions, restartNeeded } from './agent-core';

function liveInfo(agent: AgentCore): Partial<AgentInfo> & { status: Status } {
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
export function describe(agent: AgentCore, before: AgentInfo | null): AgentInfo {
  const live = liveInfo(agent);
  const changedAt = before === null ? agent.saved.since : new Date().toISOString();
  return {
    ...savedInfo(agent.saved),
    ...agent.git,
    ...live,
    since: before?.status === live.status ? before.since : changedAt,
  };
}
