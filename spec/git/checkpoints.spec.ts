import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, lstatSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { differencesBetween } from '../../lib/git/checkpoints/differences';
import { leftOutChanges } from '../../lib/git/checkpoints/left-out';
import { changedSince } from '../../lib/git/checkpoints/scanner';
import { Checkpointed } from './support/checkpointed';
import { stateOf } from './support/folder-state';
import { FILES, read, write } from './support/project';

const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';

async function expectRoundTrip(project: Checkpointed, script: string): Promise<string[]> {
  const first = project.state;
  const turn = await project.turn(script);
  const last = project.state;
  expect(last).not.toEqual(first);
  expect(await project.go(turn.after, turn.before)).toEqual([]);
  expect(project.state).toEqual(first);
  expect(await project.go(turn.before, turn.after)).toEqual([]);
  expect(project.state).toEqual(last);
  return project.changed(turn);
}

/** Resolves to a moment that is later than every change so far, on any file system's clock. */
async function laterMoment(): Promise<number> {
  const moment = Date.now() + 30;
  await expect.poll(Date.now).toBeGreaterThan(moment + 30);
  return moment;
}

describe('a checkpoint', () => {
  it('keeps exact bytes, and runs no program that a config names', async () => {
    const attributes = '* text=auto eol=lf filter=loud ident\n*.u16 working-tree-encoding=UTF-16\n';
    const project = new Checkpointed({ ...FILES, '.gitattributes': attributes });
    const ran = join(project.root, 'ran');
    write(join(project.root, 'loud'), `#!/bin/sh\ntouch '${ran}'\n`, 0o755);
    write(join(project.root, 'hooks/post-index-change'), read(join(project.root, 'loud')), 0o755);
    for (const scope of ['--local', '--global']) {
      for (const key of ['filter.loud.clean', 'filter.loud.smudge', 'core.fsmonitor']) {
        project.sh(project.home, `git config ${scope} ${key} '${project.root}/loud'`);
      }
      project.sh(project.home, `git config ${scope} core.hooksPath '${project.root}/hooks'`);
      project.sh(project.home, `git config ${scope} core.autocrlf true`);
    }
    write(join(project.home, 'dos.txt'), 'a\r\nb\n$Id: x $\r\n');
    write(join(project.home, 'odd.u16'), 'odd');
    await expectRoundTrip(project, `rm dos.txt odd.u16; printf 'c\\r\\n' > a.txt`);
    expect(existsSync(ran)).toBe(false);
    project.sh(project.home, 'git status');
    expect(existsSync(ran)).toBe(true);
  });

  it("leaves the user's .git as it is, and outlives what it has", async () => {
    const project = new Checkpointed();
    const own = () => stateOf(join(project.home, '.git'), { withGit: true });
    const [untouched, first] = [own(), project.state];
    const turn = await project.turn('echo new > a.txt; rm -r src');
    expect(own()).toEqual(untouched);
    project.sh(
      project.home,
      'git commit -qa --amend -m Other; git reflog expire --expire=now --all; git gc -q --prune=now',
    );
    const collected = own();
    await project.go(turn.after, turn.before);
    expect([project.state, own()]).toEqual([first, collected]);
  });

  it('holds the files of submodules and inner repositories, with a commit or without', async () => {
    const project = new Checkpointed();
    const library = project.repository('library', { 'lib.txt': 'lib\n' });
    project.sh(
      project.home,
      `git submodule -q add '${library}' sub; git init -q bare; git init -q bare/deep; echo 1 > bare/deep/f`,
    );
    const script = 'echo more >> sub/lib.txt; rm bare/deep/f; git init -q fresh; echo new > fresh/g';
    expect(await expectRoundTrip(project, script)).toEqual(['bare/deep/f', 'fresh/g', 'sub/lib.txt']);
  });

  it('holds a file that is tracked though it is ignored, or hidden from git', async () => {
    const project = new Checkpointed();
    const hide = 'git update-index --assume-unchanged a.txt; git update-index --skip-worktree src/b.txt';
    project.sh(project.home, `mkdir build; echo 1 > build/kept; git add -f build/kept; ${hide}`);
    const script = 'for file in build/kept a.txt src/b.txt; do echo 2 > $file; done';
    expect(await expectRoundTrip(project, script)).toEqual(['a.txt', 'build/kept', 'src/b.txt']);
  });

  it("follows the user's own lists of what to ignore, and leaves nsq's folder out", async () => {
    const project = new Checkpointed();
    write(join(project.root, '.config/git/ignore'), 'global\n');
    write(join(project.home, '.git/info/exclude'), 'local\n');
    const turn = await project.turn('mkdir nsq-home; touch global local seen nsq-home/state');
    expect(await project.changed(turn)).toEqual(['seen']);
  });

  it('sees a second change in the same second that keeps the size and the time', async () => {
    const project = new Checkpointed();
    const overwrite = (text: string) => `echo ${text} > a.txt; touch -t 202001010000 a.txt`;
    project.sh(project.home, overwrite('0'));
    for (const text of '123') expect(await project.changed(await project.turn(overwrite(text)))).toEqual(['a.txt']);
  });

  it('names what may have changed since a moment, and nothing older', async () => {
    const project = new Checkpointed();
    await project.take();
    project.sh(project.home, 'echo earlier > a.txt');
    const moment = await laterMoment();
    expect(changedSince(await project.scanner.take(), moment)).toEqual([]);
    project.sh(project.home, 'echo later > a.txt; touch src/unseen; rm src/unseen');
    // Another agent's checkpoint may get to the change first.
    await project.take();
    expect(changedSince(await project.scanner.take(), moment).sort()).toEqual(['a.txt', 'src/']);
  });

  it('names the ignored and large files that a turn may have changed', async () => {
    const project = new Checkpointed();
    project.sh(project.home, 'mkdir -p build/deep data; touch build/deep/out data/same .env');
    const moment = await laterMoment();
    const turn = await project.turn('echo 1 >> build/deep/out; rm .env; head -c 10485761 /dev/zero > large');
    const differences = await differencesBetween(project.store, turn.before, turn.after);
    expect(differences.files).toEqual([]);
    expect(await leftOutChanges(project.store, project.home, differences, moment)).toEqual(['.env', 'build/', 'large']);
  });

  it('stays whole when the store drops the others', async () => {
    const project = new Checkpointed();
    const dropped = await project.turn('echo 1 > a.txt');
    const kept = await project.turn('echo 2 > a.txt');
    await project.store.keepOnly(() => [kept.before, kept.after]);
    expect(await project.store.present([dropped.before, kept.before])).toEqual([kept.before]);
    await project.go(kept.after, kept.before);
    expect(read(join(project.home, 'a.txt'))).toBe('1\n');
  });
});

