import { findAgent } from '../../protocol/find-agent';
import { callStarting, listAgents } from '../client';
import { defineCommand, keepEnvFlag } from '../command';
import { checkedList, forEachAgent } from '../each-agent';

export const start = defineCommand({
  name: 'start',
  positionals: '<agents>',
  summary: 'Start a stopped or exited agent on its conversation; brings the host up',
  flags: keepEnvFlag,
  examples: [['nsq start api', 'Carry on where it stopped']],
  async run({ paths, words: [agents = ''], flags }) {
    return forEachAgent(await checkedList(paths, agents), 'in turn', async (agent) => {
      // First, so that a mistyped name does not resume the whole session.
      const { id } = findAgent(await listAgents(paths), agent);
      return callStarting(paths, 'start', { agent: id, keepEnv: flags['keep-env'] });
    });
  },
});
