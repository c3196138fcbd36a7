import { call } from '../client';
import { defineCommand } from '../command';
import { checkedList, forEachAgent } from '../each-agent';

export const stop = defineCommand({
  name: 'stop',
  positionals: '<agents>',
  summary: 'End an agent and all its children, and keep its pane and conversation',
  examples: [['nsq stop api', 'It stays stopped until `nsq start api`']],
  async run({ paths, words: [agents = ''] }) {
    return forEachAgent(await checkedList(paths, agents), 'at once', (agent) => call(paths, 'stop', { agent }));
  },
});
