// Two trees as a patch, and as a list of files with their sizes. Both find the same renames.
import type { FileChange } from '../protocol/turns';
import type { Git } from './git';
import { INERT_DIFF } from './inert';

/** `git` is one that has their objects. */
export interface TreePair {
  git: Git;
  from: string;
  to: string;
}

const COMPARE = ['diff-tree', '-r', '--find-renames', ...INERT_DIFF];
const KINDS: Record<string, FileChange['kind']> = { A: 'added', D: 'deleted', R: 'renamed' };

/** With `binary`, it has the content of binary files, as `git apply` needs. */
export async function writePatch({ git, from, to }: TreePair, file: string, binary: boolean): Promise<void> {
  await git.text(...COMPARE, '--patch', ...(binary ? ['--binary'] : []), `--output=${file}`, from, to);
}

/** In the order of the patch. */
export async function fileChanges({ git, from, to }: TreePair): Promise<FileChange[]> {
  const fields = (await git.text(...COMPARE, '--raw', '--numstat', '-z', from, to)).split('\0').reverse();
  const next = (): string => fields.pop() ?? '';
  const named: Pick<FileChange, 'path' | 'oldPath' | 'kind'>[] = [];
  while (fields.at(-1)?.startsWith(':')) {
    const kind = KINDS[next().split(' ').at(-1)?.[0] ?? ''] ?? 'modified';
    const oldPath = kind === 'renamed' ? next() : null;
    named.push({ path: next(), oldPath, kind });
  }
  return named.map((file) => {
    // A binary file has dashes for numbers.
    const [added, removed] = next().split('\t');
    if (file.kind === 'renamed') fields.length -= 2;
    return { ...file, added: Number(added) || 0, removed: Number(removed) || 0, binary: added === '-' };
  });
}
