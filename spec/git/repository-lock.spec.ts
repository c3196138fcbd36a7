import { expect, it } from 'vitest';
import { withRepositoryLock } from '../../lib/git/repository-lock';

it('runs the work on one repository in turn, on others at once, and never when it was cancelled', async () => {
  const log: string[] = [];
  const note = (text: string) => async () => void log.push(text);
  let finish: () => void;
  const first = withRepositoryLock('/a', undefined, () => new Promise<void>((resolve) => (finish = resolve)));
  const canceller = new AbortController();
  const cancelled = withRepositoryLock('/a', canceller.signal, note('cancelled'), note('waits'));
  const last = withRepositoryLock('/a', undefined, note('last'));
  canceller.abort(new Error('Cancelled.'));
  await expect(cancelled).rejects.toThrow('Cancelled.');
  await withRepositoryLock('/b', undefined, note('other'), note('other waits'));
  expect(log).toEqual(['waits', 'other']);
  finish();
  await Promise.all([first, last]);
  expect(log).toEqual(['waits', 'other', 'last']);
});
