// What is different on macOS, and on a Linux with musl.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { needs } from '../support/needs';
import { isRunning } from '../support/processes';
import { MACOS_PATHS, preloading, sandbox } from '../support/sandbox';
import { standInSandbox } from '../support/stand-in';

// A lock names its holder as the process table does, so all commands of a spec must read the same one.
const withoutProc = () => sandbox(preloading(MACOS_PATHS));

it('stops sixteen programs with a few runs of ps, and not with some for each', async () => {
  const box = sandbox();
  const counter = `
    const jobs = require('node:child_process'), { spawn } = jobs;
    jobs.spawn = (file, args, options) => {
      if (args.includes('ps')) require('node:fs').appendFileSync(${JSON.stringify(join(box.project, 'runs'))}, '.');
      return spawn(file, args, options);
    };`;
  Object.assign(box.env, preloading(MACOS_PATHS, box.write('counter.cjs', counter)));
  const sixteen = 'trap "" HUP; for n in $(seq 15); do sleep 600 & done; echo $! > last; wait';
  await box.run('--name', 'many', '--', 'sh', '-c', sixteen);
  await expect.poll(() => box.read('last')).toMatch(/\n$/);
  box.write('runs', '');

  await box.nsq('stop', 'many');
  expect(isRunning(Number(box.read('last')))).toBe(false);
  expect(box.read('runs')).toMatch(/^\.{3,40}$/);
});

it('opens a split in the folder that a shell has moved to, whatever its letters', async (context) => {
  needs('lsof', context);
  const box = withoutProc();
  const folder = join(box.project, 'ünï 日本 back\\slash');
  mkdirSync(folder);
  await box.shell('sh');
  await box.nsq('send', 'sh', 'cd ./*slash && echo moved > ../moved');
  await expect.poll(() => box.read('moved')).toBe('moved\n');
  await box.nsq('layout', 'split', 'sh', 'right');
  expect((await box.agents()).at(-1).cwd).toBe(folder);
});

describe.each([
  ['with /proc', () => sandbox()],
  ['with ps', withoutProc],
])('an orphan whose environment tells nothing, %s', (_table, makeSandbox) => {
  const ORPHAN = `(env -i /bin/sh -c 'trap "" HUP; echo $$ > orphan; exec /bin/sleep 600' &)`;

  it.each([
    ['in the group of its program', `${ORPHAN}; cat`, 'stop'],
    ['in a group of its own', `set -m; ${ORPHAN}; cat`, 'stop'],
    ['after its program has exited', `${ORPHAN}; until [ -s orphan ]; do sleep 0.05; done`, 'wait'],
  ])('is ended %s', async (_where, script, first) => {
    const box = makeSandbox();
    await box.run('--name', 'parent', '--', 'bash', '-c', script);
    await expect.poll(() => box.read('orphan')).toMatch(/\n$/);
    const orphan = Number(box.read('orphan'));
    box.defer(() => isRunning(orphan) && process.kill(orphan));
    expect(isRunning(orphan)).toBe(true);
    await box.nsq(first, 'parent');
    await box.nsq('rm', 'parent');
    expect(isRunning(orphan)).toBe(false);
  });
});

it.for([
  { shell: 'bash', profile: '.bash_profile', line: 'export READ=profile' },
  { shell: 'zsh', profile: '.zprofile', line: 'export READ=profile' },
  { shell: 'fish', profile: '.config/fish/config.fish', line: 'status is-login; and set -x READ profile' },
  { shell: 'sh', profile: '.profile', line: 'export READ=profile' },
])('$shell reads its profile as a login shell, and only then', async ({ shell, profile, line }, context) => {
  const box = standInSandbox({ SHELL: needs(shell, context) });
  box.write(join(box.home, '.zshrc'), '');
  // The system's own profile sets PATH anew.
  box.write(join(box.home, profile), `${line}\nexport PATH="$PATH:${box.bin}"\n`);
  const readIn = async (name: string, isLogin: boolean) => {
    box.config(`login_shell = ${isLogin}`);
    await box.shell(name);
    await box.nsq('send', name, `echo "read:$READ" > ${name}`);
    await expect.poll(() => box.read(name)).toMatch(/\n$/);
    return box.read(name);
  };
  expect([await readIn('plain', false), await readIn('login', true)]).toEqual(['read:\n', 'read:profile\n']);

  // Any other shell keeps nsq's scripts on its PATH only if the profile does.
  if (shell === 'sh') return;
  await box.nsq('send', 'login', 'claude');
  await box.until('login', { cli: 'claude', heard: true });
});

it.runIf(process.platform === 'linux' && !process.env.NSQ_SPEC_MACOS_PATHS)(
  'refuses in words under a Node that is built for musl',
  async () => {
    const box = sandbox();
    const asMusl = `
      const fs = require('node:fs'), { readFileSync } = fs;
      fs.readFileSync = (path, ...rest) =>
        path === '/proc/self/maps' ? '7f00-7f14 r--p 0 00:2f 9 /lib/ld-musl-x86_64.so.1' : readFileSync(path, ...rest);`;
    const env = preloading(box.write('musl.cjs', asMusl));
    const advice = expect.stringMatching(/musl[^]*glibc/);
    expect(await box.try(['run', '--', 'cat'], { env })).toMatchObject({ code: 1, stderr: advice });
    expect(await box.try(['doctor'], { env })).toMatchObject({ code: 1, stdout: advice });
  },
);
