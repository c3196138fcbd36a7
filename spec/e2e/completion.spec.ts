import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { needs } from '../support/needs';
import { makeRepository } from '../support/repository';
import { sandbox } from '../support/sandbox';

const SHELLS = {
  bash: { args: ['--norc', '--noprofile'], load: 'eval "$(nsq completion bash)"' },
  zsh: { args: ['-f'], load: 'autoload -U compinit; compinit -u -D; eval "$(nsq completion zsh)"' },
  fish: { args: ['--no-config'], load: 'set fish_autosuggestion_enabled 0; nsq completion fish | source' },
};

describe('completion', () => {
  it.for(Object.keys(SHELLS))(
    'in %s finishes commands, flags and the names of agents, as text',
    async (shell, context) => {
      const program = needs(shell, context);
      const box = sandbox();
      await box.run('--name', 'back end $(touch pwned)', '--', 'cat');
      const terminal = box.terminal([program, ...SHELLS[shell].args]);
      terminal.type(`${SHELLS[shell].load}; echo LOADED | tr A-Z a-z\r`);
      await terminal.until('loaded');
      for (const [typed, completed] of [
        ['nsq se', 'nsq se'],
        ['t bac\t', 'pwned'],
        ['--na\t', '--name'],
      ]) {
        terminal.type(typed);
        await terminal.until(completed);
      }
      terminal.type('renamed\r');
      await terminal.until('Renamed back end $(touch pwned) to renamed.');
      terminal.type('nsq resta\t');
      await terminal.until('nsq restart');
      expect(readdirSync(box.project)).toEqual([]);
    },
  );

  it('knows values, sessions and lists of agents', async () => {
    const box = sandbox();
    await box.nsq('run', '-s', 'work', '--name', 'api', '--', 'cat');
    const complete = (...words: string[]) => box.nsq('completion', '--words', '--', ...words);
    expect(await complete('-s', '')).toBe('work');
    expect(await complete('-s', 'work', 'wait', 'web,a')).toBe('web,api');
    expect(await complete('run', '--name', 'x', 'c')).toBe('claude\ncodex\ncopilot');
    expect(await complete('set', 'api', '--dangerous', '')).toBe('on\noff');
    expect(await complete('layout', 'tile', '')).toBe('grid\ncolumns\nrows\nmain');
    expect(await complete('-s', 'work', 'layout', 'swap', 'web', '')).toBe('api');
    expect(await complete('-s', 'work', 'layout', 'select', '')).toBe('1');
    expect(await complete('-s', 'work', 'run', '--in', '')).toBe('api');
    expect(await complete('wait', '--for', 'failed,f')).toBe('failed,finished');
    makeRepository(box, { 'a.txt': '' });
    expect(await complete('merge', 'api', '--into', '')).toBe('main');
  });
});
