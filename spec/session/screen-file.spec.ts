import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { Pane } from '../../lib/panes/pane';
import { ScreenFile } from '../../lib/session/agent/screen-file';
import { scratchFolder } from '../support/scratch';

function opened(folder: string) {
  const pane = new Pane({ cols: 80, rows: 24 }, 1000);
  const file = new ScreenFile(pane, folder);
  onTestFinished(() => file.close('dropped').then(() => pane.dispose()));
  file.restore();
  const print = (text: string) => {
    pane.feed(Buffer.from(text));
    return file.saver.flush();
  };
  return { pane, file, print };
}

it('adds only the new line to the file of a full scrollback, and the next host shows it', async () => {
  const folder = scratchFolder();
  const { print } = opened(folder);
  await print('an old line\r\n'.repeat(2000));
  const before = statSync(join(folder, 'screen.txt'));
  await print('a new line\r\n');
  const after = statSync(join(folder, 'screen.txt'));
  expect(after.ino).toBe(before.ino);
  expect(after.size - before.size).toBeLessThan(50);
  expect(opened(folder).pane.text(2)).toBe('an old line\na new line');
});

it('writes the file whole again if it has been deleted', async () => {
  const folder = scratchFolder();
  const { file, print } = opened(folder);
  await print('one\r\n');
  rmSync(join(folder, 'screen.txt'));
  await print('two\r\n');
  await file.saver.flush();
  expect(opened(folder).pane.text()).toBe('one\ntwo');
});
