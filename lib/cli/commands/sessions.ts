import { existsSync, readdirSync } from 'node:fs';
import { messageOf } from '../../errors/refusal';
import { isSessionName, type SessionPaths, sessionPaths, sessionsFolder } from '../../protocol/paths';
import { holderOrHeir } from '../../store/lock';
import { listAgents } from '../client';
import { defineCommand, jsonFlag } from '../command';
import { print, printJson } from '../output';
import { printTable } from '../table';

interface SessionInfo {
  name: string;
  running: boolean;
  /** The host's. */
  pid: number | null;
  agents: number | null;
  needsYou: number | null;
  /** Why the two counts are null. */
  problem: string | null;
}

export function sessionNames(home: string): string[] {
  const folder = sessionsFolder(home);
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return entries.flatMap((entry) => (entry.isDirectory() && isSessionName(entry.name) ? entry.name : [])).sort();
}

async function describeSession(paths: SessionPaths): Promise<SessionInfo> {
  const pid = (await holderOrHeir(paths.lock))?.pid ?? null;
  const host = { name: paths.name, running: pid !== null, pid };
  try {
    const agents = await listAgents(paths);
    return {
      ...host,
      agents: agents.length,
      needsYou: agents.filter(({ status }) => status === 'needs-you').length,
      problem: null,
    };
  } catch (error) {
    return { ...host, agents: null, needsYou: null, problem: messageOf(error) };
  }
}

export const sessions = defineCommand({
  name: 'sessions',
  summary: 'List the sessions, up or down',
  flags: jsonFlag,
  examples: [['nsq sessions', 'Then `nsq -s NAME` opens one']],
  async run({ paths: { home }, flags }) {
    const found = await Promise.all(sessionNames(home).map((name) => describeSession(sessionPaths(home, name))));
    if (flags.json) return printJson(found);
    if (found.length === 0) return print('No sessions yet. `nsq` starts one.');
    printTable(
      ['SESSION', 'HOST', 'AGENTS', 'DETAIL'],
      found.map(({ name, running, agents, needsYou, problem }) => [
        name,
        running ? 'up' : 'down',
        String(agents ?? '?'),
        problem ?? (needsYou ? `${needsYou} waiting for you` : ''),
      ]),
    );
  },
});
