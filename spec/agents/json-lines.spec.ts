import { appendFileSync, readSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { JsonTail } from '../../lib/agents/transcript/json-lines';
import { scratchFolder, testScope } from '../support/scratch';

vi.mock('node:fs', { spy: true });

const MB = 1024 * 1024;

function tailed(prepare: (path: string) => void = (path) => writeFileSync(path, '')) {
  const path = join(scratchFolder(), 'transcript.jsonl');
  const lines = [];
  prepare(path);
  const tail = new JsonTail(testScope(), (line) => lines.push(line));
  tail.follow(path);
  return { path, lines, tail };
}

describe('following a transcript', () => {
  it('reads only what is added to a file of 500 MB', async () => {
    vi.mocked(readSync).mockClear();
    const { path, lines } = tailed((file) => {
      writeFileSync(file, '{"old":true}\n');
      truncateSync(file, 500 * MB);
    });
    appendFileSync(path, '{"new":true}\n');
    await expect.poll(() => lines).toEqual([{ new: true }]);
    expect(vi.mocked(readSync).mock.results.reduce((total, { value }) => total + value, 0)).toBe(13);
  });

  it('waits for the rest of a line that stops in the middle of a character', () => {
    const { path, lines, tail } = tailed();
    const line = Buffer.from('{"text":"é"}\n');
    appendFileSync(path, line.subarray(0, 10));
    tail.read();
    expect(lines).toEqual([]);
    appendFileSync(path, line.subarray(10));
    tail.read();
    expect(lines).toEqual([{ text: 'é' }]);
  });

  it('goes on after a line of 20 MB, and after one that is not JSON', async () => {
    const { path, lines } = tailed();
    appendFileSync(path, `{"a":1}\n{"image":"${'x'.repeat(20 * MB)}"}\n{"cut\n{"b":2}\n`);
    await expect.poll(() => lines).toEqual([{ a: 1 }, undefined, { b: 2 }]);
  });

  it('finds a file that is created later', async () => {
    const { path, lines } = tailed(() => {});
    writeFileSync(path, '{"first":true}\n');
    await expect.poll(() => lines).toEqual([{ first: true }]);
  });

  it('goes on after the file has been cut short', () => {
    const { path, lines, tail } = tailed((file) => writeFileSync(file, '{"old":true}\n'.repeat(9)));
    truncateSync(path, 0);
    tail.read();
    appendFileSync(path, '{"new":true}\n');
    tail.read();
    expect(lines).toEqual([{ new: true }]);
  });
});
