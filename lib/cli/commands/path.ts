import { findAgent } from '../../protocol/find-agent';
import { listAgents } from '../client';
import { defineCommand } from '../command';
import { print } from '../output';

export const path = defineCommand({
  name: 'path',
  positionals: '<agent>',
  summary: "Print an agent's folder; never starts a host",
  examples: [['cd "$(nsq path api)"', 'Go to its worktree']],
  run: async ({ paths, words: [agent = ''] }) => print(findAgent(await listAgents(paths), agent).cwd),
});
