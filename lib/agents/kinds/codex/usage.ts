// What Codex's rollouts tell of its spending. Their running totals repeat a parent's, so only single responses count.
import * as z from 'zod/mini';
import type { LimitCause } from '../../../protocol/agent-info';
import { counted } from '../../../text/count';
import { causeOfStatus, type Reading, type RecordMetering, timeOfSeconds } from '../../metering';
import { anyAmount, anyText, lenient } from '../../transcript/lenient';

const Window = lenient(z.object({ used_percent: z.number(), window_minutes: anyAmount, resets_at: anyAmount }));
const ErrorInfo = lenient(z.union([z.string(), z.record(z.string(), z.object({ http_status_code: anyAmount }))]));

const Line = z.object({
  type: z.string(),
  payload: z.object({
    type: anyText,
    model_provider: anyText,
    response_id: anyText,
    usage: lenient(
      z.object({
        input_tokens: z.number(),
        cached_input_tokens: anyAmount,
        cache_write_input_tokens: anyAmount,
        output_tokens: anyAmount,
      }),
    ),
    info: lenient(
      z.object({ last_token_usage: lenient(z.object({ total_tokens: anyAmount })), model_context_window: anyAmount }),
    ),
    rate_limits: lenient(z.object({ primary: Window, secondary: Window })),
    error: lenient(z.object({ codex_error_info: ErrorInfo })),
  }),
});
type Payload = z.infer<typeof Line>['payload'];

const CAUSES: Record<string, LimitCause> = {
  usage_limit_exceeded: 'rate limit',
  rate_limit_exceeded: 'rate limit',
  server_overloaded: 'overload',
};

function windowName(minutes: number | undefined): string {
  if (minutes === undefined) return 'its limit';
  if (minutes % 1440 === 0) return counted(minutes / 1440, 'day');
  return minutes % 60 === 0 ? counted(minutes / 60, 'hour') : counted(minutes, 'minute');
}

function readingsOfCount({ info, rate_limits }: Payload): Reading[] {
  const windows = [rate_limits?.primary, rate_limits?.secondary].filter((each) => each !== undefined);
  const limits = windows.map(({ used_percent: usedPercent, window_minutes, resets_at }) => ({
    window: windowName(window_minutes),
    usedPercent,
    resetsAt: timeOfSeconds(resets_at),
  }));
  return [
    { type: 'context', used: info?.last_token_usage?.total_tokens, size: info?.model_context_window },
    { type: 'account-limits', limits },
  ];
}

function causeOf(info: z.infer<typeof ErrorInfo> = ''): LimitCause | null {
  return typeof info === 'string' ? (CAUSES[info] ?? null) : causeOfStatus(Object.values(info)[0]?.http_status_code);
}

function readingsOf(json: unknown): Reading[] {
  const { type, payload } = Line.safeParse(json).data ?? {};
  if (!payload) return [];
  const { response_id: id, usage, error, model_provider } = payload;
  if (type === 'token_usage_record' && id && usage) {
    const { cached_input_tokens: cacheRead, cache_write_input_tokens: cacheWrite, output_tokens: output } = usage;
    const input = usage.input_tokens - (cacheRead ?? 0) - (cacheWrite ?? 0);
    return [{ type: 'spent', id, spent: { input, output, cacheRead, cacheWrite } }];
  }
  if (type === 'session_meta' && model_provider) return [{ type: 'provider', name: model_provider }];
  if (payload.type === 'token_count') return readingsOfCount(payload);
  if (payload.type !== 'task_complete' || !error) return [];
  return [{ type: 'failure', cause: causeOf(error.codex_error_info), resetsAt: null }];
}

export const metering: RecordMetering = {
  markers: ['"token_usage_record"', '"token_count"', '"task_complete"', '"session_meta"'],
  readingsOf,
};
