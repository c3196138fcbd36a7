import { expect, it } from 'vitest';
import { Draft } from '../../lib/agents/driver/draft';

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
  ['Left PageUp S-Tab Escape', false],
])('after the keys %s, there being a draft is %s', (keys, present) => {
  const draft = new Draft();
  for (const key of keys.split(' ')) draft.take({ type: 'key', key, text: [...key].length === 1 ? key : null });
  expect(draft.present).toBe(present);
});
