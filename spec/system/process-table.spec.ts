import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, it, onTestFinished } from 'vitest';
import { procTable } from '../../lib/system/proc-table';
import { psTable } from '../../lib/system/ps-table';

const tables = process.platform === 'linux' ? { proc: procTable, ps: psTable } : { ps: psTable };

describe.each(Object.entries(tables))('the process table from %s', (_name, table) => {
  it('knows a process by its start, parent, leader and mark, until it has ended', async () => {
    const child = spawn('/bin/sleep', ['600'], { detached: true, env: { SPEC_MARK: 'a%20b:c', OTHER: 'x y' } });
    onTestFinished(() => void child.kill());
    await once(child, 'spawn');
    const [entry] = await table.some([child.pid]);
    expect(entry).toEqual({
      pid: child.pid,
      name: 'sleep',
      parent: process.pid,
      group: child.pid,
      leader: child.pid,
      start: expect.stringMatching(/\d/),
    });
    expect(await table.all()).toContainEqual(entry);
    expect((await table.variables(['SPEC_MARK', 'UNSET'])).get(child.pid)).toEqual({ SPEC_MARK: 'a%20b:c' });
    child.kill();
    await once(child, 'exit');
    expect(await table.some([child.pid])).toEqual([]);
  });
});
