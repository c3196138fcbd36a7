// A bundle of its own, since only a command that finds no host needs the schemas of the record.
import { currentMoment } from '../lifetime/clock';
import type { AgentInfo } from '../protocol/agent-info';
import type { SessionPaths } from '../protocol/paths';
import { readState } from '../store/read-state';
import { describeRecord, readRecord } from './agent/record';

export function readSavedAgents(paths: SessionPaths): { agents: AgentInfo[]; warning: string | null } {
  const { state, warning } = readState(paths);
  return { agents: state.agents.map((saved) => describeRecord(readRecord(saved), currentMoment())), warning };
}
