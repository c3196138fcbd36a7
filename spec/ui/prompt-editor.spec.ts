import fc from 'fast-check';
import { expect, it } from 'vitest';
import { widthOf } from '../../lib/panes/width';
import { rowsAround, shownText } from '../../lib/ui/dialogs/text-rows';
import { fakeSession, LEADER, pass } from './support/fake-session';

const UP = '\x1b[A';

it('lays out any text so that each row fits, nothing is left out and the cursor has a row', () => {
  const texts = fc.string({ unit: fc.constantFrom('a', 'b', ' ', '\n', '語', '🙂', '\t', '\x1b'), maxLength: 80 });
  const property = fc.property(texts, fc.integer({ min: 4, max: 20 }), (text, width) => {
    const { rows, current } = rowsAround(text, text.length, width);
    const parts = rows.map(({ start, end }) => text.slice(start, end));
    expect(parts.join('')).toBe(text.replaceAll('\n', ''));
    expect(parts.filter((part) => widthOf(shownText(part)) > width)).toEqual([]);
    expect(current).toBe(rows.length - 1);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it('moves by rows, and then goes to earlier prompts without costing the draft', async () => {
  const session = fakeSession();
  session.prompts.history.push('older', 'newer');
  const terminal = await session.attach();
  await terminal.type(`${LEADER}sfirst\nsecond`, UP, '!', UP, UP);
  expect(terminal.screen).toContain('older');
  await terminal.type('\r');
  expect(session.calls).toEqual([['send', { agents: ['api'], text: 'older', whenDone: false }]]);
  expect(session.prompts.drafts).toEqual({ api: 'first!\nsecond' });
});

it('keeps the draft of a prompt that is refused, and forgets one that is sent', async () => {
  const session = fakeSession();
  session.answers.send = () => Promise.reject(new Error('It is not ready.'));
  const terminal = await session.attach();
  await terminal.type(`${LEADER}shello\r`, '\x03');
  expect(session.prompts.drafts).toEqual({ api: 'hello' });
  delete session.answers.send;
  await pass(1000);
  await terminal.type(`${LEADER}s\r`);
  expect(session.prompts.drafts).toEqual({ api: '' });
});
