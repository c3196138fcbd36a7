import { call } from '../client';
import { defineCommand } from '../command';
import { print } from '../output';

export const restart = defineCommand({
  name: 'restart',
  positionals: '<agent>',
  summary: 'End an agent, and start it again on its conversation',
  examples: [['nsq restart api', 'Pick up a new version of the CLI']],
  run: async ({ paths, words: [agent = ''] }) => print((await call(paths, 'restart', { agent })).message),
});
