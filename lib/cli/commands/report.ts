import { wrongUsage } from '../../errors/refusal';
import { didYouMean } from '../../text/nearest';
import { plainLine } from '../../text/plain';
import { call } from '../client';
import { defineCommand } from '../command';
import { warn } from '../output';

/** Each status by nsq's word for it, with the word that a report has for it. Either may be typed. */
const STATES = [
  ['working', 'working'],
  ['needs-you', 'blocked'],
  ['finished', 'done'],
  ['failed', 'error'],
  ['idle', 'idle'],
] as const;
const STATUSES = STATES.map(([status]) => status);

export const report = defineCommand({
  name: 'report',
  positionals: '<state> [text]',
  choices: { state: STATUSES },
  summary: "Tell nsq the status of the tool in this pane, from that tool's own hooks",
  examples: [
    ['nsq report needs-you "May I run npm test?"', 'It waits for the user'],
    ['nsq report finished -- "$message"', 'With its final message'],
  ],
  async run({ paths, words: [word = '', text] }) {
    const state = STATES.find((words) => words.some((each) => each === word))?.[1];
    if (!state) {
      const hint = didYouMean(word, STATUSES) || ` Choose one of ${STATUSES.join(', ')}.`;
      throw wrongUsage(`"${plainLine(word, 40)}" is not a state.${hint}`);
    }
    // The tool's hooks also run where there is no nsq, and must not fail there.
    if (!process.env.NSQ_AGENT) return warn('This is not a pane of nsq, so nothing was reported.');
    await call(paths, 'report', { state, text });
  },
});
