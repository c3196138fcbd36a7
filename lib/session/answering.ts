import { Refusal } from '../errors/refusal';
import type { Answer, Question, Reply, Request } from '../status/types';
import { counted } from '../text/count';
import { plainLine } from '../text/plain';
import type { Agent } from './agent';
import { cleanPrompt } from './sending';

const shown = (request: Request): string => plainLine(request.text, 300);

function pick(agent: Agent, id: string | undefined): Request {
  const { name } = agent;
  const open = agent.launch?.summary.requests ?? [];
  if (id === undefined && open.length > 1) {
    const list = open.map((request) => `\n  ${request.id}  ${shown(request)}`).join('');
    throw new Refusal('refused', `${name} has ${open.length} requests open. Choose one with --request ID:${list}`);
  }
  const request = id === undefined ? open[0] : open.find((each) => each.id === id);
  if (request?.answerable) return request;
  if (request)
    throw new Refusal(
      'refused',
      `Only its pane can answer this: ${shown(request)}. Go there with \`nsq attach ${name}\`.`,
    );
  const what = id === undefined ? `${name} has no request open` : `That request of ${name} is no longer open`;
  throw new Refusal('refused', `${what}, so nothing was sent. \`nsq ls\` shows what is.`);
}

function listOptions({ text, options }: Question): string {
  return `\n  ${plainLine(text, 300)}${options.map((option, index) => `\n    ${index + 1}. ${plainLine(option, 200)}`).join('')}`;
}

function fitReply(reply: Reply, question: Question): Reply {
  if ('text' in reply) return { text: cleanPrompt(reply.text) };
  const options = [...new Set(reply.options)];
  if (options.length === 0 || options.some((option) => option > question.options.length)) {
    throw new Refusal('refused', `There is no such option. Choose from:${listOptions(question)}`);
  }
  if (options.length > 1 && !question.multiple)
    throw new Refusal('refused', `This takes one option only:${listOptions(question)}`);
  return { options };
}

function fitToQuestion({ questions }: Request, answer: Answer): Answer {
  if (answer.type === 'no') return { type: 'no' };
  const replies = answer.type === 'replies' ? answer.replies : [];
  if (replies.length === 0 || replies.length !== questions.length) {
    throw new Refusal(
      'refused',
      `This is ${counted(questions.length, 'question')}. Give --option N or --text T for each, in order, or "no" to dismiss:` +
        questions.map(listOptions).join(''),
    );
  }
  return {
    type: 'replies',
    replies: replies.flatMap((reply, index) => (questions[index] ? fitReply(reply, questions[index]) : [])),
  };
}

function fitToDecision(request: Request, answer: Answer): Answer {
  if (answer.type === 'always' && request.alwaysEffect === null) {
    throw new Refusal('refused', `There is no "always" for this ${request.kind}: ${shown(request)}. Answer yes or no.`);
  }
  if (answer.type === 'no' && answer.feedback) return { type: 'no', feedback: cleanPrompt(answer.feedback) };
  if (answer.type !== 'replies') return answer;
  throw new Refusal(
    'refused',
    `This is a ${request.kind}, not a question: ${shown(request)}. Answer yes, always or no; \`no --text T\` says why.`,
  );
}

function receipt(request: Request, answer: Answer): string {
  const words = (reply: Reply, index: number): string =>
    'text' in reply
      ? reply.text
      : reply.options.map((option) => request.questions[index]?.options[option - 1]).join(', ');
  const said = answer.type === 'replies' ? `"${plainLine(answer.replies.map(words).join('; '), 300)}"` : answer.type;
  const effect = { yes: request.yesEffect, always: request.alwaysEffect, no: null, replies: null }[answer.type];
  return `Answered ${said} to: ${shown(request)}${effect ? `\n${plainLine(effect)}` : ''}`;
}

/** Answers the request with this id, or the only one open. Returns what to tell the user. */
export async function answerRequest(agent: Agent, id: string | undefined, given: Answer): Promise<string> {
  const request = pick(agent, id);
  const answer = request.kind === 'question' ? fitToQuestion(request, given) : fitToDecision(request, given);
  const { driver } = agent.running();
  if (!driver.answer)
    throw new Refusal('refused', `Only its pane can answer ${agent.name}. Go there with \`nsq attach ${agent.name}\`.`);
  await driver.answer(request, answer);
  return receipt(request, answer);
}
