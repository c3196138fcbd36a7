import { expect, it } from 'vitest';
import { LIMITS } from '../../lib/protocol/limits';
import { newAgent } from '../../lib/session/new-agent';

it('gives each agent a free name and id, up to the limit of panes', () => {
  const agents = [];
  const add = () => agents.push(newAgent({ kind: 'command', args: ['/usr/bin/make'] }, { env: {}, cwd: '/' }, agents));
  for (let count = 0; count < LIMITS.panes; count++) add();
  expect(agents.slice(0, 3).map(({ name }) => name)).toEqual(['make', 'make-2', 'make-3']);
  expect(new Set(agents.flatMap(({ id, name }) => [id, name])).size).toBe(2 * LIMITS.panes);
  expect(add).toThrow(/256 panes, which is the limit\. Remove one/);
});
