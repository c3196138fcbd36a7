import { call } from '../client';
import { defineCommand } from '../command';
import { checkedList, forEachAgent, leftOverNames } from '../each-agent';

export const rm = defineCommand({
  name: 'rm',
  positionals: '<agents>',
  summary: "Remove an agent, and print the CLI's own command for resuming its conversation",
  flags: {
    force: { type: 'boolean', alias: 'f', describe: 'Even in the middle of a turn, or with work that would be lost' },
    worktree: { type: 'boolean', describe: 'Move its worktree and branch to the trash too, if nothing is lost by it' },
  },
  examples: [['nsq merge api && nsq rm api --worktree', 'Merge its work, then clean up']],
  async run({ paths, words: [agents = ''], flags: { force, worktree } }) {
    const names = await checkedList(paths, agents, () => (worktree ? leftOverNames(paths) : []));
    return forEachAgent(names, 'in turn', (agent) => call(paths, 'remove', { agent, force, worktree }));
  },
});
