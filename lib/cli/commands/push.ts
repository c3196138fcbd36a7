import { call } from '../client';
import { defineCommand } from '../command';
import { print } from '../output';

export const push = defineCommand({
  name: 'push',
  positionals: '<agent>',
  summary: "Push the commits of an agent's branch, and set its upstream; never forces",
  flags: {
    pr: { type: 'boolean', describe: 'Open a pull request through gh, or find the one that is open' },
  },
  examples: [['nsq commit api && nsq push api --pr', 'Its row then shows the number and the checks']],
  async run({ paths, words: [agent = ''], flags: { pr } }) {
    print((await call(paths, 'push', { agent, pullRequest: pr })).message);
  },
});
