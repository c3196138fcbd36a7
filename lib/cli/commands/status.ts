import type { AgentInfo } from '../../protocol/agent-info';
import { sessionPaths } from '../../protocol/paths';
import { counted } from '../../text/count';
import { promptly, tryCall } from '../client';
import { defineCommand } from '../command';
import { write } from '../output';

// Only counts, so that no text of an agent's reaches a shell prompt or a tmux format.
const COUNTED = ['needs-you', 'failed', 'working', 'finished'] as const;

function summary(agents: AgentInfo[]): string {
  const parts = COUNTED.flatMap((status) => {
    const count = agents.filter((agent) => agent.status === status).length;
    const word = status === 'needs-you' ? `${count === 1 ? 'needs' : 'need'} you` : status;
    return count > 0 ? `${count} ${word}` : [];
  });
  return parts.join(', ') || 'idle';
}

/** One host that hangs must not hide what waits in the others. */
async function summaryOfAll(home: string): Promise<string> {
  const sessions = (await import('./sessions')).sessionNames(home).map((name) => sessionPaths(home, name));
  const replies = await Promise.allSettled(sessions.map((paths) => promptly(paths, tryCall(paths, 'list', {}))));
  const lists = replies.flatMap((reply) => (reply.status === 'fulfilled' && reply.value ? [reply.value.result] : []));
  const silent = replies.filter((reply) => reply.status === 'rejected').length;
  const parts = [
    lists.length > 0 && summary(lists.flat()),
    silent > 0 && `${counted(silent, 'session')} not answering`,
  ];
  return parts.filter(Boolean).join(', ');
}

export const status = defineCommand({
  name: 'status',
  summary: 'Print one line for a shell prompt or a status bar; an empty one if the host is down',
  flags: { all: { type: 'boolean', describe: 'Count the agents of every session that is up' } },
  examples: [[`tmux set -g status-right '#(nsq status --all)'`, 'Shows "1 needs you, 2 working"']],
  async run({ paths, flags }) {
    if (flags.all) return write(`${await summaryOfAll(paths.home)}\n`);
    const reply = await promptly(paths, tryCall(paths, 'list', {}));
    write(`${reply ? summary(reply.result) : ''}\n`);
  },
});
