// How the providers tell of an account's limit. Each CLI reads only the headers of its own.

export interface AccountLimit {
  usedPercent: number;
  resetsAtMs: number;
}

export function limitHeaders({ usedPercent, resetsAtMs }: AccountLimit): Record<string, string | number> {
  const reset = Math.ceil(resetsAtMs / 1000);
  return {
    'anthropic-ratelimit-unified-status': usedPercent < 100 ? 'allowed' : 'rejected',
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
    'anthropic-ratelimit-unified-reset': reset,
    'anthropic-ratelimit-unified-5h-utilization': usedPercent / 100,
    'anthropic-ratelimit-unified-5h-reset': reset,
    'x-codex-primary-used-percent': usedPercent,
    'x-codex-primary-window-minutes': 300,
    'x-codex-primary-reset-at': reset,
  };
}

export function limitError(path: string, resetsAtMs: number): object {
  const message = 'The usage limit has been reached';
  return path === '/v1/responses'
    ? { error: { type: 'usage_limit_reached', message, plan_type: 'plus', resets_at: Math.ceil(resetsAtMs / 1000) } }
    : { type: 'error', error: { type: 'rate_limit_error', message } };
}
