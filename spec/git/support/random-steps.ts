// What agents and users do in a checkout, as lines of shell. `$TEXT` is a text that has never been written before, and
// `$FILE` one of a few names, so that their work meets. Any line may fail, as it would for them.

const APPEND = 'mkdir -p "$(dirname "$FILE")" && echo $TEXT >> "$FILE"';
const COMMIT = `${APPEND} && git add -f "$FILE" && git commit -qm Work`;

export const FILES = { 'a.txt': 'a\n', 'src/b.txt': 'b\n', '.gitignore': '.env\ndata/\n' };
export const FILE_NAMES = [
  'a.txt',
  'a.txt',
  'src/b.txt',
  'new.txt',
  'src/new file.txt',
  'docs/more.txt',
  '.env',
  'data/rows',
];

const ANYONE = [
  APPEND,
  APPEND,
  COMMIT,
  COMMIT,
  'echo $TEXT > $TEXT.txt',
  'echo $TEXT > $TEXT.txt && git add $TEXT.txt && git commit -qm Own',
  `${APPEND} && git add -f "$FILE"`,
  `${APPEND} && git stash -q --include-untracked`,
  'git update-index --assume-unchanged a.txt && echo $TEXT >> a.txt',
  'git update-index --skip-worktree src/b.txt && echo $TEXT >> src/b.txt',
  'echo $TEXT >> .env',
  'mkdir -p data && echo $TEXT >> data/rows',
];

export const AGENT_STEPS = [
  ...ANYONE,
  `${COMMIT} --amend`,
  `git switch -q --detach && ${COMMIT}`,
  `git switch -q --detach && ${COMMIT} && git switch -q -`,
  `git switch -qc side-$NUMBER && ${COMMIT}`,
  'git branch -m renamed-$NUMBER',
  'git rebase main',
  `${COMMIT} && git rebase main`,
  'git merge --no-edit main',
  'git mv a.txt moved.txt',
  'git init -q inner && cd inner && echo $TEXT >> file',
  `git init -q inner && cd inner && ${COMMIT}`,
  `git init -q inner && (cd inner && ${COMMIT} && rm "$FILE") && git add inner && git commit -qm Pointer`,
  `cd src && git init -q && ${COMMIT} && git rm -q "$FILE" && git commit -qm Gone`,
  'test -e lib/.git && echo $TEXT >> lib/l.txt',
  `test -e lib/.git && cd lib && ${COMMIT}`,
  `test -e lib/.git && (cd lib && ${COMMIT}) && git commit -qm Pointer lib`,
  `test -e lib/.git && cd lib && ${APPEND} && git stash -q --include-untracked`,
  'mkdir -p out && echo "*" > out/.gitignore && echo $TEXT >> out/result',
  'test ! -e data && ln -s "$CHECKOUT/data" data',
];

export const USER_STEPS = [
  ...ANYONE,
  'git switch -qc mine-$NUMBER',
  'git switch -q main',
  'git config merge.ff false',
  'git merge --squash nsq/a && git commit -qm Squash',
  'git gc -q --prune=now',
  `${COMMIT} --amend`,
  'git reset -q --keep HEAD^',
  'git rm -q src/b.txt && git commit -qm Gone',
];
