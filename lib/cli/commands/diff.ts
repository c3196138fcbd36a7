import { colourDiff, plainDiff } from '../../text/diff-colours';
import { call } from '../client';
import { defineCommand } from '../command';
import { isTerminal, print, usesColour, write } from '../output';
import { page } from '../pager';

export const diff = defineCommand({
  name: 'diff',
  positionals: '<agent>',
  summary: 'Show all that an agent changed, new files included, in your pager',
  examples: [['nsq diff api > api.patch', 'Or save it as a patch']],
  async run({ paths, words: [agent = ''] }) {
    // Unchanged in a pipe, or it would not apply. An older host sends text as the result, and no bytes.
    if (!isTerminal(1)) return write(await call(paths, 'diff', { agent }, write));
    const chunks: Buffer[] = [];
    const text = await call(paths, 'diff', { agent }, (bytes) => chunks.push(bytes));
    const patch = text || Buffer.concat(chunks).toString();
    if (patch === '') print('No changes.');
    else await page(usesColour() ? colourDiff(patch) : plainDiff(patch));
  },
});
