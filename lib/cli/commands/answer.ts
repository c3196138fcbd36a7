import { wrongUsage } from '../../errors/refusal';
import type { Answer, Reply } from '../../status/types';
import { call } from '../client';
import { defineCommand, textFlag } from '../command';
import { print } from '../output';

const DECISIONS = ['yes', 'always', 'no'] as const;

function optionsOf(list: string): Reply {
  if (!/^[1-9]\d{0,5}(,[1-9]\d{0,5})*$/.test(list))
    throw wrongUsage('--option takes a number from 1 up, or several such as 1,3.');
  return { options: list.split(',').map(Number) };
}

/** The parser keeps each flag's values apart, and only the line says in which order they came. */
function repliesOf(line: string[], options: string[], texts: string[]): Reply[] {
  const pending = { option: options.map(optionsOf), text: texts.map((text): Reply => ({ text })) };
  return line.flatMap((word) => {
    const flag = /^--(option|text)(=|$)/.exec(word)?.[1];
    return (flag === 'option' || flag === 'text' ? pending[flag].shift() : undefined) ?? [];
  });
}

function answerOf(word: string | undefined, replies: Reply[]): Answer {
  const type = DECISIONS.find((decision) => decision === word);
  const [reply] = replies;
  if (word === undefined && reply) return { type: 'replies', replies };
  if (type && !reply) return { type };
  if (type === 'no' && replies.length === 1 && reply && 'text' in reply) return { type, feedback: reply.text };
  throw wrongUsage(
    'Answer with yes, always or no, or a question with --option N or --text T. See `nsq answer --help`.',
  );
}

export const answer = defineCommand({
  name: 'answer',
  positionals: '<agent> [decision]',
  choices: { decision: DECISIONS },
  summary: 'Answer the open request with yes, always or no, or a question with --option or --text',
  flags: {
    option: { ...textFlag('The option to pick, from 1; once for each question'), array: true },
    text: { ...textFlag('A free answer to a question or, with no, what to do instead'), array: true },
    request: textFlag('Answer only the request with this id'),
  },
  examples: [
    ['nsq answer api yes', 'Grant this one permission'],
    ['nsq answer api no --text "use pnpm"', 'Refuse, and say why'],
    ['nsq answer api --option 2 --option 1,3', 'Two questions, the second with two picks'],
  ],
  async run({ paths, words: [agent = '', decision], flags, line }) {
    const given = answerOf(decision, repliesOf(line, flags.option ?? [], flags.text ?? []));
    print((await call(paths, 'answer', { agent, request: flags.request, answer: given })).message);
  },
});
