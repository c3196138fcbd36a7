import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import type { Sandbox } from './sandbox';

export function git(box: Sandbox, folder: string, ...args: string[]): string {
  return execFileSync('git', args, {
    cwd: folder,
    env: box.env,
    encoding: 'utf8',
    stdio: 'pipe',
    maxBuffer: Infinity,
  }).trimEnd();
}

/** The git that is first on the PATH of the specs, so that they can be run on any version. */
export const REAL_GIT = execFileSync('/bin/sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();

/** git 2.38 brought the trial merge. */
export const HAS_TRIAL_MERGE = Number(execFileSync(REAL_GIT, ['version'], { encoding: 'utf8' }).split('.')[1]) >= 38;

/** A repository on `main` with these files in one commit, or with no commit if there are none. */
export function makeRepository(box: Sandbox, files: Record<string, string>, folder = box.project): string {
  box.write(
    join(box.home, '.gitconfig'),
    '[user]\nname = nsq spec\nemail = spec@example.invalid\n[init]\ndefaultBranch = main\n',
  );
  if (!box.env.PATH.includes(dirname(REAL_GIT))) box.env.PATH = box.env.PATH.replace(':', `:${dirname(REAL_GIT)}:`);
  for (const [name, text] of Object.entries(files)) box.write(join(folder, name), text);
  git(box, box.root, 'init', '--quiet', folder);
  if (Object.keys(files).length > 0) commitAll(box, folder, 'Start');
  return folder;
}

export function commitAll(box: Sandbox, folder: string, message: string): void {
  git(box, folder, 'add', '--all');
  git(box, folder, 'commit', '--quiet', '-m', message);
}

export function manyFiles(count: number): Record<string, string> {
  return Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`src/${index % 250}/${index}.txt`, `${index}\n`]),
  );
}
