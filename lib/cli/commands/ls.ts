import { type AgentInfo, isServing } from '../../protocol/agent-info';
import { limitText, overBudgetText, queueText } from '../../protocol/limit-text';
import { contextFill } from '../../protocol/usage';
import { checkText, pullRequestText } from '../../protocol/sentences';
import { SOME_CLI } from '../../protocol/clis';
import type { Status } from '../../status/types';
import { plainLine } from '../../text/plain';
import { listAgents, measuredAgents } from '../client';
import { defineCommand, jsonFlag } from '../command';
import { roughDuration } from '../../text/durations';
import { print, printJson } from '../output';
import { adviceFor } from '../session-flag';

const DETAIL_CHARS = 200;
const COLOURS: Record<Status, string> = {
  working: '36',
  'needs-you': '1;33',
  finished: '32',
  idle: '',
  failed: '31',
  exited: '2',
  stopped: '2',
};

function marksOf(agent: AgentInfo): string[] {
  const { dangerousUntil, changes, landing, pullRequest } = agent;
  const context = contextFill(agent.usage);
  const timeLeft = dangerousUntil ? ` for ${roughDuration(Date.parse(dangerousUntil) - Date.now())}` : '';
  const collision = agent.collisions.find(({ conflicts }) => conflicts !== false);
  return [
    agent.dangerous && `dangerous${timeLeft}`,
    agent.restartNeeded && 'restart needed',
    !agent.heard && agent.notice === null && 'starting',
    agent.guest && (agent.cli ? agent.guest : `${agent.guest}, not resumable`),
    agent.notice,
    agent.url,
    agent.exitCode !== null && `exit code ${agent.exitCode}`,
    agent.asleep && 'asleep',
    limitText(agent),
    overBudgetText(agent),
    context?.isNearlyFull && `context ${context.percent}% full`,
    queueText(agent),
    agent.worktree && `${agent.branch}${changes ? ` +${changes.added} -${changes.removed}` : ''}`,
    landing && landing.state !== 'empty' && landing.state,
    agent.check && checkText(agent.check),
    pullRequest && pullRequestText(pullRequest),
    collision && `${collision.agent} changed ${collision.file} too`,
  ].flatMap((mark) => (mark ? `[${mark}]` : []));
}

export const ls = defineCommand({
  name: 'ls',
  aliases: ['list'],
  summary: 'List the agents and their status; never starts a host',
  flags: jsonFlag,
  examples: [[`nsq ls --json | jq -r '.[].name'`, 'Every name']],
  async run({ paths, flags }) {
    if (flags.json) return printJson(await measuredAgents(paths));
    const agents = await listAgents(paths);
    if (agents.length === 0) return print(adviceFor(paths, `No agents. \`nsq run ${SOME_CLI}\` starts one.`));
    const rows = agents.map((agent) => [
      agent.name,
      agent.service ? 'service' : agent.kind,
      { text: isServing(agent) ? 'running' : agent.status, colour: COLOURS[agent.status] },
      roughDuration(Date.now() - Date.parse(agent.since)),
      [plainLine(agent.detail ?? '', DETAIL_CHARS), ...marksOf(agent)].join(' '),
    ]);
    (await import('../table')).printTable(['NAME', 'KIND', 'STATUS', 'FOR', 'DETAIL'], rows);
  },
});
