// What Claude Code's transcripts tell of its spending. A response has a line for each of its blocks, each with its usage.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { causeOfStatus, type Reading, type RecordMetering, timeOfSeconds } from '../../metering';
import { anyAmount, anyText, lenient } from '../../transcript/lenient';

export const Tokens = z.object({
  input_tokens: anyAmount,
  output_tokens: anyAmount,
  cache_read_input_tokens: anyAmount,
  cache_creation_input_tokens: anyAmount,
});

const Line = z.object({
  type: z.string(),
  uuid: anyText,
  content: anyText,
  error: anyText,
  apiErrorStatus: anyAmount,
  quotaLimits: lenient(z.object({ resetsAt: anyAmount })),
  compactMetadata: lenient(z.object({ postTokens: anyAmount })),
  message: lenient(z.object({ id: anyText, model: anyText, usage: lenient(Tokens) })),
  /** A call that is no part of the conversation, such as a compaction. */
  attachment: lenient(z.object({ came: lenient(z.object({ usage: lenient(Tokens) })) })),
});
type Line = z.infer<typeof Line>;

const RESUMES_ITSELF = 'continue automatically';

function spent(id: string, tokens: z.infer<typeof Tokens>): Reading {
  const { input_tokens: input, output_tokens: output } = tokens;
  const { cache_read_input_tokens: cacheRead, cache_creation_input_tokens: cacheWrite } = tokens;
  return { type: 'spent', id, spent: { input, output, cacheRead, cacheWrite } };
}

export function contextOf(tokens: z.infer<typeof Tokens>): number {
  return (tokens.input_tokens ?? 0) + (tokens.cache_read_input_tokens ?? 0) + (tokens.cache_creation_input_tokens ?? 0);
}

function readingsOfResponse({ error, apiErrorStatus, quotaLimits, message }: Line): Reading[] {
  if (error !== undefined) {
    const cause = causeOfStatus(apiErrorStatus) ?? (error === 'rate_limit' ? 'rate limit' : null);
    return [{ type: 'failure', cause, resetsAt: timeOfSeconds(quotaLimits?.resetsAt) }];
  }
  const { id, model, usage } = message ?? {};
  if (!id || !usage || model === '<synthetic>') return [];
  return [spent(id, usage), { type: 'context', used: contextOf(usage) }];
}

function readingsOf(json: unknown): Reading[] {
  const line = Line.safeParse(json).data;
  if (!line) return [];
  const { type, uuid, content, compactMetadata, attachment } = line;
  if (type === 'assistant') return readingsOfResponse(line);
  if (uuid && attachment?.came?.usage) return [spent(uuid, attachment.came.usage)];
  if (compactMetadata) return [{ type: 'context', used: compactMetadata.postTokens ?? null }];
  return type === 'system' && content?.includes(RESUMES_ITSELF) ? [{ type: 'resumes-itself' }] : [];
}

async function recordsBeside(transcript: string): Promise<string[]> {
  const folder = join(transcript.replace(/\.jsonl$/, ''), 'subagents');
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  return names.filter((name) => /\.jsonl(\.record)?$/.test(name)).map((name) => join(folder, name));
}

export const metering: RecordMetering = {
  markers: ['"usage":', '"compactMetadata":', RESUMES_ITSELF],
  readingsOf,
  recordsBeside,
};