describe('going back to a checkpoint', () => {
  it('deletes no file that was only ignored or too large before', async () => {
    const project = new Checkpointed();
    project.sh(project.home, 'mkdir data; echo secret > .env; echo rows > data/db; head -c 10485761 /dev/zero > large');
    const turn = await project.turn('rm .gitignore; echo small > large');
    await project.go(turn.after, turn.before);
    expect(Object.keys(project.state).sort()).toEqual(['.env', '.gitignore', 'a.txt', 'data/db', 'large', 'src/b.txt']);
  });

  it('deletes no file that could not be read before', () => {
    const args = ['--import', 'tsx', 'spec/git/support/unreadable-turn.ts'];
    expect(execFileSync(process.execPath, args, { encoding: 'utf8' })).toBe('a.txt\n');
  });

  it.each(['src', 'elsewhere'])('brings back a folder that became a link to %s', async (target) => {
    const project = new Checkpointed({ ...FILES, 'elsewhere/b.txt': 'other\n' });
    expect(await expectRoundTrip(project, `rm -r src; ln -s ${target} src`)).toEqual(['src', 'src/b.txt']);
  });

  it('keeps later changes, to the lines and the mode of the same file too', async () => {
    const project = new Checkpointed({ 'a.txt': LINES });
    const turn = await project.turn('sed s/two/2/ a.txt > b; mv b a.txt');
    project.sh(project.home, 'echo eight >> a.txt; chmod 600 a.txt');
    expect(await project.go(turn.after, turn.before)).toEqual([]);
    expect(project.state).toEqual({ 'a.txt': `600 ${LINES}eight\n` });
  });

  it.each([
    ['the same line', 'echo 1 > a.txt', 'echo 2 > a.txt', 'a.txt'],
    ['a new file', 'echo 1 > new', 'echo 2 >> new', 'new'],
    ['a binary file', `printf 'a\\0' > a.txt`, `printf b >> a.txt`, 'a.txt'],
    ['a file in the place of a deleted one', 'rm a.txt', 'echo 2 > a.txt', 'a.txt'],
    ['one that is ignored', 'rm a.txt', 'echo a.txt >> .gitignore; git rm -q --cached a.txt; echo 2 > a.txt', 'a.txt'],
    ['a file that is too large to save', 'echo 1 > a.txt', 'head -c 10485761 /dev/zero > a.txt', 'a.txt'],
    [
      'an ignored file in a folder that is in the way',
      'rm a.txt; mkdir a.txt; touch a.txt/b',
      'touch a.txt/.env',
      'a.txt',
    ],
    ['a link that leads out of the checkout', 'rm -r src', 'ln -s .. src', 'src/b.txt'],
  ])('is refused after a later change to %s', async (_what, during, later, conflict) => {
    const project = new Checkpointed();
    const turn = await project.turn(during);
    project.sh(project.home, later);
    expect(await project.go(turn.after, turn.before)).toEqual([conflict]);
  });

  it('puts all back if a file changes under its hands', async () => {
    const project = new Checkpointed();
    const turn = await project.turn('echo 1 > a.txt; echo 1 > new; echo 1 > src/b.txt');
    const { carryOut } = await project.plan(turn.after, turn.before);
    project.sh(project.home, 'echo mine > src/b.txt');
    const expected = project.state;
    await expect(carryOut()).rejects.toThrow(/src\/b.txt could not be written.*Nothing was changed/);
    expect(project.state).toEqual(expected);
  });

  it.each([1, 2, 3])('is finished or reversed after it was cut off at file %i', async (done) => {
    const project = new Checkpointed({ ...FILES, 'a.txt': LINES });
    const first = project.state;
    const turn = await project.turn('sed s/two/2/ a.txt > b; mv b a.txt; touch new; rm -r src; echo file > src');
    project.sh(project.home, 'echo eight >> a.txt');
    const last = project.state;
    const cutOff = async () => {
      const { steps, merged, carryOut } = await project.plan(turn.after, turn.before);
      await carryOut([...steps.filter(({ to }) => !to), ...steps.filter(({ to }) => to)].slice(0, done));
      return merged;
    };
    await cutOff();
    expect(await project.go(turn.before, turn.after)).toEqual([]);
    expect(project.state).toEqual(last);
    await (await project.plan(turn.after, turn.before, await cutOff())).carryOut();
    expect(project.state).toEqual({ ...first, 'a.txt': `${first['a.txt']}eight\n` });
  });
});

