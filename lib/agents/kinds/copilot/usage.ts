// What Copilot's record tells of its spending. Its `cost` counts premium requests, and is no sum of money.
import * as z from 'zod/mini';
import { causeOfStatus, type Reading, type RecordMetering } from '../../metering';
import { anyAmount, anyText, lenient } from '../../transcript/lenient';

const Tokens = z.object({
  /** With those that were read from the cache or written to it. */
  inputTokens: anyAmount,
  outputTokens: anyAmount,
  cacheReadTokens: anyAmount,
  cacheWriteTokens: anyAmount,
  maxPromptTokens: anyAmount,
});

const Line = z.object({
  type: z.string(),
  id: z.string(),
  agentId: anyText,
  data: z.object({
    usage: lenient(Tokens),
    compactionTokensUsed: lenient(Tokens),
    postCompactionTokens: anyAmount,
    errorType: anyText,
    statusCode: anyAmount,
  }),
});

function spent(id: string, tokens: z.infer<typeof Tokens>): Reading {
  const { inputTokens = 0, outputTokens: output, cacheReadTokens: cacheRead, cacheWriteTokens: cacheWrite } = tokens;
  const input = Math.max(0, inputTokens - (cacheRead ?? 0) - (cacheWrite ?? 0));
  return { type: 'spent', id, spent: { input, output, cacheRead, cacheWrite } };
}

function readingsOf(json: unknown): Reading[] {
  const line = Line.safeParse(json).data;
  if (!line) return [];
  const { type, id, agentId, data } = line;
  // A subagent has a context of its own, and its failure does not end the turn.
  const ifOwn = (reading: Reading): Reading[] => (agentId === undefined ? [reading] : []);
  if (type === 'session.usage_record' && data.usage) {
    const { inputTokens: used, maxPromptTokens: size } = data.usage;
    return [spent(id, data.usage), ...ifOwn({ type: 'context', used, size })];
  }
  if (type === 'session.compaction_complete' && data.compactionTokensUsed)
    return [spent(id, data.compactionTokensUsed), ...ifOwn({ type: 'context', used: data.postCompactionTokens })];
  if (type !== 'session.error') return [];
  const cause = causeOfStatus(data.statusCode) ?? (data.errorType === 'rate_limit' ? 'rate limit' : null);
  return ifOwn({ type: 'failure', cause, resetsAt: null });
}

export const metering: RecordMetering = {
  markers: ['"session.usage_record"', '"session.compaction_complete"', '"session.error"'],
  readingsOf,
};
