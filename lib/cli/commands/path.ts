import { findAgent } from '../../protocol/find-agent';
import { currentCaller } from '../caller';
import { listAgents } from '../client';
import { defineCommand } from '../command';
import { print } from '../output';

export const path = defineCommand({
  name: 'path',
  positionals: '<agent>',
  summary: "Print an agent's folder; never starts a host",
  examples: [['cd "$(nsq path api)"', 'Go to its worktree']],
  async run({ paths, words: [wanted = ''] }) {
    const agents = await listAgents(paths);
    const leftOver = agents.some(({ id, name }) => id === wanted || name === wanted)
      ? null
      : await (await import('../../session/checkout/main')).leftOverFolder(paths, currentCaller(), wanted);
    print(leftOver ?? findAgent(agents, wanted).cwd);
  },
});
