import { expect, it, onTestFinished, vi } from 'vitest';
import { askAboutPullRequest } from '../../lib/git/pull-request';
import { currentMoment } from '../../lib/lifetime/clock';
import { Signal } from '../../lib/lifetime/signal';
import { readRecord, recordAfter, savedFormOf } from '../../lib/session/agent/record';
import { PullRequestWatcher } from '../../lib/session/checkout/pull-request-watcher';
import { testScope } from '../support/scratch';

vi.mock('../../lib/git/pull-request');
const gh = vi.mocked(askAboutPullRequest);
const FOUND = { type: 'pull-request-found', number: 41, url: 'https://forge.invalid/acme/shop/pull/41' };
const seconds = (count: number) => vi.advanceTimersByTimeAsync(count * 1000);

function watched(saved = { id: 'a', name: 'a', kind: 'claude', cwd: '/' }) {
  const agent = {
    record: readRecord(saved),
    scope: testScope(),
    events: new Signal<object>(),
    apply(event) {
      agent.record = recordAfter(agent.record, event, currentMoment());
      agent.events.emit(event);
    },
    checks: () => agent.record.pullRequest.pullRequest.checks,
  };
  new PullRequestWatcher().watch(agent as never);
  return agent;
}

async function withPullRequest() {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  gh.mockReset().mockResolvedValue({ state: 'open', checks: 'passing' });
  const agent = watched();
  agent.apply(FOUND);
  await seconds(0);
  expect([gh.mock.calls.length, agent.checks()]).toEqual([1, 'passing']);
  return agent;
}

it('asks once a minute, however often it is pushed or restarted', async () => {
  const agent = await withPullRequest();
  await seconds(20);
  for (const event of [{ type: 'commits-pushed' }, FOUND]) agent.apply(event);
  await seconds(20);
  agent.scope.close();
  const restored = watched(savedFormOf(agent.record));
  await seconds(19);
  expect([gh.mock.calls.length, restored.checks()]).toEqual([1, 'pending']);
  await seconds(61);
  expect([gh.mock.calls.length, restored.checks()]).toEqual([3, 'passing']);
});

it.each(['merged', 'closed'] as const)('stops once it is %s, until it is found open again', async (state) => {
  const agent = await withPullRequest();
  gh.mockResolvedValue({ state, checks: 'passing' });
  await seconds(600);
  watched(savedFormOf(agent.record));
  expect([gh.mock.calls.length, vi.getTimerCount()]).toEqual([2, 0]);
  agent.apply(FOUND);
  await seconds(0);
  expect(gh).toHaveBeenCalledTimes(3);
});

it('shows no checks that it cannot vouch for', async () => {
  const agent = await withPullRequest();
  let answer: (value) => void;
  gh.mockReturnValueOnce(new Promise((resolve) => (answer = resolve))).mockRejectedValueOnce(new Error('offline'));
  await seconds(60);
  agent.apply({ type: 'commits-pushed' });
  answer({ state: 'open', checks: 'passing' });
  await seconds(1);
  expect(agent.checks()).toBe('pending');
  await seconds(60);
  expect(agent.checks()).toBe(null);
  await seconds(60);
  expect(agent.checks()).toBe('passing');
});

it('goes on when the clock has been set back', async () => {
  const agent = await withPullRequest();
  agent.scope.close();
  vi.setSystemTime(Date.now() - 86_400_000);
  watched(savedFormOf(agent.record));
  await seconds(60);
  expect(gh).toHaveBeenCalledTimes(2);
});
