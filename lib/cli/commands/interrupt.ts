import { call } from '../client';
import { defineCommand } from '../command';
import { print } from '../output';

export const interrupt = defineCommand({
  name: 'interrupt',
  positionals: '<agent>',
  summary: "Interrupt an agent's turn; a plain command gets Ctrl+C",
  examples: [['nsq interrupt api', 'As Escape in its pane']],
  run: async ({ paths, words: [agent = ''] }) => print((await call(paths, 'interrupt', { agent })).message),
});
