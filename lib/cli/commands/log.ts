import { call } from '../client';
import { defineCommand, jsonFlag } from '../command';
import { print, printJson } from '../output';
import { printTable } from '../table';

// Swedish dates are ISO 8601, in local time.
const localTime = (at: string): string => new Date(at).toLocaleString('sv');

export const log = defineCommand({
  name: 'log',
  positionals: '<agent>',
  summary: 'List each request that nsq saw from an agent, and who settled it',
  flags: jsonFlag,
  examples: [['nsq log api', 'What dangerous mode granted while you were away']],
  async run({ paths, words: [agent = ''], flags }) {
    const requests = await call(paths, 'log', { agent });
    if (flags.json) return printJson(requests);
    if (requests.length === 0) return print('No requests yet.');
    printTable(
      ['TIME', 'OUTCOME', 'BY', 'REQUEST'],
      requests.map(({ at, outcome, by, text }) => [localTime(at), outcome, by, text]),
    );
  },
});
