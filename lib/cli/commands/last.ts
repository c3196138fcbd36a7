import { call } from '../client';
import { defineCommand, jsonFlag } from '../command';
import { print, printJson } from '../output';

export const last = defineCommand({
  name: 'last',
  positionals: '<agent>',
  summary: "Print an agent's final message, as its CLI reported it",
  flags: jsonFlag,
  examples: [['nsq wait api && nsq last api', 'The answer, once there is one']],
  async run({ paths, words: [agent = ''], flags }) {
    const message = await call(paths, 'last', { agent });
    if (flags.json) printJson({ message });
    else print(message);
  },
});
