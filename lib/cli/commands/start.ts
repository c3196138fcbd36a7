import { findAgent } from '../../protocol/find-agent';
import { callStarting, listAgents } from '../client';
import { defineCommand } from '../command';
import { print } from '../output';

export const start = defineCommand({
  name: 'start',
  positionals: '<agent>',
  summary: 'Start a stopped or exited agent on its conversation; brings the host up',
  examples: [['nsq start api', 'Carry on where it stopped']],
  async run({ paths, words: [agent = ''] }) {
    // First, so that a mistyped name does not resume the whole session.
    const { id } = findAgent(await listAgents(paths), agent);
    print((await callStarting(paths, 'start', { agent: id })).message);
  },
});
