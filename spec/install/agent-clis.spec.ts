import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../support/scratch';

it("an agent CLI's install script gets nothing of the caller's, and runs again if it has failed", () => {
  const cwd = scratchFolder();
  const [log, mayPass] = [join(cwd, 'log'), join(cwd, 'may-pass')];
  const env = { PATH: process.env.PATH, HOME: cwd, API_KEY: 'secret', npm_config_update_notifier: 'false' };
  const postinstall = `echo "key=$API_KEY home=$HOME" >> ${log}; test -f ${mayPass}`;
  mkdirSync(join(cwd, 'package'));
  writeFileSync(
    join(cwd, 'package/package.json'),
    JSON.stringify({ name: 'cli', version: '1.0.0', scripts: { postinstall } }),
  );
  execFileSync('tar', ['czf', 'cli.tgz', 'package'], { cwd });
  const manifest = { dependencies: { cli: 'file:cli.tgz' }, allowScripts: { cli: true } };
  writeFileSync(join(cwd, 'package.json'), JSON.stringify(manifest));
  execFileSync('npm', ['install', '--package-lock-only', '--ignore-scripts', '--no-audit'], { cwd, env });
  const install = () => spawnSync(process.execPath, ['scripts/ensure-installed.mjs', cwd], { env }).status;

  expect(install()).toBe(1);
  writeFileSync(mayPass, '');
  expect([install(), install()]).toEqual([0, 0]);
  const runs = readFileSync(log, 'utf8').trim().split('\n');
  expect(runs).toEqual(Array(2).fill(expect.stringMatching(/^key= home=.*\/nsq-install-\w+$/)));
  expect(existsSync(runs[0].replace('key= home=', ''))).toBe(false);
});
