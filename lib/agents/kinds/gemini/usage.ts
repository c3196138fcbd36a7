// What Gemini CLI's records tell of its spending. They leave out the calls that choose a model or compress the context.
import type { LimitCause } from '../../../protocol/agent-info';
import type { Reading, RecordMetering } from '../../metering';
import { subagentRecords } from './chats';
import { Message, textOf } from './record';

export const API_ERROR = '[API Error';
// The record does not give the size. These are the CLI's own figures.
const CONTEXT_SIZES = { gemma: 256_000, other: 1_048_576 };

function causeOf(error: string): LimitCause | null {
  if (/\b503\b|UNAVAILABLE|overloaded|high demand/.test(error)) return 'overload';
  return /\b429\b|RESOURCE_EXHAUSTED|quota|rate limit/i.test(error) ? 'rate limit' : null;
}

function failureOf(message: Message): Reading {
  const error = textOf(message);
  const resetsAt = new Date(Date.parse(message.timestamp ?? '') + Number(/retry in ([\d.]+)s/.exec(error)?.[1]) * 1000);
  return { type: 'failure', cause: causeOf(error), resetsAt: resetsAt.toJSON() };
}

function readingsOf(line: unknown): Reading[] {
  const message = Message.safeParse(line).data;
  if (message?.type === 'error' && textOf(message).startsWith(API_ERROR)) return [failureOf(message)];
  if (!message?.tokens) return [];
  const { input = 0, output = 0, cached = 0, thoughts = 0, tool = 0 } = message.tokens;
  const spent = { input: input - cached + tool, output: output + thoughts, cacheRead: cached, cacheWrite: 0 };
  const size = CONTEXT_SIZES[message.model?.startsWith('gemma') ? 'gemma' : 'other'];
  return [
    { type: 'spent', id: message.id, spent },
    { type: 'context', used: input + output, size },
  ];
}

export const metering: RecordMetering = {
  markers: ['"tokens":{', API_ERROR],
  readingsOf,
  recordsBeside: async (transcript) => (await subagentRecords(transcript)).map(({ path }) => path),
};
