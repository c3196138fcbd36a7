import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { commitAll, makeRepository } from '../support/repository';
import type { Sandbox } from '../support/sandbox';
import { standInSandbox } from '../support/stand-in';

const CHECKOUT = join(import.meta.dirname, '../..');

/** The project as it stands, committed or not, in a repository of its own. */
function copyOfCheckout(box: Sandbox): string {
  const copy = makeRepository(box, {}, join(box.root, 'checkout'));
  const files = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: CHECKOUT,
    encoding: 'utf8',
  });
  for (const file of files.split('\0').filter(Boolean)) cpSync(join(CHECKOUT, file), join(copy, file));
  commitAll(box, copy, 'Copy');
  return copy;
}

/** With the user's own registry and cache, and with compilers that fail. */
function npm(box: Sandbox, cwd: string, ...args: string[]): string {
  const broken = join(box.root, 'no-compiler');
  mkdirSync(broken, { recursive: true });
  for (const tool of ['cc', 'c++', 'gcc', 'g++', 'clang', 'make', 'python3']) {
    rmSync(join(broken, tool), { force: true });
    symlinkSync('/usr/bin/false', join(broken, tool));
  }
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|command|config_(local_prefix|allow_scripts))/.test(name),
  );
  const path = process.env.PATH.split(':').filter((folder) => !folder.includes('node_modules'));
  const env = { ...Object.fromEntries(inherited), PATH: [broken, dirname(process.execPath), ...path].join(':') };
  return execFileSync('npm', [...args, '--no-audit', '--no-fund'], { cwd, env, encoding: 'utf8', stdio: 'pipe' });
}

const SOURCES: Record<string, (box: Sandbox, checkout: string) => string> = {
  'a tarball'(box, checkout) {
    npm(box, checkout, 'pack', '--pack-destination', box.root);
    return join(
      box.root,
      readdirSync(box.root).find((name) => name.endsWith('.tgz')),
    );
  },
  'a git URL': (_box, checkout) => `git+file://${checkout}`,
};

describe.each(Object.keys(SOURCES))('installed from %s', (source) => {
  it('opens its workspace and runs an agent with working hooks, with no compiler and the checkout gone', async () => {
    const box = standInSandbox();
    const checkout = copyOfCheckout(box);
    const prefix = join(box.root, 'global prefix');
    npm(box, box.root, 'install', '--global', '--prefix', prefix, SOURCES[source](box, checkout));
    rmSync(checkout, { recursive: true });

    const nsq = join(prefix, 'bin/nsq');
    const installed = join(realpathSync(nsq), '../..');
    expect(installed.startsWith(prefix)).toBe(true);
    expect(readdirSync(installed).sort()).toEqual(['LICENSE', 'README.md', 'bin', 'dist', 'package.json']);
    expect(readdirSync(join(installed, 'dist')).filter((name) => !name.endsWith('.js'))).toEqual([
      'THIRD-PARTY-NOTICES.txt',
      'prebuilds',
    ]);
    const terminal = box.terminal([nsq]);
    await terminal.until('shell');
    terminal.type(`'${nsq}' run claude 'RUN npm test'\r`);
    await terminal.until('wants to run');
    expect(await box.agent('claude')).toMatchObject({
      requests: [{ text: 'Claude wants to run: npm test', answerable: true }],
    });
    terminal.command('q');
    expect(await terminal.exited).toBe(0);
    expect(box.read(box.paths().log)).toBe('');
  });
});
