import type { Question, Reply, Request } from '../../status/types';
import { plainLine } from '../../text/plain';
import type { Report } from './reports';

const MAX_LINE_LENGTH = 300;
// Every change of an agent sends its requests to each subscriber.
const MAX_BODY_LENGTH = 200_000;

/** A request before it has an identity. */
export type RequestContent = Omit<Request, 'id' | 'since'>;

type Extras = Partial<Pick<Request, 'format' | 'questions' | 'yesEffect' | 'alwaysEffect' | 'answerable'>>;

function content(kind: Request['kind'], text: string, body: string, extras: Extras): RequestContent {
  return {
    kind,
    text: plainLine(text.slice(0, 2 * MAX_LINE_LENGTH), MAX_LINE_LENGTH),
    body: body.slice(0, MAX_BODY_LENGTH),
    truncated: body.length > MAX_BODY_LENGTH,
    format: 'text',
    questions: [],
    yesEffect: null,
    alwaysEffect: null,
    answerable: true,
    ...extras,
  };
}

export function permissionRequest(text: string, body: string, extras: Extras = {}): RequestContent {
  return content('permission', text, body, extras);
}

export function questionRequest(questions: Question[], extras: Extras = {}): RequestContent {
  const body = questions.map(({ text }) => text).join('\n');
  return content('question', questions[0]?.text ?? 'A question', body, { questions, ...extras });
}

export function planRequest(plan: string, yesEffect: string): RequestContent {
  const title = /^[#\s]*(.+)/.exec(plan)?.[1];
  return content('plan', title ? `Approve the plan: ${title}` : 'Approve the plan', plan, { yesEffect });
}

/** Something on screen that nsq knows nothing more of. */
export function unexplainedRequest(text: string): RequestContent {
  return { ...content('question', text, text, { answerable: false }), truncated: true };
}

/** What is known of a dialog that only a report has told of. */
export function reportedRequest({ kind, text, id }: Report): RequestContent {
  const subject = kind === 'auth' ? 'a login' : kind === 'permission' ? 'a permission' : 'an answer';
  // An id is the program's own word for a dialog, and means nothing to a user.
  const line = text ?? (/\btrust\b/.test(id) ? 'Asks whether you trust this folder' : `Waits for ${subject}`);
  const request = content(kind === 'permission' ? kind : 'question', line, line, { answerable: false });
  return { ...request, truncated: true };
}

/** A replacement of one text by another, as the lines of a diff. */
export function replacementDiff(before: string, after: string): string {
  const marked = (mark: string, text: string): string[] => {
    const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n');
    return lines.map((line) => mark + line);
  };
  return ['@@', ...marked('-', before), ...marked('+', after)].join('\n');
}

/** For each question, the labels that were picked or the text that was typed. */
export function replyTexts(questions: Question[], replies: Reply[]): string[][] {
  return replies.map((reply, index) =>
    'text' in reply ? [reply.text] : reply.options.map((option) => questions[index]?.options[option - 1] ?? ''),
  );
}
