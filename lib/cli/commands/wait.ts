import { EXIT, wrongUsage } from '../../errors/refusal';
import { findAgent } from '../../protocol/find-agent';
import type { SessionPaths } from '../../protocol/paths';
import { STATUSES } from '../../protocol/agent-info';
import type { Result } from '../../session/calls/types';
import { didYouMean } from '../../text/nearest';
import { plainLine } from '../../text/plain';
import { hostIsDown, savedAgents, tryCall } from '../client';
import { agentList, defineCommand, jsonFlag, textFlag } from '../command';
import { parseDuration } from '../../text/durations';
import { print, printJson, warn } from '../output';
import { withTimeLimit } from '../time-limit';

function statusesOf(list: string): string[] {
  const statuses = list.split(',').map((status) => status.trim());
  const unknown = statuses.find((status) => !STATUSES.some((known) => known === status));
  if (unknown === undefined) return statuses;
  throw wrongUsage(
    `"${plainLine(unknown, 40)}" is not a status.${didYouMean(unknown, STATUSES)} They are: ${STATUSES.join(', ')}.`,
  );
}

async function withHostDown(paths: SessionPaths, agents: string[], statuses: string[] = []): Promise<Result<'wait'>> {
  const saved = await savedAgents(paths);
  const names = agents.map((agent) => findAgent(saved, agent).name);
  const exitCode = statuses.includes('stopped') ? EXIT.done : EXIT.failed;
  if (exitCode !== EXIT.done) warn(hostIsDown(paths).message);
  return names.map((name) => ({ name, status: 'stopped', exitCode }));
}

export const wait = defineCommand({
  name: 'wait',
  positionals: '<agents>',
  summary: 'Wait for the end of the turn, or of a plain command, and print the status',
  flags: {
    for: textFlag('Wait for one of these statuses instead, separated by commas'),
    any: { type: 'boolean', conflicts: 'all', describe: 'Of several agents, wait for the first' },
    all: { type: 'boolean', describe: 'Of several agents, wait for every one (the default)' },
    'through-limits': {
      type: 'boolean',
      describe: 'Keep waiting while a turn that a rate limit has ended is to be carried on',
    },
    timeout: textFlag('Give up after this many seconds, or a time such as 5m, with exit code 124'),
    ...jsonFlag,
  },
  examples: [
    ['nsq wait api --timeout 600', 'Exits 0 if it finished, 3 if it needs you, else 1'],
    ['nsq wait api,web --any --for needs-you', 'The first that asks something'],
  ],
  async run({ paths, words: [list], flags }) {
    const agents = agentList(list);
    const statuses = flags.for === undefined ? undefined : statusesOf(flags.for);
    const timeoutMs = flags.timeout === undefined ? undefined : parseDuration(flags.timeout, '--timeout', 'seconds');
    const args = { agents, any: flags.any, statuses, throughLimits: flags['through-limits'] };
    const reply = await tryCall(paths, 'wait', withTimeLimit(args, timeoutMs));
    const all = reply?.result ?? (await withHostDown(paths, agents, statuses));
    const outcomes = flags.any ? all.slice(0, 1) : all;
    if (flags.json) printJson(outcomes);
    else print(outcomes.map(({ name, status }) => (agents.length > 1 ? `${name} ${status}` : status)).join('\n'));
    for (const { name, reason } of outcomes) if (reason) warn(`${name}: ${plainLine(reason)}`);
    // "Needs you" beats "failed", which beats "done".
    return Math.max(EXIT.done, ...outcomes.map(({ exitCode }) => exitCode));
  },
});
