import { describe, expect, it } from 'vitest';
import { DEFAULTS } from '../../lib/config/defaults';
import { parseBudget } from '../../lib/protocol/budget';
import { retryTime } from '../../lib/session/usage/verdict';
import { UsageLedger } from '../../lib/store/usage-ledger';
import { began, ended, TestRecord } from './support/records';

const DUE = '2030-01-01T13:00:00.000Z';
const reached = { type: 'limit-reached', number: 1, cause: 'rate limit', resetsAt: DUE, dueAt: DUE } as const;
const queued = { type: 'prompt-queued', prompt: 'next', agentIsDown: false } as const;
const limited = () => new TestRecord().after(began(), queued, ended('failed'), reached);

describe('a retry', () => {
  it('is due at the reset, or after a pause that doubles up to an hour, eight times', () => {
    const minutes = (retries: number, resetsAt: string | null = null) =>
      Date.parse(retryTime(DEFAULTS.retry, retries, resetsAt, 0)) / 60_000;
    expect([0, 1, 2, 7, 8].map((retries) => minutes(retries))).toEqual([0.5, 1, 2, 60, NaN]);
    expect(minutes(0, '1970-01-01T05:00:00Z')).toBeCloseTo(300, 0);
    expect(minutes(3, '1970-01-01T00:00:01Z')).toBe(4);
    expect(minutes(0, '1969-12-31T23:00:00Z')).toBe(0.5);
  });

  it("is nsq's again once the CLI that would have resumed has ended", () => {
    const agent = limited().after({ type: 'cli-will-resume' });
    expect(agent.info).toMatchObject({ retryAt: null, limit: { carriedOnBy: 'cli' } });
    expect(agent.restored().info).toMatchObject({ retryAt: DUE, limit: { carriedOnBy: 'nsq' } });
  });

  it('is not typed again by the host after a crash', () => {
    expect(limited().after({ type: 'retry-began' }).restored().info.retryAt).toBeNull();
  });

  it('may release a queue only if nothing but its failure has held that', () => {
    expect(limited().restored().record.queue.queueHeldByTurn).toBe(1);
    expect(limited().after({ type: 'interrupt-confirmed' }).record.queue.queueHeldByTurn).toBeNull();
    const heldBefore = new TestRecord().after(began(), queued, ended('interrupted'), began(), ended('failed'));
    expect(heldBefore.record.queue.queueHeldByTurn).toBeNull();
  });
});

it('counts a response once, however often and however far it is told', () => {
  const ledger = new UsageLedger();
  for (const [atMs, output] of [1, 20, 20, 5].entries()) ledger.take({ id: 'one', atMs, spent: { input: 7, output } });
  expect(ledger.total).toEqual({ input: 7, output: 20, cacheRead: null, cacheWrite: null, cost: null });
  expect(ledger.usageBetween(1, Infinity)).toMatchObject({ input: null, output: 19 });
});

it.each([
  ['500k', { unit: 'tokens', amount: 500_000 }],
  [' 2.5M tokens', { unit: 'tokens', amount: 2_500_000 }],
  ['1,000,000', { unit: 'tokens', amount: 1_000_000 }],
  ['$5', { unit: 'dollars', amount: 5 }],
  ['0.50 USD', { unit: 'dollars', amount: 0.5 }],
  ...['', '5', '$0', '-1k', '$1,50', '€5', '$5 tokens'].map((text) => [text, null] as const),
])('reads the budget %j', (text, budget) => {
  expect(parseBudget(text)).toEqual(budget);
});
