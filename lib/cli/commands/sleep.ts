import { call } from '../client';
import { defineCommand } from '../command';
import { checkedList, forEachAgent } from '../each-agent';

export const sleep = defineCommand({
  name: 'sleep',
  positionals: '<agents>',
  summary: "End a resting agent's process to free its memory; a key or a prompt wakes it",
  examples: [['nsq sleep api,web', 'Their screens, status and conversations stay']],
  async run({ paths, words: [agents = ''] }) {
    return forEachAgent(await checkedList(paths, agents), 'at once', (agent) => call(paths, 'sleep', { agent }));
  },
});
