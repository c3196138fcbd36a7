import { call } from '../client';
import { defineCommand, textFlag } from '../command';
import { print } from '../output';

export const commit = defineCommand({
  name: 'commit',
  positionals: '<agent>',
  summary: "Commit all that is uncommitted in an agent's worktree, with your hooks",
  flags: { message: { ...textFlag("The commit message; the agent's task if not given"), alias: 'm' } },
  examples: [['nsq commit api -m "Add the cart"', 'On its own branch']],
  async run({ paths, words: [agent = ''], flags: { message } }) {
    print((await call(paths, 'commit', { agent, message })).message);
  },
});
