import { open } from 'node:fs/promises';
import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { sessionPaths } from '../../lib/protocol/paths';
import { readState } from '../../lib/store/read-state';
import { StateFile } from '../../lib/store/state-file';
import { replaceFile } from '../../lib/store/write-file';
import { scratchFolder } from '../support/scratch';

const stateWith = (queue: string[], name = 'api') => ({
  version: 1 as const,
  clean: true,
  agents: [{ id: 'a1', name, kind: 'claude', cwd: '/', queue }],
  layout: null,
});
const prompts = (count: number) => Array.from({ length: count }, (_, index) => `${index} é ${'x'.repeat(200_000)}`);

async function spyOnFiles(method: string) {
  const handle = await open('/dev/null');
  await handle.close();
  const spy = vi.spyOn(Object.getPrototypeOf(handle), method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

describe('a state with long texts', () => {
  it('costs a change little more than what changed, and reads back whole', async () => {
    const paths = sessionPaths(scratchFolder(), 'default');
    const file = new StateFile(paths);
    const queue = prompts(20);
    await file.write(stateWith(queue.slice(0, 19)));
    const writes = await spyOnFiles('writeFile');
    await file.write(stateWith(queue.slice(0, 19), 'web'));
    await file.write(stateWith(queue, 'web'));
    const written = writes.mock.calls.reduce((bytes, [text]) => bytes + Buffer.byteLength(text as string), 0);
    expect(written).toBeGreaterThan(200_000);
    expect(written).toBeLessThan(210_000);
    expect(readState(paths).state).toEqual(stateWith(queue, 'web'));
  });

  it('keeps those of the previous copy, and no others, across hosts too', async () => {
    const paths = sessionPaths(scratchFolder(), 'default');
    const [one, two, three] = prompts(3);
    for (const prompt of [one, two, three]) await new StateFile(paths).write(stateWith([prompt]));
    expect(readdirSync(paths.texts)).toHaveLength(2);
    rmSync(paths.state);
    expect(readState(paths).state).toEqual(stateWith([two]));
  });

  it('tells texts apart that differ only in the middle, and takes none for a reference', async () => {
    const paths = sessionPaths(scratchFolder(), 'default');
    const file = new StateFile(paths);
    const queue = ['a', 'b'].map((middle) => `${'x'.repeat(1000)}${middle}${'x'.repeat(1000)}`);
    await file.write(stateWith(queue));
    queue.push(`(nsq keeps this text in texts/${readdirSync(paths.texts)[0]})`);
    await file.write(stateWith(queue));
    expect(readState(paths).state).toEqual(stateWith(queue));
  });
});

it('syncs the folder once the file has its name, and the folders above one that it makes', async () => {
  const folder = scratchFolder();
  const file = join(folder, 'new', 'state');
  const synced: [number, boolean][] = [];
  (await spyOnFiles('sync')).mockImplementation(async function () {
    synced.push([(await this.stat()).ino, statSync(file, { throwIfNoEntry: false }) !== undefined]);
  });
  await replaceFile(file, 'text');
  expect(synced).toEqual([
    [statSync(folder).ino, false],
    [statSync(join(folder, 'new')).ino, true],
  ]);
});
