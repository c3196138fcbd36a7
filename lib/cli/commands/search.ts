import { wrongUsage } from '../../errors/refusal';
import type { Match } from '../../protocol/conversations';
import { plainLine } from '../../text/plain';
import { flawOfExpression } from '../../text/search';
import { call } from '../client';
import { agentList, defineCommand, jsonFlag, textFlag } from '../command';
import { printJson, warn } from '../output';
import { localTime, printTable } from '../table';

// In JSON, where a script or a model may want to see what a line belongs to.
const CONTEXT_LINES = 2;

const SOURCES: Record<Match['from'], string> = {
  user: 'prompt',
  agent: 'message',
  tool: 'tool',
  output: 'output',
  pane: 'pane',
};

export const search = defineCommand({
  name: 'search',
  positionals: '<text>',
  summary: 'Find text in what the agents said and their tools printed; exits 1 if there is none',
  flags: {
    agent: textFlag('Only these agents, with commas between them'),
    regex: { type: 'boolean', describe: 'Take the text as a regular expression too' },
    ...jsonFlag,
  },
  examples: [['nsq search EADDRINUSE', 'Who ran into that, and when']],
  async run({ paths, words: [text = ''], flags: { agent, regex, json } }) {
    const flaw = regex && flawOfExpression(text);
    if (flaw) throw wrongUsage(`"${plainLine(text, 60)}" is not a regular expression: ${flaw}.`);
    const agents = agent === undefined ? undefined : agentList(agent);
    const { matches, problems } = await call(paths, 'search', { text, regex, agents, context: CONTEXT_LINES });
    const rows = matches.map((match) => [
      match.agent,
      match.at ? localTime(match.at) : '',
      SOURCES[match.from],
      match.text,
    ]);
    if (json) printJson(matches);
    else if (matches.length > 0) printTable(['AGENT', 'TIME', 'IN', 'LINE'], rows);
    else warn('No match.');
    for (const problem of problems) warn(problem);
    return matches.length > 0 ? 0 : 1;
  },
});
