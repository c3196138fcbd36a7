import type { CliTraits } from '../../agents/adapter';
import { type Moment, timestampOf } from '../../lifetime/clock';
import type { AgentInfo } from '../../protocol/agent-info';
import type { Turn } from '../../status/types';
import type { LiveLaunch } from '../launch/live-launch';
import { describeTurn } from './parts/last-turn';
import { bypassIsRevoked, timeLeftMs } from './parts/permissions';
import { type AgentRecord, describeRecord } from './record';

const SUSPENDED = 'suspended: type fg in its pane';

export type Phase = 'starting' | 'running' | 'stopping' | 'stopped' | 'exited' | 'asleep';

/** What is true of an agent at one moment. */
interface AgentState {
  readonly record: AgentRecord;
  readonly cli: CliTraits | null;
  readonly launch: LiveLaunch | null;
  readonly phase: Phase;
  readonly turn: Turn | null;
}

/** Whether nsq itself grants this agent's permission requests now. */
export function grantsPermissions({ record: { permissions, budget }, cli }: AgentState, now: Moment): boolean {
  if (budget.overBudget) return false;
  return (permissions.dangerous && cli?.can.dangerous === 'live') || timeLeftMs(permissions, now) > 0;
}

function restartNeeded({ record: { permissions }, cli }: AgentState, launch: LiveLaunch): boolean {
  if (launch.bypassesPermissions) return bypassIsRevoked(permissions);
  return permissions.dangerous && cli?.can.dangerous !== 'live';
}

/** A launch that has had no turn yet knows nothing of how the last one ended. */
function describeIdle({ failure, attention, sleep }: AgentRecord): Pick<AgentInfo, 'status' | 'detail'> {
  if (failure.failed) return { status: 'failed', detail: failure.failureReason };
  return { status: sleep.sleptFinished ? 'finished' : 'idle', detail: attention.note };
}

function budgetNotice({ record: { budget, usage }, cli }: AgentState): string | null {
  const isBlind = budget.budget?.unit === 'dollars' && (usage.reportsCost ?? cli?.reportsCost) === false;
  return isBlind ? 'it reports no cost now, so its budget in dollars does not hold: set one in tokens' : null;
}

function describeProcess(agent: AgentState, now: Moment): Partial<AgentInfo> {
  const { launch, phase, record } = agent;
  if (phase === 'exited') return { status: 'exited', exitCode: record.life.exitCode };
  if (phase === 'stopped') return { status: 'stopped' };
  if (!launch) return { ...describeIdle(record), heard: agent.cli === null || phase === 'asleep' };
  const { status, detail, requests, heard, notice, guest } = launch.summary;
  const retrying = status === 'working' ? record.retry.retrying : null;
  const followedGuest = record.guest.guestStays ? agent.cli?.appName : undefined;
  return {
    ...(status === 'idle' ? describeIdle(record) : { status, detail: detail ?? retrying }),
    requests,
    heard: heard && launch.standing !== 'behind-guest',
    notice: launch.standing === 'suspended' ? SUSPENDED : (notice ?? record.account.change ?? budgetNotice(agent)),
    guest: followedGuest ?? guest,
    pid: launch.pid,
    dangerous: launch.bypassesPermissions || grantsPermissions(agent, now),
    restartNeeded: restartNeeded(agent, launch),
  };
}

/** The agent as users and scripts see it. `before` is how they saw it last. */
export function describeAgent(agent: AgentState, before: AgentInfo | null, now: Moment): AgentInfo {
  const info = { ...describeRecord(agent.record, now), ...describeProcess(agent, now), turn: describeTurn(agent.turn) };
  if (before) return { ...info, since: before.status === info.status ? before.since : timestampOf(now) };
  return agent.phase === 'starting' ? { ...info, since: timestampOf(now) } : info;
}
