import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { DEFAULTS } from '../../lib/config/defaults';
import { Notifier } from '../../lib/notify/notifier';
import { testScope } from '../support/scratch';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const asks = (id: string, answerable = true) => ({
  status: 'needs-you',
  requests: [{ id, text: `run ${id}`, answerable }],
});

function watching(watched = '') {
  const alerts: string[] = [];
  const terminals = {
    count: 1,
    isWatched: (id) => id === watched,
    alert: ({ title, body }) => void alerts.push(`${title}: ${body}`),
  };
  const notifier = new Notifier(
    { session: 'default', config: DEFAULTS, terminals, env: {}, log: expect.unreachable },
    testScope(),
  );
  const turns: Record<string, number> = {};
  const tell = (name: string, fields: { status?: string; [field: string]: unknown }) => {
    const outcome = ['finished', 'failed'].includes(fields.status) ? fields.status : null;
    const turn = { number: turns[name] ?? 1, outcome };
    if (outcome) turns[name] = turn.number + 1;
    const agent = { id: name, name, kind: 'claude', status: 'working', requests: [], queued: 0, turn, ...fields };
    notifier.hear({ type: 'changed', agent });
  };
  for (const name of ['api', 'web', 'docs']) tell(name, {});
  const settled = () => (vi.runAllTimers(), alerts);
  return { tell, settled };
}

describe('notifications', () => {
  it('come once for each event, however often its agent changes', () => {
    const { tell, settled } = watching();
    tell('api', asks('one'));
    tell('api', { ...asks('one'), branch: 'main' });
    settled();
    tell('api', asks('two'));
    settled();
    tell('api', { status: 'failed', detail: 'rate\x1b limit' });
    expect(settled()).toEqual(['api needs you: run one', 'api needs you: run two', 'api failed: rate\\x1b limit']);
  });

  it('merge a burst, with those who wait first', () => {
    const { tell, settled } = watching();
    tell('api', { status: 'finished' });
    tell('web', asks('one'));
    expect(settled()).toEqual(['nsq: 2 updates: web needs you, api finished']);
  });

  it('leave out the agent in view, what was answered at once, and a turn that the queue follows', () => {
    const { tell, settled } = watching('api');
    tell('api', asks('one'));
    tell('web', asks('two'));
    tell('web', {});
    tell('docs', { status: 'finished', queued: 1 });
    expect(settled()).toEqual([]);
  });

  it('take a report and the hook that spells it out for one event', () => {
    const { tell, settled } = watching();
    tell('api', asks('reported', false));
    settled();
    tell('api', asks('hooked'));
    expect(settled()).toHaveLength(1);
  });

  it('tell of a command that keeps falling silent only until it has been looked at', () => {
    const { tell, settled } = watching();
    for (const unread of [false, true, true]) {
      tell('api', { kind: 'command', unread });
      tell('api', { kind: 'command', status: 'finished', unread: true });
      settled();
    }
    expect(settled()).toEqual(['api finished: ']);
  });
});
