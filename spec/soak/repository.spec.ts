import { join } from 'node:path';
import { expect, it } from 'vitest';
import { makeRepository, manyFiles } from '../support/repository';
import { standInSandbox, turn } from '../support/stand-in';

it('does no git work for thirty idle agents in a repository of 50,000 files', async () => {
  const box = standInSandbox();
  makeRepository(box, manyFiles(50_000));
  const log = join(box.root, 'git.log');
  box.script('git', `echo "$*" >> '${log}'; exec /usr/bin/git "$@"`);
  const names = Array.from({ length: 30 }, (_, index) => `agent-${index}`);
  for (const [index, name] of names.entries()) {
    await box.run('claude', '--name', name, ...(index % 5 ? [] : ['--worktree']));
    await turn(box, name, `WRITE ${name}.txt`);
  }
  const terminal = box.open(['attach', 'agent-29']);
  for (const [index, name] of names.entries()) await box.until(name, { changes: { files: index % 5 ? 24 : 1 } });

  // Outside the repository, a command stands for the passing of time.
  const idleFor = async (seconds: string) =>
    box.nsq('wait', (await box.run('--cwd', box.home, '--', 'sleep', seconds)).id);
  await idleFor('20');
  const before = box.read(log);
  terminal.type('typing a draft');
  await idleFor('60');
  expect(before).toMatch('diff');
  expect(box.read(log)).toBe(before);
});
