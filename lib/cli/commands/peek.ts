import { wrongUsage } from '../../errors/refusal';
import { call } from '../client';
import { defineCommand, textFlag } from '../command';
import { print } from '../output';

export const peek = defineCommand({
  name: 'peek',
  positionals: '<agent>',
  summary: "Print a pane's screen as text",
  flags: { lines: { ...textFlag('Print this many last lines, scrollback included'), alias: 'n' } },
  examples: [['nsq peek dev -n 200', 'The last 200 lines of the pane named dev']],
  async run({ paths, words: [agent = ''], flags }) {
    if (flags.lines !== undefined && !/^[1-9]\d{0,14}$/.test(flags.lines)) {
      throw wrongUsage('-n takes a number of lines, from 1 up.');
    }
    print(await call(paths, 'peek', { agent, lines: flags.lines === undefined ? undefined : Number(flags.lines) }));
  },
});
