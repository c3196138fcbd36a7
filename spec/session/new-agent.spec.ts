import { expect, it } from 'vitest';
import { LIMITS } from '../../lib/protocol/limits';
import { newRecord } from '../../lib/session/agent/new-agent';

it('gives each agent a free name and id, up to the limit of panes', () => {
  const records = [];
  const add = () =>
    records.push(newRecord({ kind: 'command', args: ['/usr/bin/make'] }, { env: {}, cwd: '/' }, records));
  for (let count = 0; count < LIMITS.panes; count++) add();
  expect(records.slice(0, 3).map(({ identity }) => identity.name)).toEqual(['make', 'make-2', 'make-3']);
  expect(new Set(records.flatMap(({ identity }) => [identity.id, identity.name])).size).toBe(2 * LIMITS.panes);
  expect(add).toThrow(/256 panes, which is the limit/);
});
