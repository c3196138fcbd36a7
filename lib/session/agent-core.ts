import type { Adapter } from '../agents/adapter';
import type { AgentInfo } from '../protocol/agent-info';
import { liveDeadline } from '../store/saved-info';
import type { SavedAgent } from '../store/state';
import type { LiveLaunch } from './live-launch';

export type Phase = 'starting' | 'running' | 'stopping' | 'stopped' | 'exited';

/** What is true of an agent, without the means to start or stop it. */
export interface AgentCore {
  readonly saved: SavedAgent;
  readonly adapter: Adapter;
  readonly launch: LiveLaunch | null;
  readonly phase: Phase;
  /** nsq's own word on it, shown until its next turn. */
  note: string | null;
  git: Partial<Pick<AgentInfo, 'repository' | 'branch' | 'changes' | 'collisions'>>;
}

/** Whether nsq itself grants this agent's permission requests now. */
export function grantsPermissions({ saved, adapter }: AgentCore): boolean {
  return (saved.dangerous && adapter.cli?.liveDangerous === true) || liveDeadline(saved) !== null;
}

export function restartNeeded({ saved, adapter, launch }: AgentCore): boolean {
  if (!launch) return false;
  if (launch.bypassesPermissions) return saved.dangerousRevoked && !saved.dangerous;
  return saved.dangerous && !adapter.cli?.liveDangerous;
}
