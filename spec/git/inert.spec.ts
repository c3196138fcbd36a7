import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { changesOf } from '../../lib/git/changes';
import { findCheckout } from '../../lib/git/repository';
import { Project, write } from './support/project';

const attribute = (line: string) => `echo '* ${line}' > .git/info/attributes`;
const SUBMODULE = 'git submodule -q add "$HOME/library" lib && git commit -qm Library && cd lib';
const PARTIAL_CLONE = `git config core.repositoryFormatVersion 1 && git config extensions.partialClone origin
  git config remote.origin.promisor true && git config remote.origin.url "$HOME/library"
  git config remote.origin.uploadPack ~/trap && rm -f .git/objects/$(git rev-parse HEAD:a.txt | sed 's|..|&/|')`;

// How the repository names the program, and a plain git command that runs it.
const TRAPS = [
  ['core.fsmonitor', 'git config core.fsmonitor ~/trap', 'git status'],
  ['a post-index-change hook', 'cp ~/trap .git/hooks/post-index-change', 'git add -N .'],
  ['a clean filter', `git config filter.a=b.clean ~/trap && ${attribute('filter=a=b')}`, 'git diff'],
  [
    'a required process filter',
    `git config filter.x.process ~/trap && git config filter.x.required true && ${attribute('filter=x')}`,
    'git diff',
  ],
  ['textconv', `git config diff.x.textconv ~/trap && ${attribute('diff=x')}`, 'git diff'],
  ['a diff driver', `git config diff.x.command ~/trap && ${attribute('diff=x')}`, 'git diff'],
  [
    "a submodule's filter",
    `${SUBMODULE} && git config filter.x.clean ~/trap && echo '* filter=x' > .gitattributes && echo L > l.txt`,
    'git add -N .',
  ],
  ['the fetch of a partial clone', PARTIAL_CLONE, 'GIT_NO_LAZY_FETCH=0 git diff'],
];

it.each(TRAPS)('a look at a folder does not run %s', async (_, arm, spring) => {
  const project = new Project();
  const { home, root } = project;
  const mark = join(root, 'ran');
  project.repository('library', { 'l.txt': 'l\n' });
  write(join(root, 'trap'), `#!/bin/sh\ntouch '${mark}'\nexit 1\n`, 0o755);
  project.sh(home, arm);
  project.sh(home, 'echo three >> a.txt && echo new > new.txt');
  rmSync(mark, { force: true });

  await findCheckout(project.git());
  await project.git().branch();
  const changes = await changesOf(project.git(), null).catch(() => null);
  expect(existsSync(mark)).toBe(false);
  if (arm !== PARTIAL_CLONE) expect(changes).toEqual({ files: ['a.txt', 'new.txt'], added: 2, removed: 0 });

  project.sh(home, `${spring} || true`);
  expect(existsSync(mark)).toBe(true);
});
