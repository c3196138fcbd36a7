import { call } from '../client';
import { defineCommand } from '../command';
import { print } from '../output';

export const stop = defineCommand({
  name: 'stop',
  positionals: '<agent>',
  summary: 'End an agent and all its children, and keep its pane and conversation',
  examples: [['nsq stop api', 'It stays stopped until `nsq start api`']],
  run: async ({ paths, words: [agent = ''] }) => print((await call(paths, 'stop', { agent })).message),
});
