import { describe, expect, it } from 'vitest';
import { NSQ, sandbox } from '../support/sandbox';
import session from './fixtures/session.json';
import { differences, REWORDINGS } from './support/differences';
import { Player } from './support/player';
import { SCRIPT, titleOf } from './support/script';

// The whole session is one test, of over a hundred commands.
const SESSION_PATIENCE_MS = 400_000;

describe('the recording of the release', () => {
  const text = JSON.stringify(session);

  it('is of the script as it stands', () => {
    expect(session.map(({ step }) => step)).toEqual(SCRIPT.map(titleOf));
  });

  it('has a result of each of its 38 calls', () => {
    const exchanges = session.flatMap(({ exchanges }) => exchanges);
    const answered = exchanges.filter(({ received }) => received.at(-1)?.type === 'result');
    expect(new Set(answered.map(({ sent }) => sent[0].name)).size).toBe(38);
  });

  it('holds no path of the machine that made it', () => {
    expect(text.match(/(?<![\w>.])\/(?!bin\/sh|usr\/bin:|dev\/null)\w+\/[^"]*/g)).toBeNull();
  });

  it('has each wording that is listed as changed', () => {
    expect(REWORDINGS.filter(({ released }) => !text.includes(JSON.stringify(released).slice(1, -1)))).toEqual([]);
  });
});

describe('the comparison', () => {
  const compare = (released: unknown, today: unknown) =>
    differences(released, today, '', [{ released: 'Go on.', today: 'Continue.', why: 'An example.' }]);

  it('lets a field be added, and a listed wording change', () => {
    expect(compare([{ message: 'Done. Go on.' }], [{ message: 'Done. Continue.', more: 1 }])).toEqual([]);
  });

  it.each([
    [{ pid: null }, {}],
    [{ agent: { code: 1 } }, { agent: { code: '1' } }],
    [[1], [1, 2]],
    [[], {}],
    [{}, null],
    ['Done. Go on.', 'Done. Continue. Really.'],
  ])('tells %j from %j', (released, today) => {
    expect(compare(released, today)).toHaveLength(1);
  });
});

it("today's host gives the released replies to the released requests", { timeout: SESSION_PATIENCE_MS }, async () => {
  const player = new Player(sandbox(), NSQ);
  for (const [index, step] of SCRIPT.entries()) {
    const { exchanges } = await player.replay(step, session[index].exchanges);
    // `run --resume` now answers once the CLI has looked for the conversation, so by then it has been heard from.
    const isHeardEarlier = (found: string) =>
      titleOf(step).includes('--resume') && found.endsWith('heard: was false, is true');
    const found = differences(session[index].exchanges, exchanges).filter((each) => !isHeardEarlier(each));
    expect.soft(found, titleOf(step)).toEqual([]);
  }
});

it("today's commands give the released outputs and exit codes", { timeout: SESSION_PATIENCE_MS }, async () => {
  const player = new Player(sandbox(), NSQ);
  for (const [index, step] of SCRIPT.entries()) {
    const { output } = await player.run(step);
    expect.soft(differences(session[index].output, output), titleOf(step)).toEqual([]);
  }
});
