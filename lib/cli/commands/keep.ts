import { call } from '../client';
import { defineCommand } from '../command';
import { print } from '../output';
import { mergeFlags } from './merge';

export const keep = defineCommand({
  name: 'keep',
  positionals: '<agent>',
  summary: 'Merge one rival, and send the others to the trash',
  flags: mergeFlags,
  examples: [['nsq keep cart-2', 'If the merge is refused, every rival stays']],
  async run({ paths, words: [agent = ''], flags: { message, squash, into, 'no-check': noCheck } }) {
    print((await call(paths, 'keep', { agent, message, squash, into, noCheck })).message);
  },
});
