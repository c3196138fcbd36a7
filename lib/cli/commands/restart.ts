import { call } from '../client';
import { defineCommand, keepEnvFlag } from '../command';
import { checkedList, forEachAgent } from '../each-agent';

export const restart = defineCommand({
  name: 'restart',
  positionals: '<agents>',
  summary: 'End an agent, and start it again on its conversation',
  flags: keepEnvFlag,
  examples: [['nsq restart api', 'Pick up a new version of the CLI']],
  async run({ paths, words: [agents = ''], flags }) {
    return forEachAgent(await checkedList(paths, agents), 'at once', (agent) =>
      call(paths, 'restart', { agent, keepEnv: flags['keep-env'] }),
    );
  },
});
