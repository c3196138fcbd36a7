import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';

export const RELEASE_COMMIT = '22a2f176a6cfaa139f67620010dab8c603d2dcca';
const PROJECT = join(import.meta.dirname, '../../..');
const CACHE = join(PROJECT, '.cache');
export const RELEASE_FOLDER = join(CACHE, `release-${RELEASE_COMMIT.slice(0, 7)}`);
const BUILD_INPUTS = ['bin', 'lib', 'scripts', 'package.json', 'package-lock.json', 'tsconfig.json'];

/** False in a shallow clone, and in a copy with no history. */
export function hasReleaseCommit(): boolean {
  return spawnSync('git', ['cat-file', '-e', `${RELEASE_COMMIT}^{commit}`], { cwd: PROJECT }).status === 0;
}

/** The released `nsq`. The first call builds it from git's history, with the packages that are installed today. */
export function releasedNsq(): string {
  if (!existsSync(RELEASE_FOLDER)) {
    mkdirSync(CACHE, { recursive: true });
    // Renamed once it is whole, so that a build that was cut short is never used.
    const draft = mkdtempSync(join(CACHE, 'draft-'));
    try {
      const archive = execFileSync('git', ['archive', RELEASE_COMMIT, ...BUILD_INPUTS], {
        cwd: PROJECT,
        maxBuffer: Infinity,
      });
      execFileSync('tar', ['-xf', '-'], { cwd: draft, input: archive });
      symlinkSync('../../node_modules', join(draft, 'node_modules'));
      execFileSync(process.execPath, ['scripts/build.mjs'], { cwd: draft });
      renameSync(draft, RELEASE_FOLDER);
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }
  return join(RELEASE_FOLDER, 'bin/nsq.js');
}
