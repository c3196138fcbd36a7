import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { permissionRequest } from '../../lib/agents/driver/request-text';
import type { Occurrence } from '../../lib/status/facts';
import { initialState, reduce, summarize } from '../../lib/status/reducer';

const opened = (id): Occurrence => ({
  type: 'request-opened',
  request: { ...permissionRequest(`Wants to run: ${id}`, id), id, since: '2026-01-05T10:12:03.000Z' },
});
const closed = (id): Occurrence => ({ type: 'request-closed', id });
const reported = (state, text = null): Occurrence => ({ type: 'reported', state, text });
const started: Occurrence = { type: 'turn-started' };
const ended: Occurrence = { type: 'turn-ended' };
const failed: Occurrence = { type: 'turn-failed', error: 'Overloaded' };

/** The summary after each fact. */
function summaries(facts: Occurrence[]) {
  let state = initialState();
  return facts.map((fact, at) => summarize((state = reduce(state, { ...fact, at }))));
}
const after = (...facts: Occurrence[]) => summaries(facts).at(-1);
const statuses = (...facts: Occurrence[]) =>
  summaries(facts)
    .map(({ status }) => status)
    .filter((status, index, all) => status !== all[index - 1]);

describe('the status', () => {
  it('still needs you while a second request is open, with the text of that one', () => {
    expect(after(started, opened('edit'), opened('test'), closed('edit'))).toMatchObject({
      status: 'needs-you',
      detail: 'Wants to run: test',
    });
  });

  it('needs you while a request is open, whatever ends the turn', () => {
    expect(statuses(reported('working'), opened('a'), ended, reported('done'), reported('idle'))).toEqual([
      'working',
      'needs-you',
    ]);
  });

  it('stays finished or failed when the program then reports that it is idle', () => {
    expect(after(reported('working'), ended, reported('done'), reported('idle')).status).toBe('finished');
    expect(after(started, failed, reported('idle'))).toMatchObject({ status: 'failed', detail: 'Overloaded' });
  });

  it('is not ended by a late report of the turn before', () => {
    expect(statuses(started, reported('idle'), reported('done'), reported('working'))).toEqual(['working']);
  });

  it('is working for as long as the program says so, though a hook has ended the turn', () => {
    expect(statuses(reported('working'), started, ended, started, ended)).toEqual(['working']);
  });

  it('is idle when a turn stops with only a report to tell of it', () => {
    expect(statuses(started, reported('working'), reported('idle'))).toEqual(['working', 'idle']);
  });

  it('keeps the error of a hook, in whichever order it and the report come', () => {
    expect(after(reported('working'), failed, reported('error', 'Short')).detail).toBe('Overloaded');
    expect(after(reported('working'), reported('error', 'Short'), failed).detail).toBe('Overloaded');
  });

  it('does not finish between a turn and the prompt queued behind it', () => {
    expect(statuses(started, { type: 'turn-expected' }, ended, started, ended)).toEqual(['working', 'finished']);
  });

  it('finishes when the last subagent does', () => {
    const tasks = (count): Occurrence => ({ type: 'background-changed', tasks: count });
    expect(after(started, tasks(1), ended).status).toBe('working');
    expect(after(started, tasks(1), ended, tasks(0)).status).toBe('finished');
  });

  it('shows an answering key at once, takes no prompt yet, and goes back if nothing confirms it', () => {
    const answered: Occurrence[] = [{ type: 'ready' }, started, opened('a'), { type: 'answer-presumed', id: 'a' }];
    expect(after(...answered)).toMatchObject({ status: 'working', requests: [], ready: false });
    expect(after(...answered, { type: 'answer-unconfirmed', id: 'a' }).status).toBe('needs-you');
    expect(after(...answered, closed('a'))).toMatchObject({ status: 'working', ready: true });
  });

  it('does not pass off the message of one turn as that of the next', () => {
    expect(after(started, { type: 'message', text: 'First' }, ended, started, ended).lastMessage).toBeNull();
  });
});

describe('with facts duplicated, late and out of order', () => {
  const id = fc.constantFrom('a', 'b', 'c');
  const bare = ['ready', 'turn-expected', 'prompt-queued', 'expectation-lapsed', 'turn-interrupted', 'turn-dismissed'];
  const live = fc.oneof(
    fc.constantFrom(started, ended, failed, ...bare.map((type) => ({ type }) as Occurrence)),
    fc.constantFrom('idle', 'working', 'done', 'error').map((state) => reported(state)),
    id.map(opened),
    id.map(closed),
    fc.record({ type: fc.constantFrom('answer-presumed', 'answer-unconfirmed'), id }),
    fc.record({ type: fc.constant('background-changed'), tasks: fc.nat(2) }),
  ) as fc.Arbitrary<Occurrence>;
  const facts = fc.array(live, { minLength: 1, maxLength: 40, size: 'max' });
  const holds = (property) => fc.assert(property, { seed: 7501, numRuns: 500 });
  const openAfter = (history: Occurrence[]) =>
    history.flatMap((fact) =>
      fact.type === 'request-opened' &&
      !history.some((other) => other.type === 'request-closed' && other.id === fact.request.id)
        ? [fact.request.id]
        : [],
    );

  it('needs you only for a request that was opened and has never been closed', () => {
    holds(
      fc.property(facts, (history) => {
        const { status, requests } = after(...history);
        expect(status === 'needs-you').toBe(requests.length > 0);
        expect(openAfter(history)).toEqual(expect.arrayContaining(requests.map((request) => request.id)));
      }),
    );
  });

  it('is never at rest, nor ready for a prompt, while a request is open', () => {
    holds(
      fc.property(facts, (history) => {
        fc.pre(openAfter(history).length > 0);
        expect(after(...history)).toMatchObject({ status: expect.stringMatching(/needs-you|working/), ready: false });
      }),
    );
  });

  it('is exited for good once the process is gone', () => {
    holds(
      fc.property(facts, facts, (before, late) => {
        for (const summary of summaries([...before, { type: 'exited', code: 3 }, ...late]).slice(before.length)) {
          expect(summary).toMatchObject({ status: 'exited', exitCode: 3, requests: [], turnExpected: false });
        }
      }),
    );
  });

  it('shows the same when every fact comes twice', () => {
    holds(
      fc.property(facts, (history) => {
        expect(statuses(...history.flatMap((fact) => [fact, fact]))).toEqual(statuses(...history));
      }),
    );
  });
});
