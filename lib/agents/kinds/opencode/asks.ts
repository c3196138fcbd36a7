import type { Answer, Request } from '../../../status/types';
import { permissionRequest, questionRequest, replyTexts, type RequestContent } from '../../driver/request-text';
import type { EventData } from './events';
import type { Command } from './plugin';

// OpenCode 1 asks for a plan's approval as a question with this header, and the options Yes and No.
const PLAN_HEADER = 'Build Agent';
const VERBS: Record<string, string> = { bash: 'run', shell: 'run', edit: 'edit', read: 'read', webfetch: 'fetch' };

/** A request as OpenCode knows it. */
export interface Ask {
  requestID: string;
  sessionID: string;
  content: RequestContent;
  /** For each question: its key, and the value that stands for each label. */
  fields: { key: string; options: { label: string; value?: string }[] }[];
}

/** `wholeCommand` is what the tool was called with: OpenCode 2 lists only the parts that need permission. */
export function permissionAsk(data: EventData, wholeCommand: string | undefined): Ask {
  const { id = '', sessionID = '', metadata } = data;
  const action = data.permission ?? data.action ?? 'a tool';
  const targets = [...data.patterns, ...data.resources];
  const rules = [...data.always, ...data.save];
  const duration = data.action ? 'in this project, for good' : 'until OpenCode restarts';
  const alwaysEffect = rules.length > 0 ? `allow ${action} ${rules.join(', ')} ${duration}` : null;
  const subject = metadata?.command ?? wholeCommand ?? targets.join(', ');
  const text = `OpenCode wants to ${VERBS[action] ?? `use ${action}`}: ${subject}`;
  const diff = metadata?.diff ?? metadata?.files.map(({ patch }) => patch).join('');
  const content = permissionRequest(text, diff || subject, { alwaysEffect, format: diff ? 'diff' : 'text' });
  return { requestID: id, sessionID, content, fields: [] };
}

export function questionAsk({ id = '', sessionID = '', questions }: EventData): Ask {
  const asked = questionRequest(
    questions.map(({ question, options, multiple = false }) => ({
      text: question,
      options: options.map(({ label }) => label),
      multiple,
    })),
  );
  const plan = { kind: 'plan' as const, questions: [], yesEffect: 'switch to the build agent' };
  const content = questions[0]?.header === PLAN_HEADER ? { ...asked, ...plan } : asked;
  return {
    requestID: id,
    sessionID,
    content,
    fields: questions.map(({ options }, index) => ({ key: `q${index}`, options })),
  };
}

export function formAsk({ id, sessionID, fields }: NonNullable<EventData['form']>): Ask {
  const questions = fields.map(({ description, title, key, options, type }) => ({
    text: description ?? title ?? key,
    options: options.map(({ label }) => label),
    multiple: type === 'multiselect',
  }));
  // A tool server's form may also want numbers or switches.
  const answerable = fields.every(({ type }) => type === 'string' || type === 'multiselect');
  return { requestID: id, sessionID, content: questionRequest(questions, { answerable }), fields };
}

function answersFor(
  ask: Ask,
  { questions }: Pick<Request, 'questions'>,
  texts: string[][],
): Record<string, string | string[]> {
  const entries = ask.fields.map(({ key, options }, index) => {
    const values = (texts[index] ?? []).map((text) => options.find(({ label }) => label === text)?.value ?? text);
    return [key, questions[index]?.multiple ? values : values.join('')] as const;
  });
  return Object.fromEntries(entries);
}

export function commandFor(ask: Ask, answer: Answer): Command {
  const { requestID, sessionID, content } = ask;
  const target = { requestID, sessionID };
  if (content.kind === 'permission') {
    if (answer.type === 'no') return { ...target, type: 'permit', decision: 'reject', message: answer.feedback };
    return { ...target, type: 'permit', decision: answer.type === 'always' ? 'always' : 'once' };
  }
  if (answer.type === 'no') return { ...target, type: 'dismiss' };
  const texts = answer.type === 'replies' ? replyTexts(content.questions, answer.replies) : [['Yes']];
  return { ...target, type: 'reply', answers: answersFor(ask, content, texts) };
}
