import type { AgentInfo } from '../../protocol/agent-info';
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

export const status = defineCommand({
  name: 'status',
  summary: 'Print one line for a shell prompt or a status bar; an empty one if the host is down',
  examples: [[`tmux set -g status-right '#(nsq status)'`, 'Shows "1 needs you, 2 working"']],
  async run({ paths }) {
    const reply = await promptly(paths, tryCall(paths, 'list', {}));
    write(`${reply ? summary(reply.result) : ''}\n`);
  },
});
