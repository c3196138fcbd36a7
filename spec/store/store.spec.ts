import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { sessionPaths } from '../../lib/protocol/paths';
import { BoundedLog } from '../../lib/store/bounded-log';
import { lockHolder, takeLock } from '../../lib/store/lock';
import { readState, recoverState } from '../../lib/store/read-state';
import { Saver } from '../../lib/store/saver';
import { replaceFile } from '../../lib/store/write-file';
import { scratchFolder, testScope } from '../support/scratch';

describe('the lock', () => {
  it('is taken once', async () => {
    const folder = scratchFolder();
    expect([
      await lockHolder(folder),
      await takeLock(folder),
      await takeLock(folder),
      (await lockHolder(folder)).pid,
    ]).toEqual([null, true, false, process.pid]);
  });

  it.each([`${process.pid} an earlier boot`, '', 'nonsense'])('is not held by the claim %j', async (claim) => {
    const folder = scratchFolder();
    writeFileSync(join(folder, '9'), claim);
    expect([await takeLock(folder), readdirSync(folder)]).toEqual([true, ['10', `origin-${process.pid}`]]);
  });
});

describe('a damaged state', () => {
  it.each(['', '{"version":1,', '\0\0\0', 'null', '{"version":1,"clean":true,"agents":[{"id":"../x"}]}'])(
    '%j with no good copy starts empty, and is kept',
    (text) => {
      const paths = sessionPaths(scratchFolder(), 'default');
      mkdirSync(paths.folder, { recursive: true });
      writeFileSync(paths.state, text);
      expect([readState(paths).state.agents, existsSync(paths.state)]).toEqual([[], true]);
      const { warning } = recoverState(paths);
      const [kept] = readdirSync(paths.folder);
      expect([warning.includes(kept), readFileSync(join(paths.folder, kept), 'utf8')]).toEqual([true, text]);
    },
  );
});

describe('saving', () => {
  it('keeps the previous copy', async () => {
    const folder = scratchFolder();
    const files = [join(folder, 'now'), join(folder, 'before')];
    for (const text of ['1', '2', '3']) await replaceFile(files[0], text, files[1]);
    expect(files.map((file) => readFileSync(file, 'utf8'))).toEqual(['3', '2']);
  });

  it.runIf(process.platform === 'linux')(
    'on a full disk leaves the old text whole, says why, and catches up',
    async () => {
      const file = join(scratchFolder(), 'state');
      writeFileSync(file, 'old');
      symlinkSync('/dev/full', `${file}.tmp`);
      const saver = new Saver(() => replaceFile(file, 'new'), testScope());
      await saver.flush();
      expect([saver.failure, readFileSync(file, 'utf8')]).toEqual(['the disk is full', 'old']);
      await expect.poll(() => [saver.failure, readFileSync(file, 'utf8')]).toEqual([null, 'new']);
    },
  );

  it('writes again for a change that came during a write, and once for many', async () => {
    const written: number[] = [];
    let value = 0;
    let flushes: Promise<void>[];
    const saver = new Saver(async () => {
      written.push(value);
      flushes ??= [1, 2, 3].map((next) => ((value = next), saver.flush()));
    }, testScope());
    await saver.flush();
    await Promise.all(flushes);
    expect(written).toEqual([0, 3]);
  });
});

describe('a log', () => {
  it('stays bounded, and keeps the newest lines in order', () => {
    const folder = scratchFolder();
    const log = new BoundedLog(join(folder, 'log'), 100);
    for (let line = 1000; line < 2000; line++) log.append(String(line));
    expect(readdirSync(folder).reduce((bytes, name) => bytes + statSync(join(folder, name)).size, 0)).toBeLessThan(220);
    expect(log.lines().slice(-21)).toEqual(Array.from({ length: 21 }, (_, index) => String(1979 + index)));
  });
});
