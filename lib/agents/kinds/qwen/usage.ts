// What Qwen Code's transcript tells of its spending. It has a line for each call to the model, those of subagents too.
import * as z from 'zod/mini';
import type { Reading, RecordMetering } from '../../metering';
import { anyAmount, anyText, lenient } from '../../transcript/lenient';

const Response = z.object({
  'event.name': z.literal('qwen-code.api_response'),
  input_token_count: anyAmount,
  output_token_count: anyAmount,
  cached_content_token_count: anyAmount,
  total_token_count: anyAmount,
});

const Line = z.object({
  uuid: anyText,
  usageMetadata: lenient(z.object({ promptTokenCount: anyAmount })),
  systemPayload: lenient(
    z.object({ uiEvent: lenient(Response), info: lenient(z.object({ newTokenCount: anyAmount })) }),
  ),
});

function readingsOf(json: unknown): Reading[] {
  const {
    uuid,
    usageMetadata,
    systemPayload: { uiEvent: response, info: compaction } = {},
  } = Line.safeParse(json).data ?? {};
  const used = usageMetadata?.promptTokenCount ?? compaction?.newTokenCount;
  if (used !== undefined) return [{ type: 'context', used }];
  if (!response || !uuid) return [];
  const { input_token_count: prompt = 0, cached_content_token_count: cacheRead = 0 } = response;
  // Some providers count thinking as output, and others only in the total.
  const output = Math.max(response.output_token_count ?? 0, (response.total_token_count ?? 0) - prompt);
  return [
    { type: 'spent', id: uuid, spent: { input: Math.max(0, prompt - cacheRead), output, cacheRead, cacheWrite: 0 } },
  ];
}

export const metering: RecordMetering = {
  markers: ['qwen-code.api_response', '"usageMetadata":', '"chat_compression"'],
  readingsOf,
};
