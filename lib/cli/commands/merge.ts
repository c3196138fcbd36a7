import { call } from '../client';
import { defineCommand } from '../command';
import { print } from '../output';

export const merge = defineCommand({
  name: 'merge',
  positionals: '<agent>',
  summary: "Merge an agent's worktree, uncommitted work included, into the branch it came from",
  examples: [['nsq merge api', 'On a conflict, nothing changes']],
  run: async ({ paths, words: [agent = ''] }) => print((await call(paths, 'merge', { agent })).message),
});
