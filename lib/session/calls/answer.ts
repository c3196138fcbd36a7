import * as z from 'zod/mini';
import { settlementOf } from '../../agents/driver/requests';
import { Refusal } from '../../errors/refusal';
import type { Answer, Question, Reply, Request } from '../../status/types';
import { counted } from '../../text/count';
import { plainLine } from '../../text/plain';
import type { Agent } from '../agent/agent';
import { checkCliInFront } from '../agent/reader';
import { cleanPrompt } from '../agent/typing';
import { count, defineCall, optionalText } from './call';

const replySchema = z.union([z.strictObject({ options: z.array(count) }), z.strictObject({ text: z.string() })]);
const answerSchema: z.ZodMiniType<Answer, Answer> = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('yes') }),
  z.strictObject({ type: z.literal('always') }),
  z.strictObject({ type: z.literal('no'), feedback: optionalText }),
  z.strictObject({ type: z.literal('replies'), replies: z.array(replySchema) }),
]);

const shown = (request: Request): string => plainLine(request.text, 300);

function pick({ name, launch }: Agent, id: string | undefined): Request {
  const open = launch?.summary.requests ?? [];
  if (id === undefined && open.length > 1) {
    const lines = open.map((request) => `  ${request.id}  ${shown(request)}`);
    throw new Refusal('several-requests', `${name} has ${open.length} requests open.`, { lines });
  }
  const request = id === undefined ? open[0] : open.find((each) => each.id === id);
  if (request?.answerable) return request;
  if (request)
    throw new Refusal('answer-in-pane', `Only its pane can answer this: ${shown(request)}.`, { agent: name });
  const what = id === undefined ? `${name} has no request open` : `That request of ${name} is no longer open`;
  throw new Refusal('no-such-request', `${what}, so nothing was sent.`);
}

function optionLines({ text, options }: Question): string[] {
  return [
    `  ${plainLine(text, 300)}`,
    ...options.map((option, index) => `    ${index + 1}. ${plainLine(option, 200)}`),
  ];
}

function fitReply(reply: Reply, question: Question): Reply {
  if ('text' in reply) return { text: cleanPrompt(reply.text) };
  const options = [...new Set(reply.options)];
  const lines = optionLines(question);
  if (options.length === 0 || options.some((option) => option > question.options.length)) {
    throw new Refusal('no-such-option', 'There is no such option. Choose from:', { lines });
  }
  if (options.length > 1 && !question.multiple) {
    throw new Refusal('too-many-options', 'This takes one option only:', { lines });
  }
  return { options };
}

function fitToQuestion({ questions }: Request, given: Answer): Answer {
  if (given.type === 'no') return { type: 'no' };
  const replies = given.type === 'replies' ? given.replies : [];
  if (replies.length === 0 || replies.length !== questions.length) {
    const lines = questions.flatMap(optionLines);
    throw new Refusal('needs-replies', `This is ${counted(questions.length, 'question')}.`, { lines });
  }
  return {
    type: 'replies',
    replies: replies.flatMap((reply, index) => (questions[index] ? fitReply(reply, questions[index]) : [])),
  };
}

function fitToDecision(request: Request, given: Answer): Answer {
  if (given.type === 'always' && request.alwaysEffect === null) {
    throw new Refusal(
      'no-always',
      `There is no "always" for this ${request.kind}: ${shown(request)}. Answer yes or no.`,
    );
  }
  if (given.type === 'no' && given.feedback) return { type: 'no', feedback: cleanPrompt(given.feedback) };
  if (given.type !== 'replies') return given;
  throw new Refusal('not-a-question', `This is a ${request.kind}, not a question: ${shown(request)}.`);
}

/** "yes", "always", "no", or the replies in quotes. */
function spell(given: Answer, { questions }: Request): string {
  if (given.type !== 'replies') return given.type;
  const texts = given.replies.map((reply, index) =>
    'text' in reply ? reply.text : reply.options.map((option) => questions[index]?.options[option - 1]).join(', '),
  );
  return `"${plainLine(texts.join('; '), 300)}"`;
}

/** Answers the request with this id, or the only one open. */
export const answer = defineCall({
  args: z.strictObject({ agent: z.string(), request: optionalText, answer: answerSchema }),
  effect: 'changes',
  needs: () => ['answer'],
  async run(args, { session, frontEnd }) {
    const agent = session.find(args.agent);
    await checkCliInFront(agent);
    const request = pick(agent, args.request);
    const given =
      request.kind === 'question' ? fitToQuestion(request, args.answer) : fitToDecision(request, args.answer);
    const { driver } = agent.running();
    const { name } = agent;
    if (!driver.answer) throw new Refusal('answer-in-pane', `Only its pane can answer ${name}.`, { agent: name });
    await driver.answer(request, given, settlementOf(given, frontEnd === 'workspace' ? 'workspace' : 'nsq answer'));
    const effects = { yes: request.yesEffect, always: request.alwaysEffect, no: null, replies: null };
    return { answer: spell(given, request), request: shown(request), effect: effects[given.type] };
  },
  message: ({ answer: said, request, effect }) =>
    `Answered ${said} to: ${request}${effect ? `\n${plainLine(effect)}` : ''}`,
});
