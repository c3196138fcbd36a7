import { call } from '../client';
import { defineCommand, jsonFlag } from '../command';
import { print, printJson } from '../output';
import { printTable } from '../table';

export const explain = defineCommand({
  name: 'explain',
  positionals: '<agent>',
  summary: "Show the last facts behind an agent's status",
  flags: jsonFlag,
  examples: [['nsq explain api', 'Put this in the report of a wrong status']],
  async run({ paths, words: [name = ''], flags }) {
    const { agent, facts } = await call(paths, 'explain', { agent: name });
    if (flags.json) return printJson({ agent, facts });
    print(
      `${agent.name} (${agent.kind}) is ${agent.status} since ${agent.since}${agent.detail ? `: ${agent.detail}` : '.'}`,
    );
    print(agent.notice ?? '');
    if (facts.length === 0) return print('It has reported nothing since the host came up.');
    printTable(
      ['TIME', 'FACT', 'DETAIL'],
      facts.map(({ at, type, ...detail }) => [
        new Date(at).toISOString().slice(11),
        type,
        JSON.stringify(detail).replace(/^\{\}$/, ''),
      ]),
    );
  },
});
