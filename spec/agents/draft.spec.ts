import { expect, it } from 'vitest';
import { Draft } from '../../lib/agents/driver/draft';
import { USUAL_KEYS } from '../../lib/agents/driver/key-bindings';

function leavesDraft(keys: string, bindings = {}): boolean {
  const draft = new Draft();
  draft.bindings = { ...USUAL_KEYS, ...bindings };
  for (const key of keys.split(' ')) draft.take({ type: 'key', key, text: [...key].length === 1 ? key : null });
  return draft.present;
}

it.each([
  ['a', true],
  ['a Enter', false],
  ['a S-Enter', true],
  ['a \\ Enter', true],
  ['a C-c', false],
  ['a BSpace', false],
  ['🚀 BSpace', false],
  ['a b BSpace', true],
  ['a C-u', false],
  ['a S-Enter b C-u', true],
  ['a Left BSpace', true],
  ['a Home C-u', true],
  ['Up', true],
  ['C-g i a Escape : w q Enter', true],
  ['C-x C-e C-c', true],
  ['Left PageUp S-Tab Escape', false],
])('after the keys %s, there being a draft is %s', (keys, present) => {
  expect(leavesDraft(keys)).toBe(present);
});

it.each([
  ['Escape i', false],
  ['Escape A a', true],
  ['Escape k', true],
  ['Escape p', true],
  ['a Escape', true],
  ['a Escape d d', false],
  ['a Escape A C-u', false],
  ['a Enter', true],
  ['a C-x C-s', false],
])('in vim mode and with Enter rebound, after the keys %s, there being a draft is %s', (keys, present) => {
  const bindings = { vim: { insertsAfterSubmit: false }, submit: [['C-x', 'C-s']], newline: [['Enter']] };
  expect(leavesDraft(keys, bindings)).toBe(present);
});
