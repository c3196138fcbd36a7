import { colourDiff } from '../../text/diff-colours';
import { plainText } from '../../text/plain';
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
    const patch = await call(paths, 'diff', { agent });
    // Unchanged in a pipe, or it would not apply.
    if (!isTerminal(1)) write(patch);
    else if (patch === '') print('No changes.');
    else await page(usesColour() ? colourDiff(patch) : plainText(patch));
  },
});
