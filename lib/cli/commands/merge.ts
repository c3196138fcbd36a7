import { call } from '../client';
import { defineCommand, textFlag } from '../command';
import { print } from '../output';

export const mergeFlags = {
  message: { ...textFlag("The commit message; the agent's task if not given"), alias: 'm' },
  squash: { type: 'boolean', describe: 'Land all of it as one commit' },
  into: textFlag('Another branch to merge into, checked out or not'),
} as const;

export const merge = defineCommand({
  name: 'merge',
  positionals: '<agent>',
  summary: "Merge an agent's worktree, uncommitted work included, into the branch it came from",
  flags: mergeFlags,
  examples: [
    ['nsq merge api', 'On a conflict, nothing changes'],
    ['nsq merge api --squash -m "Add the cart"', 'As one commit'],
  ],
  async run({ paths, words: [agent = ''], flags: { message, squash, into } }) {
    print((await call(paths, 'merge', { agent, message, squash, into })).message);
  },
});
