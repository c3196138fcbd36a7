// What would be lost if an agent's process were ended now.
import { setTimeout as delay } from 'node:timers/promises';
import type { SessionPaths } from '../../protocol/paths';
import { treeMark } from '../../store/survivors';
import type { ProcessEntry } from '../../system/process-entry';
import { living } from '../../system/process-table';
import { survey } from '../../system/process-tree';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import { queueWillMove } from '../agent/parts/queue';

// A hook or a status line is over by then.
const PASSING_PROCESS_MS = 1000;

/** Continues "It cannot sleep, since ...". Null if nsq knows of nothing. */
export function obstacleToSleep(agent: Agent): string | null {
  const { launch, record, info } = agent;
  if (!agent.adapter.cli) return agent.cli ? 'its CLI was typed in a shell' : 'it is not an agent CLI';
  if (!launch || agent.phase !== 'running') return 'it is not running';
  if (info.requests.length > 0) return 'it needs you';
  if (!agent.atRest) return 'it is at work';
  if (!launch.summary.ready) return 'it is not at its prompt';
  if (queueWillMove(record.queue) || record.queue.typedPrompts.length > 0) return 'it has a prompt to take';
  if (record.retry.awaitsVerdict || record.retry.limit?.cliResumes) return 'it may resume by itself after a limit';
  if (agent.turn && record.conversation.conversation === null) return 'nsq does not know which conversation to resume';
  const unsaved = launch.driver.unsavedWork?.();
  return unsaved ? `it has ${unsaved}` : null;
}

async function processesOf({ id, record }: Agent, paths: SessionPaths): Promise<ProcessEntry[]> {
  const root = record.life.process;
  return root ? (await survey({ roots: [root], marked: (mark) => mark === treeMark(paths, id) })).members : [];
}

export async function sessionsOf(agent: Agent, paths: SessionPaths): Promise<number[]> {
  return [...new Set((await processesOf(agent, paths)).map(({ leader }) => leader))];
}

/** A CLI runs each command in a session of its own. Its servers are in one that it had before its first command. */
export async function backgroundObstacle(agent: Agent, paths: SessionPaths): Promise<string | null> {
  const { ownSessions } = agent.record.sleep;
  if (ownSessions === null) return null;
  const work = (await processesOf(agent, paths)).filter(({ leader }) => !ownSessions.includes(leader));
  if (work.length > 0) await delay(PASSING_PROCESS_MS);
  const last = (await living(work)).at(-1);
  const name = work.find(({ pid }) => pid === last?.pid)?.name;
  return name === undefined ? null : `it has work in the background: ${plainLine(name)} (process ${last?.pid})`;
}
