import { plainText } from '../../text/plain';
import { call } from '../client';
import { defineCommand } from '../command';
import { isTerminal, print } from '../output';
import { page } from '../pager';

export const history = defineCommand({
  name: 'history',
  positionals: '<agent>',
  summary: "Show an agent's conversation in your pager, from the CLI's own record",
  examples: [['nsq history api > api.txt', 'Or save it as text']],
  async run({ paths, words: [agent = ''] }) {
    const text = await call(paths, 'history', { agent });
    if (isTerminal(1)) await page(plainText(text));
    else print(text);
  },
});
