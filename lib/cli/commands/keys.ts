import { call } from '../client';
import { defineCommand } from '../command';

export const keys = defineCommand({
  name: 'keys',
  positionals: '<agent> <keys..>',
  summary: "Press keys in a pane, by tmux's names; any other word is typed",
  examples: [['nsq keys shell C-u "ls -l" Enter', 'Clear the line, and run a command']],
  async run({ paths, words: [agent = '', ...pressed] }) {
    await call(paths, 'keys', { agent, keys: pressed });
  },
});