// Few, so that they meet: a name is a file in one turn, and a folder or a link in the next. macOS takes only UTF-8.
const NAMES = ['a.txt', 'src', '-rf', 'new\nline', ' "q"\t*', ':(glob)', 'caf\xc3\xa9', 'back\\slash', 'inner'];
if (process.platform === 'linux') NAMES.push('\xff\xfe');
const anyPath = fc.array(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 3 });
const anyStep = fc.record({
  kind: fc.constantFrom('write', 'write', 'append', 'delete', 'chmod', 'link', 'move', 'commit', 'stash'),
  path: anyPath,
  other: anyPath,
  pick: fc.nat(),
  bytes: fc.oneof(fc.constantFrom('', 'a\r\nb\n', '$Id$\n', LINES), fc.uint8Array({ maxLength: 40 })),
  mode: fc.constantFrom(0o644, 0o755, 0o600, 0o700, 0o664, 0o444),
});

function play(project: Checkpointed, { kind, path, other, pick, bytes, mode }): void {
  const at = (names: string[]) => Buffer.from([project.home, ...names].join('/'), 'latin1');
  const makeWay = (names: string[]) => {
    for (let depth = 1; depth < names.length; depth++) {
      const folder = at(names.slice(0, depth));
      if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
      rmSync(folder, { force: true });
      mkdirSync(folder);
    }
    if (lstatSync(at(names), { throwIfNoEntry: false })) {
      renameSync(at(names), join(project.root, 'gone'));
      project.sh(project.root, 'rm -rf gone');
    }
    return at(names);
  };
  const files = Object.entries(project.state).filter(([name]) => !name.startsWith('.git'));
  const [name, content] = files[pick % files.length] ?? [];
  const existing = name === undefined ? null : at([name]);
  const isFile = existing && !content.startsWith('link');
  if (kind === 'write') writeFileSync(makeWay(path), bytes, { mode });
  if (kind === 'link') symlinkSync(Buffer.from(other.join('/'), 'latin1'), makeWay(path));
  if (kind === 'delete' && existing) makeWay(name.split('/').slice(0, 1 + (pick % 3)));
  if (kind === 'chmod' && isFile) chmodSync(existing, mode);
  if (kind === 'append' && isFile && lstatSync(existing).mode & 0o200) writeFileSync(existing, bytes, { flag: 'a' });
  if (kind === 'move' && existing) {
    renameSync(existing, join(project.root, 'moving'));
    renameSync(join(project.root, 'moving'), makeWay(path));
  }
  if (kind === 'commit') project.sh(project.home, 'git add -A && git commit -qm Work || true');
  if (kind === 'stash') project.sh(project.home, 'git stash -qu || true');
}

it('gives the first files after undoing any run of turns, and the last after redoing them', async () => {
  const anyTurns = fc.array(fc.array(anyStep, { minLength: 1, maxLength: 6 }), { minLength: 2, maxLength: 5 });
  const property = fc.asyncProperty(anyTurns, async (turns) => {
    const project = new Checkpointed({ ...FILES, '.gitattributes': '* text=auto ident\n' });
    project.repository('my shop/inner', { 'a.txt': LINES });
    const states = [project.state];
    const checkpoints = [await project.take()];
    for (const steps of turns) {
      for (const step of steps) play(project, step);
      states.push(project.state);
      checkpoints.push(await project.take());
    }
    const visits = [...turns.keys()].reverse().concat([...turns.keys()].map((index) => index + 1));
    for (const [index, to] of visits.entries()) {
      expect(await project.go(checkpoints[visits[index - 1] ?? turns.length], checkpoints[to])).toEqual([]);
      expect(project.state).toEqual(states[to]);
    }
  });
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 1),
    numRuns: Number(process.env.RUNS ?? 8),
    endOnFailure: true,
  });
}, 600_000);
