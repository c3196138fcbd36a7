import { call } from '../client';
import { defineCommand, textFlag } from '../command';
import { checkedList, forEachAgent, leftOverNames } from '../each-agent';

export const mergeFlags = {
  message: { ...textFlag("The commit message; the agent's task if not given"), alias: 'm' },
  squash: { type: 'boolean', describe: 'Land all of it as one commit' },
  into: textFlag('Another branch to merge into, checked out or not'),
  'no-check': { type: 'boolean', describe: 'Do not run the check of nsq.toml first' },
} as const;

export const merge = defineCommand({
  name: 'merge',
  positionals: '<agents>',
  summary: "Merge an agent's worktree, uncommitted work included, into the branch it came from",
  flags: mergeFlags,
  examples: [
    ['nsq merge api', 'On a conflict, nothing changes'],
    ['nsq merge api --squash -m "Add the cart"', 'As one commit'],
    ['nsq merge api,web', 'In turn, each checked on top of the one before'],
  ],
  async run({ paths, words: [agents = ''], flags: { message, squash, into, 'no-check': noCheck } }) {
    const names = await checkedList(paths, agents, () => leftOverNames(paths));
    return forEachAgent(names, 'in turn', (agent) => call(paths, 'merge', { agent, message, squash, into, noCheck }));
  },
});
