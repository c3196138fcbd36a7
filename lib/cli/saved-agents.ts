// A bundle of its own, since only a command that finds no host needs the schemas of the record.
import { currentMoment } from '../lifetime/clock';
import type { AgentInfo } from '../protocol/agent-info';
import type { SessionPaths } from '../protocol/paths';
import { describeRecord, readRecord } from '../session/agent/record';
import { readState } from '../store/read-state';
import { warn } from './output';

export function readSavedAgents(paths: SessionPaths): AgentInfo[] {
  const { state, warning } = readState(paths);
  if (warning) warn(warning);
  return state.agents.map((saved) => describeRecord(readRecord(saved), currentMoment()));
}
