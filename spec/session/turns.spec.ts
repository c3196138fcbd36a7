import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { cutOff, followTurns, openTurn, turnsAfter } from '../../lib/session/agent/turns';
import type { Occurrence } from '../../lib/status/facts';
import { initialState, reduce, summarize } from '../../lib/status/reducer';
import type { Request, Turn } from '../../lib/status/types';
import { turn } from './support/records';

const sent = (prompt: string): Occurrence => ({ type: 'turn-expected', prompt });
const started = (prompt?: string): Occurrence => ({ type: 'turn-started', prompt });
const said = (text: string): Occurrence => ({ type: 'message', text });
const reported = (state): Occurrence => ({ type: 'reported', state, text: null });
const asks = (id: string): Occurrence => ({ type: 'request-opened', request: { id, text: id } as Request });
const closes = (id: string): Occurrence => ({ type: 'request-closed', id });
const subagents = (tasks: number): Occurrence => ({ type: 'background-changed', tasks });
const ENDED: Occurrence = { type: 'turn-ended' };

/** An array is facts that come in one moment. */
function play(moments: (Occurrence | Occurrence[])[], earlier: Turn | null = null) {
  let state = initialState();
  let turns = turnsAfter(earlier, 'cli');
  const events = [];
  for (const [index, moment] of moments.entries()) {
    const facts = [moment].flat().map((fact) => ({ ...fact, at: index }));
    state = facts.reduce(reduce, state);
    const progress = followTurns(turns, facts, summarize(state), `t${index}`);
    turns = progress.turns;
    events.push(...progress.events);
  }
  const all: Turn[] = [...new Map(events.map((event) => [event.turn.number, event.turn])).values()];
  return { turns, events, summary: summarize(state), all };
}

const story = (...moments: (Occurrence | Occurrence[])[]) =>
  play(moments).all.map(({ prompt, outcome, message }) => [prompt, outcome, message]);

describe('a turn', () => {
  it('has its number, prompt, times, outcome and message, and follows those of earlier launches', () => {
    expect(play([sent('go'), started('go '), said('done'), ENDED], turn('finished', { number: 4 })).all).toEqual([
      { number: 5, source: 'cli', prompt: 'go', began: 't1', ended: 't3', outcome: 'finished', message: 'done' },
    ]);
  });

  it('is one when a report and a hook both tell of it, in either order', () => {
    const one = [['go', 'finished', 'done']];
    expect(story(reported('working'), started('go'), [said('done'), ENDED], reported('done'))).toEqual(one);
    expect(story(started('go'), reported('working'), reported('done'), [said('done'), ENDED])).toEqual(one);
  });

  it('does not begin with a prompt that leads to nothing, or with a dialog at the start', () => {
    expect(story(sent('/clear'), { type: 'expectation-lapsed' }, asks('trust'), closes('trust'))).toEqual([]);
  });

  it('goes on through a request, and for as long as its subagents work', () => {
    const moments = [started('go'), asks('r'), closes('r'), [subagents(1), ENDED], started()];
    expect(story(...moments)).toEqual([['go', null, null]]);
    expect(story(...moments, [subagents(0), said('all done'), ENDED])).toEqual([['go', 'finished', 'all done']]);
  });

  it('ends when the prompt that waited in the CLI begins its own, with no rest between', () => {
    expect(story(started('one'), sent('two'), [said('1'), ENDED], started(), [said('2'), ENDED])).toEqual([
      ['one', 'finished', '1'],
      ['two', 'finished', '2'],
    ]);
  });

  it('keeps its own message when it begins and is answered in one moment', () => {
    const both = [
      ['one', 'finished', '1'],
      ['two', 'finished', '2'],
    ];
    expect(story(started('one'), sent('two'), said('1'), [started('two'), said('2')], ENDED)).toEqual(both);
    expect(story(started('one'), sent('two'), [said('1'), started('two'), said('2'), ENDED])).toEqual(both);
  });

  it('takes in a prompt that joins it', () => {
    expect(story(started('one'), sent('two'), { type: 'expectation-lapsed' }, ENDED)).toEqual([
      ['one', 'finished', null],
    ]);
  });

  it('is counted when it begins and ends in one moment, or only its end is told', () => {
    expect(story(reported('error'), [started('go'), ENDED], [started('again'), ENDED])).toEqual([
      [null, 'failed', null],
      ['go', 'finished', null],
      ['again', 'finished', null],
    ]);
  });

  it.each([
    [{ type: 'turn-failed', error: '500' }, 'failed'],
    [{ type: 'turn-dismissed' }, 'interrupted'],
  ] as const)('has its outcome corrected by a late %j', (fact, outcome) => {
    expect(story(started('go'), ENDED, fact)).toEqual([['go', outcome, null]]);
  });

  it('is not repeated by a request that comes after it', () => {
    expect(story(started('go'), ENDED, asks('late'), closes('late'))).toHaveLength(1);
  });

  it('is cut off with its process, and one that has ended is not', () => {
    expect(cutOff(play([started()]).turns, 'now').events).toMatchObject([
      { turn: { outcome: 'cut-off', ended: 'now' } },
    ]);
    expect(cutOff(play([started(), ENDED]).turns, 'now').events).toEqual([]);
  });
});

it('keeps turns in step with the status, whatever the facts', () => {
  const fact = fc.constantFrom<Occurrence>(
    ...[sent('a'), started(), started('b'), said('m'), ENDED, subagents(0), subagents(1), asks('r'), closes('r')],
    ...['idle', 'working', 'done', 'error'].map(reported),
    ...(['expectation-lapsed', 'turn-interrupted', 'turn-dismissed'] as const).map((type) => ({ type })),
    { type: 'turn-failed', error: null },
  );
  const moments = fc.array(fc.array(fact, { minLength: 1, maxLength: 3 }), { maxLength: 12 });
  const property = fc.property(moments, (given) => {
    const { turns, all, summary } = play(given);
    expect(all.map(({ number }) => number)).toEqual(all.map((_, index) => index + 1));
    expect(all.slice(0, -1).filter(({ outcome }) => outcome === null)).toEqual([]);
    if (summary.turnRunning) expect(openTurn(turns)).not.toBeNull();
    if (summary.status === 'idle') expect(openTurn(turns)).toBeNull();
    if (summary.status === 'finished' || summary.status === 'failed') expect(turns.latest.outcome).toBe(summary.status);
  });
  fc.assert(property, { seed: 11, numRuns: 3000 });
});
