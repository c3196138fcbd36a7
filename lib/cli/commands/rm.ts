import { call } from '../client';
import { defineCommand } from '../command';
import { print } from '../output';

export const rm = defineCommand({
  name: 'rm',
  positionals: '<agent>',
  summary: "Remove an agent, and print the CLI's own command for resuming its conversation",
  flags: {
    force: { type: 'boolean', alias: 'f', describe: 'Even in the middle of a turn, or with work that would be lost' },
    worktree: { type: 'boolean', describe: 'Remove its worktree and branch too, if nothing is lost by it' },
  },
  examples: [['nsq merge api && nsq rm api --worktree', 'Bring its work home, then clean up']],
  async run({ paths, words: [agent = ''], flags: { force, worktree } }) {
    print((await call(paths, 'remove', { agent, force, worktree })).message);
  },
});
