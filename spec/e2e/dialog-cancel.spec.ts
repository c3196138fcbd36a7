import { expect, it } from 'vitest';
import { git, makeRepository } from '../support/repository';
import { isRunning, standInSandbox } from '../support/stand-in';

it('the new-agent dialog shows the output of a set-up, and Esc cancels it with nothing left', async () => {
  const box = standInSandbox();
  makeRepository(box, { 'cart.txt': 'one\n' });
  box.script(
    'fetch-all',
    String.raw`echo $$ > "$HOME/pid"; printf '\033[32mfetching\033[m 1\rfetching 2\n'; sleep 600`,
  );
  box.config('[worktree]\nsetup = "fetch-all"\n');
  const terminal = box.open();
  await terminal.until(/PANE +shell/);
  terminal.command('c\tapi\t\t\t \r');
  await terminal.until(/│ fetching 2 /);
  terminal.type('\x1b');
  await terminal.until('Cancelled.');
  expect(isRunning(Number(box.read(`${box.home}/pid`)))).toBe(false);
  expect(git(box, box.project, 'branch', '--format=%(refname:short)')).toBe('main');
  expect((await box.agents()).map(({ name }) => name)).toEqual(['shell']);
});
